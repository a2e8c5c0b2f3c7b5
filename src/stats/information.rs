//! Choosing features by what they tell of a label.

use std::collections::BTreeMap;

/// The bins of equal counts into which a feature is cut.
const BINS: usize = 8;
/// A gain within this many bits of the largest has reached it.
const REACHED: f64 = 0.01;

/// H(label) - H(label | cell) in bits, for each row's cell.
pub fn information_gain(cells: &[u64], labels: &[bool]) -> f64 {
    let (mut all, mut counts) = ([0.0; 2], BTreeMap::<u64, [f64; 2]>::new());
    for (&cell, &label) in cells.iter().zip(labels) {
        all[usize::from(label)] += 1.0;
        counts.entry(cell).or_default()[usize::from(label)] += 1.0;
    }
    let bits = |[a, b]: [f64; 2]| -[a, b].iter().filter(|&&n| n > 0.0).map(|n| n * (n / (a + b)).log2()).sum::<f64>();
    (bits(all) - counts.into_values().map(bits).sum::<f64>()) / labels.len().max(1) as f64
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
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(most);
    let (mut cells, mut joint) = (vec![0u64; labels.len()], Vec::new());
    for &(feature, _) in &ranked {
        cells.iter_mut().zip(&bins[feature]).for_each(|(cell, bin)| *cell = cell.wrapping_mul(BINS as u64) + bin);
        joint.push(information_gain(&cells, labels));
    }
    let largest = joint.last().copied().unwrap_or(0.0);
    ranked.truncate(1 + joint.partition_point(|gain| gain + REACHED < largest));
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screening_keeps_what_adds_to_the_label_and_drops_noise_and_copies() {
        // The label is true if either of two features is high, so each tells H(1/4) - 1/2 bits of it.
        let mut rng = fastrand::Rng::with_seed(1);
        let [noise, a, b] = [(); 3].map(|()| (0..4000).map(|_| rng.f32()).collect::<Vec<_>>());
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
