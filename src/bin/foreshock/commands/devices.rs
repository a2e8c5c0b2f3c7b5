//! `foreshock devices`

use std::io::{self, Write};

use crate::Result;

/// Lists the adapters, each with the number that `--adapter` takes.
pub fn run() -> Result {
    for (number, adapter) in (1..).zip(foreshock::gpu::adapters()?) {
        writeln!(io::stdout(), "{number}  {adapter}")?;
    }
    Ok(())
}
