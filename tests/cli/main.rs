//! The `foreshock` program, from outside.

mod errors;
mod reproduce;
mod scoring;
pub mod support;
