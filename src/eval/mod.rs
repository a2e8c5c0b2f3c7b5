//! Measuring a monitor: metrics, and data to try it on.

pub mod inverter;
pub mod metrics;
