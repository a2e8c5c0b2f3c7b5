//! Loops over the sensors of one row, which the host runs for every row. They have no branches, and are compiled for
//! each set of vector instructions that the processor may have.

use fearless_simd::{Level, dispatch};

use super::suspect::Suspect;

/// Runs `work`, which must be inlined for that to help, with the processor's widest vectors.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _simd => work())
}

#[inline(always)]
pub(crate) fn count_missing(readings: &[f64]) -> usize {
    readings.iter().map(|reading| usize::from(!reading.is_finite())).sum()
}

/// The sum, in an order that suits vectors and is the same for all of them.
#[inline(always)]
pub(crate) fn sum(values: &[f32]) -> f32 {
    let (blocks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for block in blocks {
        lanes = std::array::from_fn(|lane| lanes[lane] + block[lane]);
    }
    let [a, b, c, d] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    rest.iter().fold((a + c) + (b + d), |sum, value| sum + value)
}

/// The three largest of `shares`, which are not negative, largest first. Of equal ones the earlier comes first.
#[inline(always)]
pub(crate) fn largest_three(shares: &[f32]) -> [Suspect; 3] {
    let mut top = [Suspect::default(); 3];
    // The bits of such numbers sort as they do, so with its sensor in the low half, each key is a place in the order.
    let mut last_key = i64::MAX;
    for suspect in &mut top {
        let mut best = 0;
        for (sensor, share) in shares.iter().enumerate() {
            let key = i64::from(share.to_bits()) << 32 | i64::from(!(sensor as u32));
            best = best.max(if key < last_key { key } else { 0 });
        }
        *suspect = Suspect { sensor: !(best as u32) as usize, share: f32::from_bits((best >> 32) as u32) };
        last_key = best;
    }
    top
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_three_and_the_sum_are_those_of_plain_loops() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in 1..70 {
            let shares: Vec<f32> = (0..len).map(|_| f32::from(rng.u8(1..20))).collect();
            let mut order: Vec<usize> = (0..len).collect();
            order.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
            let top = vectorised(|| largest_three(&shares));
            let found: Vec<usize> = top.iter().filter(|top| top.share > 0.0).map(|top| top.sensor).collect();
            assert_eq!(found, order[..len.min(3)]);
            assert_eq!(vectorised(|| sum(&shares)), shares.iter().sum::<f32>());
        }
    }
}
