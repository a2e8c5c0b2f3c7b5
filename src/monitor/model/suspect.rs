//! The sensors that have most to do with a score.

use serde::{Deserialize, Serialize};

use super::row::largest_three;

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

    /// The three largest of `shares` that are worth listing, largest first; the rest of the array has the share 0.
    #[inline(always)]
    pub(crate) fn top(shares: &[f32]) -> [Self; 3] {
        let top = largest_three(shares);
        let least = Self::LEAST_PART * top[0].share;
        top.map(|suspect| if suspect.share < least || suspect.share == 0.0 { Self::default() } else { suspect })
    }
}
