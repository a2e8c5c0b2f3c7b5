//! The sum of a row's contributions and the three largest, in one pass. Every verdict needs them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, u32x4};

use super::MAX_SENSORS;

/// The most that one contribution weighs, so that their sum is finite.
const HEAVIEST: f32 = 1e30;
/// The low bits of a weight that make way for its sensor in a key. Keys then sort as the weights do, to four digits.
const SENSOR_BITS: u32 = MAX_SENSORS.next_power_of_two() as u32 - 1;

/// What a `contribution` weighs: nothing if it is negative or no number.
#[inline(always)]
pub(crate) fn weight(contribution: f32) -> f32 {
    if contribution > 0.0 { contribution.min(HEAVIEST) } else { 0.0 }
}

/// The [`weight`]s of some contributions, in short.
pub(crate) struct Ranking {
    pub total: f32,
    /// The indices of the three heaviest, the heaviest first. Of equal ones the earlier comes first. Where there are
    /// fewer than three, the rest lie past the end.
    pub leaders: [usize; 3],
}

impl Ranking {
    pub fn of(contributions: &[f32]) -> Self {
        dispatch!(Level::new(), simd => rank(simd, contributions))
    }
}

/// Each of four lanes keeps the three highest keys that pass through it, and then the lanes are merged.
#[inline(always)]
fn rank<S: Simd>(simd: S, contributions: &[f32]) -> Ranking {
    let zero = f32x4::splat(simd, 0.0);
    let mut totals = zero;
    let [mut first, mut second, mut third] = [zero; 3];
    // Counting down gives the earlier sensor the higher key.
    let mut tags = u32x4::splat(simd, SENSOR_BITS) - u32x4::from_slice(simd, &[0, 1, 2, 3]);
    let (quads, rest) = contributions.as_chunks::<4>();
    let last_quad: [f32; 4] = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0));
    for quad in quads.iter().chain([&last_quad]) {
        let values = f32x4::from_slice(simd, quad);
        let weights = values.simd_gt(0.0).select(values, zero).min(HEAVIEST);
        totals += weights;
        let keys: f32x4<S> = ((weights.bitcast::<u32x4<S>>() & !SENSOR_BITS) | tags).bitcast();
        third = third.max(second.min(keys));
        second = second.max(first.min(keys));
        first = first.max(keys);
        tags -= 4;
    }
    let mut leaders = [0; 3];
    for leader in &mut leaders {
        let highest = (0..4).map(|lane| first[lane].to_bits()).max().unwrap_or(0);
        *leader = (!highest & SENSOR_BITS) as usize;
        let was_taken = first.bitcast::<u32x4<S>>().simd_eq(highest);
        first = was_taken.select(second, first);
        second = was_taken.select(third, second);
    }
    Ranking { total: (totals[0] + totals[2]) + (totals[1] + totals[3]), leaders }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leaders_and_the_total_are_those_of_plain_loops() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (1..70).chain([MAX_SENSORS]) {
            let mut contributions: Vec<f32> = (0..len).map(|_| f32::from(rng.i8(-3..20))).collect();
            contributions[len / 2] = f32::NAN;
            let weights: Vec<f32> = contributions.iter().copied().map(weight).collect();
            let mut order: Vec<usize> = (0..len).collect();
            order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
            let Ranking { total, leaders } = Ranking::of(&contributions);
            assert_eq!(leaders[..len.min(3)], order[..len.min(3)]);
            assert!(leaders[len.min(3)..].iter().all(|&leader| leader >= len));
            assert_eq!(total, weights.iter().sum::<f32>());
        }
    }
}
