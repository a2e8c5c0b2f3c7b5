//! Foreshock for C.
//!
//! A call that fails returns NULL or false, and `foreshock_last_error` says why. Every pointer is NULL, which is
//! refused where it has no meaning, or valid for the call and as long as the arguments say: that is the safety
//! contract of each function here.
#![allow(clippy::missing_safety_doc)]

mod boundary;
mod events;
mod expected;
mod gpu;
mod model;
mod monitor;
mod rows;
mod verdict;
