//! The `foreshock` program, from outside.

mod bench;
mod ensembles;
mod errors;
mod evaluate;
mod exports;
mod killed;
mod report;
mod reproduce;
mod scoring;
pub mod support;
mod tune;
