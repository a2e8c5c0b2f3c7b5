//! The `foreshock` program.
//!
//! | module | job |
//! | --- | --- |
//! | [`commands`] | a module for each command, with its options |
//! | [`options`] | the options that several commands share |
//! | [`input`], [`output`], [`terminal`] | tables in; verdicts, events and models out; notes and progress |
//! | [`papers`] | the tables of `reproduce` |
//! | [`simulation`] | the pump of `simulate` and `demo --serve` |
//! | `serve` | the service |
//!
//! No command uses another, and nothing else uses a command.

mod commands;
mod input;
mod options;
mod output;
mod papers;
#[cfg(feature = "serve")]
mod serve;
mod signals;
mod simulation;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use commands::Arguments;

/// Any error of the program ends up as a message.
type Result<T = (), E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Without a desktop, Mesa's layer that picks a display's GPU only prints errors.
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    match Arguments::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::say(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
