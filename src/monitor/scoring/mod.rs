//! From rows to verdicts and events.
//!
//! [`monitor`] has the calls. A row passes through [`feed`] (its time), [`prepare`] (health, the plant file, scaling), the
//! device, and [`conclude`] (score, blame and events).

pub(crate) mod admission;
pub(crate) mod bands;
pub(crate) mod carry;
pub(crate) mod charts;
pub(crate) mod combine;
pub(crate) mod conclude;
pub(crate) mod constants;
pub(crate) mod counters;
pub(crate) mod events;
pub(crate) mod excuses;
pub(crate) mod feed;
pub(crate) mod fleet;
pub(crate) mod health;
pub(crate) mod host;
pub(crate) mod intake;
pub(crate) mod judge;
pub(crate) mod monitor;
pub(crate) mod prepare;
pub(crate) mod shard;
pub(crate) mod sorting;
pub(crate) mod stream;
pub(crate) mod tick;
pub(crate) mod track;
pub(crate) mod verdict;
