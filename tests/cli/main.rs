//! The `foreshock` program, from outside.

mod errors;
mod scoring;
pub mod support;
