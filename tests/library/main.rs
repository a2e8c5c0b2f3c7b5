//! The library, from outside.

mod alarms;
mod files;
mod fitting;
mod portability;
mod streams;
mod support;
