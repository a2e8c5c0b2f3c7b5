//! What does the arithmetic.

use clap::Args;
use foreshock::Gpu;

use crate::Result;

/// The options that every command takes.
#[derive(Args)]
pub struct Device {
    /// What does the arithmetic: an adapter's number in `foreshock devices`, part of its name, or `cpu` [default: the best]
    #[arg(long, global = true, env = "FORESHOCK_ADAPTER", display_order = 100)]
    adapter: Option<String>,
    /// The threads to work with; they change no result [default: one for each core]
    #[arg(long, global = true, env = "FORESHOCK_THREADS", value_name = "N", display_order = 101)]
    threads: Option<usize>,
}

impl Device {
    /// Opens the adapter that was asked for, or else the best.
    pub fn open(&self) -> Result<Gpu> {
        self.open_adapter(self.adapter.as_deref().unwrap_or_default())
    }

    /// Opens another `adapter`, which is named as for `--adapter`.
    pub fn open_adapter(&self, adapter: &str) -> Result<Gpu> {
        let mut options = foreshock::gpu::Options::default();
        options.adapter = adapter.to_owned();
        options.threads = self.threads;
        let gpu = Gpu::open(&options)?;
        foreshock::kernels::use_measured_tiles(&gpu)?;
        Ok(gpu)
    }
}
