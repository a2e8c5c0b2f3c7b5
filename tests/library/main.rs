//! The library, from outside.

mod alarms;
mod files;
mod fitting;
mod streams;
mod support;
