//! `foreshock check`

use std::io::{self, Write};

use clap::Args;
use foreshock::bench::{CheckResult, check};

use crate::options::Device;
use crate::{Result, terminal};

#[derive(Args)]
pub struct Check {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self, device: &Device) -> Result {
        let gpu = device.open()?;
        let results = check(&gpu, terminal::progress())?;
        let failed = results.iter().filter(|result| !result.passed).count();
        let version = env!("CARGO_PKG_VERSION");
        let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
        let adapter = gpu.adapter().to_string();
        let text = if self.json {
            let report = serde_json::json!({
                "version": version, "system": system, "adapter": adapter, "largest_buffer": gpu.largest_buffer(),
                "failed": failed, "checks": results,
            });
            format!("{report:#}\n")
        } else {
            let table =
                terminal::table(&["check", "difference", "allowed", "seconds", "result"], results.iter().map(cells));
            let passed = results.len() - failed;
            format!("foreshock {version} on {system}\n{adapter}\n\n{table}\n{passed} passed, {failed} failed\n")
        };
        io::stdout().write_all(text.as_bytes())?;
        if failed == 0 {
            return Ok(());
        }
        let advice =
            "Work with `--adapter cpu` for now, and put the output of `foreshock check --json` in a bug report";
        Err(format!("{failed} check(s) failed, so this adapter cannot be trusted. {advice}").into())
    }
}

fn cells(result: &CheckResult) -> Vec<String> {
    let verdict = match &result.error {
        Some(error) => format!("FAILED: {}", error.replace('\n', " ")),
        None if result.passed => "ok".to_owned(),
        None => "FAILED".to_owned(),
    };
    let difference = result.difference.map_or("-".to_owned(), |difference| format!("{difference:.0e}"));
    vec![result.name.clone(), difference, format!("{:.0e}", result.allowed), format!("{:.1}", result.seconds), verdict]
}
