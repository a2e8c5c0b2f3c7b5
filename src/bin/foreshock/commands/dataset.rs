//! `foreshock dataset`

use std::io::{self, Write};

use clap::Subcommand;
use foreshock::datasets::{self, Store};

use crate::{Result, terminal};

#[derive(Subcommand)]
pub enum Dataset {
    /// List the sets, and which of them are on this machine
    List,
    /// Download or unpack a set, verify it, and print its folder
    Fetch {
        /// Its name in the list
        name: String,
    },
}

impl Dataset {
    pub fn run(self) -> Result {
        let store = Store::from_env()?;
        let text = match self {
            Self::List => list(&store)?,
            Self::Fetch { name } => fetch(&store, &name)?,
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

fn list(store: &Store) -> Result<String> {
    let rows = datasets::all()?.into_iter().map(|set| {
        let size = format!("{:.0} MB", set.bytes() as f64 / 1e6);
        let status = store.status(&set).to_string();
        vec![set.name, set.origin.to_string(), size, status, set.title]
    });
    Ok(terminal::table(&["name", "origin", "size", "status", "what"], rows))
}

fn fetch(store: &Store, name: &str) -> Result<String> {
    let set = datasets::find(name)?;
    let mut progress = terminal::progress();
    let folder = store.fetch(&set, &mut move |done, total| progress(name, done as f64 / total as f64))?;
    terminal::say(format_args!("{}\n{}\nLicence: {}\n{}", set.title, set.credit, set.licence, set.protocol));
    Ok(format!("{}\n", folder.display()))
}
