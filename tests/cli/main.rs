//! The `foreshock` program, from outside.

mod ensembles;
mod errors;
mod evaluate;
mod report;
mod reproduce;
mod scoring;
pub mod support;
mod tune;
