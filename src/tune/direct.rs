//! The direct criteria, from sums over the blocks of a Gram matrix that is never stored.

use super::criterion::Criterion;
use super::sample::Sample;
use crate::Result;
use crate::detectors::Kpca;
use crate::kernels::{Gram, Matrix, RowMoments};
use crate::stats::moments::mean_and_deviation;

/// The kernel values of some pairs of rows, less a shift.
#[derive(Clone, Copy)]
struct Pairs {
    count: f64,
    sum: f64,
    /// The sum of their squares.
    squares: f64,
    /// The sum of their absolute values.
    magnitudes: f64,
}

impl Pairs {
    /// The pairs of two different rows of one class, each once, from the `blocks` on the diagonal.
    fn within(blocks: [&[RowMoments]; 2], shift: f64) -> Self {
        let rows = || blocks.into_iter().flatten().map(|row| (row, row.diagonal - shift));
        Self {
            count: blocks.iter().map(|block| (block.len() * (block.len() - 1) / 2) as f64).sum(),
            sum: rows().map(|(row, own)| row.sum - own).sum::<f64>() / 2.0,
            squares: rows().map(|(row, own)| row.squares - own * own).sum::<f64>() / 2.0,
            magnitudes: rows().map(|(row, own)| row.magnitudes - own.abs()).sum::<f64>() / 2.0,
        }
    }

    /// All the pairs of a `block` with this many `columns`.
    fn of(block: &[RowMoments], columns: usize) -> Self {
        let total = |term: fn(&RowMoments) -> f64| block.iter().map(term).sum();
        let count = (block.len() * columns) as f64;
        Self {
            count,
            sum: total(|row| row.sum),
            squares: total(|row| row.squares),
            magnitudes: total(|row| row.magnitudes),
        }
    }

    fn mean(self) -> f64 {
        self.sum / self.count
    }

    /// The sum of the squared differences from the mean.
    fn scatter(self) -> f64 {
        self.squares - self.sum * self.mean()
    }
}

/// The Gram matrix's rows of one class, normal or faulty.
struct Class {
    /// Against the rows of the same class.
    own: Vec<RowMoments>,
    /// Against those of the other.
    across: Vec<RowMoments>,
    /// All of the first.
    own_pairs: Pairs,
}

impl Class {
    fn new(own: Vec<RowMoments>, across: Vec<RowMoments>) -> Self {
        Self { own_pairs: Pairs::of(&own, own.len()), own, across }
    }

    fn size(&self) -> f64 {
        self.own.len() as f64
    }

    /// The distance in the feature space from each row to the mean of the `other` class.
    fn distances_to_mean(&self, other: &Self) -> impl Iterator<Item = f64> {
        let squared = |row: &RowMoments| row.diagonal - 2.0 * row.sum / other.size() + other.own_pairs.mean();
        self.across.iter().map(move |row| squared(row).max(0.0).sqrt())
    }

    /// The sum of the rows' squared distances from their own mean.
    fn scatter(&self) -> f64 {
        self.own.iter().map(|row| row.diagonal - self.own_pairs.mean()).sum()
    }

    /// The rows' standard deviation along the line to the mean of the `other` class, which has the length `gap`.
    fn deviation_towards(&self, other: &Self, gap: f64) -> f64 {
        let along =
            |(own, across): (&RowMoments, &RowMoments)| (own.sum / self.size() - across.sum / other.size()) / gap;
        let (_, deviation) = mean_and_deviation(self.own.iter().zip(&self.across).map(along));
        deviation
    }
}

/// A direct `criterion`, for the kernel of these `settings`.
pub(super) fn value(criterion: Criterion, sample: &Sample, settings: &Kpca) -> Result<f64> {
    let mut kernel = settings.kernel_for(sample.sensors).as_similarity();
    // A constant changes only these two.
    kernel.lowered = !matches!(criterion, Criterion::Alignment | Criterion::Polarisation);
    let normal_rows = &Matrix::from_rows(sample.gpu, sample.sensors, &sample.normal)?;
    let faulty_rows = &Matrix::from_rows(sample.gpu, sample.sensors, &sample.faults.concat())?;
    let block = |a: &Matrix, b: &Matrix, shift: f64| Gram::new(kernel, a, b).moments(sample.gpu, shift as f32);
    let normal = Class::new(block(normal_rows, normal_rows, 0.0)?, block(normal_rows, faulty_rows, 0.0)?);
    let faulty = Class::new(block(faulty_rows, faulty_rows, 0.0)?, block(faulty_rows, normal_rows, 0.0)?);

    let mixed = Pairs::of(&normal.across, faulty_rows.rows());
    let rows = normal.size() + faulty.size();
    // The distance between the classes' means.
    let gap = (normal.own_pairs.mean() + faulty.own_pairs.mean() - 2.0 * mixed.mean()).max(0.0).sqrt();
    // The inner product of the Gram matrix and the ideal one.
    let agreement = normal.own_pairs.sum + faulty.own_pairs.sum - 2.0 * mixed.sum;

    Ok(match criterion {
        Criterion::MinDistance => normal.across.iter().map(|row| row.nearest).fold(f64::INFINITY, f64::min),
        Criterion::MaxDistance => normal.across.iter().map(|row| row.farthest).fold(0.0, f64::max),
        Criterion::MeanDistance => normal.across.iter().map(|row| row.distances).sum::<f64>() / mixed.count,
        Criterion::CentreDistance => gap,
        Criterion::CrossDistance => {
            normal.distances_to_mean(&faulty).chain(faulty.distances_to_mean(&normal)).sum::<f64>() / rows
        }
        Criterion::Fisher => gap * gap / ((normal.scatter() + faulty.scatter()) / rows),
        Criterion::Alignment => {
            let norm = (normal.own_pairs.squares + faulty.own_pairs.squares + 2.0 * mixed.squares).sqrt();
            agreement / (rows * norm)
        }
        Criterion::Polarisation => agreement / (rows * rows),
        Criterion::Fsm => (normal.deviation_towards(&faulty, gap) + faulty.deviation_towards(&normal, gap)) / gap,
        _ => {
            // A second pass about the means keeps the digits of the scatter, and gives the absolute deviations.
            let as_on_device = |mean: f64| f64::from(mean as f32);
            let within_centre = as_on_device(Pairs::within([&normal.own, &faulty.own], 0.0).mean());
            let between_centre = as_on_device(mixed.mean());
            let normal_block = block(normal_rows, normal_rows, within_centre)?;
            let faulty_block = block(faulty_rows, faulty_rows, within_centre)?;
            let within = Pairs::within([&normal_block, &faulty_block], within_centre);
            let between = Pairs::of(&block(normal_rows, faulty_rows, between_centre)?, faulty_rows.rows());
            let difference = within_centre + within.mean() - between_centre - between.mean();
            two_sample_statistic(criterion, difference, within, between)
        }
    })
}

/// Alpha, beta or gamma. The pairs `within` and `between` the classes are centred on their means, which have this
/// `difference`.
fn two_sample_statistic(criterion: Criterion, difference: f64, within: Pairs, between: Pairs) -> f64 {
    let of_both = |term: fn(Pairs) -> f64| term(within) + term(between);
    let count = within.count + between.count;
    let balance = within.count * between.count / count;
    match criterion {
        Criterion::Alpha => {
            difference * (balance / (of_both(Pairs::scatter) + balance * difference * difference)).sqrt()
        }
        Criterion::Beta => {
            let standard_error = of_both(|pairs| pairs.scatter() / (pairs.count - 1.0) / pairs.count).sqrt();
            difference.abs() / standard_error
        }
        _ => {
            let difference_of_spreads = within.magnitudes / within.count - between.magnitudes / between.count;
            let scatter = of_both(|pairs| pairs.squares - pairs.magnitudes * pairs.magnitudes / pairs.count);
            (count - 2.0) * balance * difference_of_spreads.powi(2) / scatter
        }
    }
}
