//! `foreshock serve`, from outside, on loopback. `scripts/test-serve` runs the tests that need other programs.
#![cfg(target_os = "linux")]

mod durability;
mod events;
#[path = "../cli/feeds.rs"]
pub mod feeds;
mod guards;
pub mod harness;
mod rows;
#[path = "../cli/support.rs"]
pub mod support;

mod with_programs {
    mod browser;
    mod certificates;
    mod mosquitto;
    mod prometheus;
}
