//! The direct criteria, from sums over the blocks of a Gram matrix that is never stored.

use super::{Criterion, Data};
use crate::Result;
use crate::detectors::Kpca;
use crate::kernels::{Gram, Matrix, RowMoments};
use crate::stats::moments::mean_and_deviation;

/// The kernel values of some pairs of rows, less a shift.
#[derive(Clone, Copy)]
struct Pairs {
    count: f64,
    sum: f64,
    squares: f64,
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

pub(super) fn value(criterion: Criterion, data: &Data, settings: &Kpca) -> Result<f64> {
    let mut kernel = settings.kernel_for(data.sensors).as_similarity();
    // A constant changes only these two.
    kernel.lowered = !matches!(criterion, Criterion::Alignment | Criterion::Polarisation);
    let upload = |rows: &[f32]| Matrix::from_rows(data.gpu, data.sensors, rows);
    let classes = [upload(&data.normal)?, upload(&data.faults.concat())?];
    let sizes = classes.each_ref().map(Matrix::rows);
    let block =
        |a: usize, b: usize, shift: f64| Gram::new(kernel, &classes[a], &classes[b]).moments(data.gpu, shift as f32);
    let (own, across) = ([block(0, 0, 0.0)?, block(1, 1, 0.0)?], [block(0, 1, 0.0)?, block(1, 0, 0.0)?]);
    let ([normal, faulty], mixed) = ([0, 1].map(|c| Pairs::of(&own[c], sizes[c])), Pairs::of(&across[0], sizes[1]));
    let (means, rows) = ([normal.mean(), faulty.mean()], (sizes[0] + sizes[1]) as f64);
    let gap = (means[0] + means[1] - 2.0 * mixed.mean()).max(0.0).sqrt();
    let agreement = normal.sum + faulty.sum - 2.0 * mixed.sum;

    Ok(match criterion {
        Criterion::MinDistance => across[0].iter().map(|row| row.nearest).fold(f64::INFINITY, f64::min),
        Criterion::MaxDistance => across[0].iter().map(|row| row.farthest).fold(0.0, f64::max),
        Criterion::MeanDistance => across[0].iter().map(|row| row.distances).sum::<f64>() / mixed.count,
        Criterion::CentreDistance => gap,
        Criterion::CrossDistance => {
            let from_mean = |other: usize| {
                move |row: &RowMoments| {
                    (row.diagonal - 2.0 * row.sum / sizes[other] as f64 + means[other]).max(0.0).sqrt()
                }
            };
            (0..2).flat_map(|class| across[class].iter().map(from_mean(1 - class))).sum::<f64>() / rows
        }
        Criterion::Fisher => {
            let scatter = |class: usize| own[class].iter().map(|row| row.diagonal - means[class]).sum::<f64>();
            gap * gap / ((scatter(0) + scatter(1)) / rows)
        }
        Criterion::Alignment => agreement / (rows * (normal.squares + faulty.squares + 2.0 * mixed.squares).sqrt()),
        Criterion::Polarisation => agreement / (rows * rows),
        Criterion::Fsm => {
            let deviation = |class: usize| {
                let along = |(own, other): (&RowMoments, &RowMoments)| {
                    (own.sum / sizes[class] as f64 - other.sum / sizes[1 - class] as f64) / gap
                };
                mean_and_deviation(own[class].iter().zip(&across[class]).map(along)).1
            };
            (deviation(0) + deviation(1)) / gap
        }
        _ => {
            // A second pass about the means keeps the digits of the scatter, and gives the absolute deviations.
            let centres =
                [Pairs::within([&own[0], &own[1]], 0.0).mean(), mixed.mean()].map(|mean| f64::from(mean as f32));
            let within = Pairs::within([&block(0, 0, centres[0])?, &block(1, 1, centres[0])?], centres[0]);
            let between = Pairs::of(&block(0, 1, centres[1])?, sizes[1]);
            test(criterion, centres[0] + within.mean() - centres[1] - between.mean(), [within, between])
        }
    })
}

/// Alpha, beta or gamma, from the `difference` of the means of two `groups` that are centred on them.
fn test(criterion: Criterion, difference: f64, groups: [Pairs; 2]) -> f64 {
    let sum = |term: fn(Pairs) -> f64| term(groups[0]) + term(groups[1]);
    let count = sum(|group| group.count);
    let balance = groups[0].count * groups[1].count / count;
    match criterion {
        Criterion::Alpha => difference * (balance / (sum(Pairs::scatter) + balance * difference * difference)).sqrt(),
        Criterion::Beta => difference.abs() / sum(|group| group.scatter() / (group.count - 1.0) / group.count).sqrt(),
        _ => {
            let [within, between] = groups.map(|group| group.magnitudes / group.count);
            let scatter = sum(|group| group.squares - group.magnitudes * group.magnitudes / group.count);
            (count - 2.0) * balance * (within - between).powi(2) / scatter
        }
    }
}
