//! The `foreshock` program, from outside.

// What the tests share. `tests/serve` uses `feeds` and `support` too.
mod dirt;
pub mod feeds;
mod pages;
pub mod pumps;
mod stopping_pump;
pub mod support;

mod bench;
mod completions;
mod dirty;
mod ensembles;
mod errors;
mod evaluate;
mod events;
mod exports;
mod feedback;
mod fleets;
mod health;
mod killed;
mod layouts;
mod oddities;
mod outputs;
mod plant;
mod report;
mod reproduce;
mod review;
mod scoring;
mod times;
mod tune;
mod tutorial;
mod watching;
