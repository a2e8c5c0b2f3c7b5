//! `foreshock completions`

use std::io::{self, Write};

use clap::{Args, Command};
use clap_complete::Shell;

use crate::Result;

#[derive(Args)]
#[command(after_help = "For bash, add this line to ~/.bashrc:  source <(foreshock completions bash)")]
pub struct Completions {
    /// The shell that is to run the script
    shell: Shell,
}

impl Completions {
    /// Prints the script for the `program`.
    pub fn run(self, mut program: Command) -> Result {
        // The generator panics if it cannot write, as on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "foreshock", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
