//! The sensors that have most to do with a score.

use serde::{Deserialize, Serialize};

use super::ranking::{Ranking, weight};

/// A sensor and its part in a score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    /// Its index in [`Model::sensors`](crate::monitor::Model::sensors).
    pub sensor: usize,
    /// Its share of the blame, from 0 to 1.
    pub share: f32,
}

impl Suspect {
    /// A sensor with less than this part of the first one's share is not listed.
    const LEAST_PART: f32 = 0.1;

    /// The three sensors with the largest `contributions`, if they are worth listing, largest first. The rest of the
    /// array has the share 0.
    #[inline(always)]
    pub(crate) fn top(contributions: &[f32]) -> [Self; 3] {
        let Ranking { total, leaders } = Ranking::of(contributions);
        let scale = total.max(f32::MIN_POSITIVE).recip();
        let share_of = |sensor: usize| contributions.get(sensor).map_or(0.0, |&own| weight(own) * scale);
        let mut top = leaders.map(|sensor| Self { sensor, share: share_of(sensor) });
        // The ranking goes by four digits.
        if top[0].share < top[1].share || top[1].share < top[2].share {
            top.sort_by(|a, b| b.share.total_cmp(&a.share));
        }
        let least = (Self::LEAST_PART * top[0].share).max(f32::MIN_POSITIVE);
        top.map(|suspect| if suspect.share < least { Self::default() } else { suspect })
    }
}
