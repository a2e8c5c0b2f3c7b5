//! Choosing features by what they tell of a label.

use std::collections::BTreeMap;

/// The bins of equal counts into which a feature is cut.
const BINS: usize = 8;
/// A gain within this many bits of the largest has reached it.
const GAIN_TOLERANCE: f64 = 0.01;

/// How many of some rows have each label.
#[derive(Clone, Copy, Default)]
struct LabelCounts {
    normal: f64,
    faulty: f64,
}

impl LabelCounts {
    fn add(&mut self, is_faulty: bool) {
        if is_faulty { self.faulty += 1.0 } else { self.normal += 1.0 }
    }

    /// The entropy of the label in bits, times the number of rows.
    fn total_entropy(self) -> f64 {
        let rows = self.normal + self.faulty;
        let counts = [self.normal, self.faulty].into_iter().filter(|&count| count > 0.0);
        -counts.map(|count| count * (count / rows).log2()).sum::<f64>()
    }
}

/// H(label) - H(label | cell) in bits, for each row's cell.
fn information_gain(cells: &[u64], labels: &[bool]) -> f64 {
    let mut all = LabelCounts::default();
    let mut by_cell = BTreeMap::<u64, LabelCounts>::new();
    for (&cell, &label) in cells.iter().zip(labels) {
        all.add(label);
        by_cell.entry(cell).or_default().add(label);
    }
    let left_within_cells: f64 = by_cell.into_values().map(LabelCounts::total_entropy).sum();
    (all.total_entropy() - left_within_cells) / labels.len().max(1) as f64
}

/// The bin of each value. Equal values share one.
fn binned(values: &[f32]) -> Vec<u64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f32::total_cmp);
    values.iter().map(|value| (BINS * sorted.partition_point(|other| other < value) / sorted.len()) as u64).collect()
}

/// The features to keep, each with its own gain, best first.
///
/// Those whose gain reaches `threshold` are ranked, and the fewest from the top, up to `most`, whose joint gain is
/// the largest are kept.
pub fn screen(features: &[Vec<f32>], labels: &[bool], threshold: f64, most: usize) -> Vec<(usize, f64)> {
    let bins: Vec<_> = features.iter().map(|feature| binned(feature)).collect();
    let gains = bins.iter().map(|bins| information_gain(bins, labels));
    let mut ranked: Vec<_> = gains.enumerate().filter(|&(_, gain)| gain >= threshold).collect();
    ranked.sort_by(|(_, gain), (_, other_gain)| other_gain.total_cmp(gain));
    ranked.truncate(most);
    // A row's cell has a digit for its bin in each feature so far.
    let mut cells = vec![0u64; labels.len()];
    let mut joint_gains = Vec::new();
    for &(feature, _) in &ranked {
        for (cell, bin) in cells.iter_mut().zip(&bins[feature]) {
            *cell = cell.wrapping_mul(BINS as u64) + bin;
        }
        joint_gains.push(information_gain(&cells, labels));
    }
    let largest = joint_gains.last().copied().unwrap_or(0.0);
    ranked.truncate(1 + joint_gains.partition_point(|gain| gain + GAIN_TOLERANCE < largest));
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screening_keeps_what_adds_to_the_label_and_drops_noise_and_copies() {
        // The label is true if either of two features is high, so each tells H(1/4) - 1/2 bits of it.
        let mut rng = fastrand::Rng::with_seed(1);
        let mut feature = || (0..4000).map(|_| rng.f32()).collect::<Vec<_>>();
        let noise = feature();
        let a = feature();
        let b = feature();
        let labels: Vec<_> = a.iter().zip(&b).map(|(a, b)| a.max(*b) > 0.5).collect();
        let kept = screen(&[noise.clone(), a.clone(), b], &labels, 0.1, 4);
        assert!(
            kept.len() == 2 && kept.iter().all(|&(index, gain)| index > 0 && (gain - 0.311).abs() < 0.04),
            "{kept:?}"
        );
        assert_eq!(screen(&[a.clone(), a.clone(), noise], &labels, 0.1, 4).len(), 1);
        assert_eq!(screen(&[a], &labels, 0.5, 4), []);
    }
}
