//! `foreshock bench`

mod bars;
mod timings;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use foreshock::bench::{Ceilings, KERNELS, MethodTiming, Sizes, Workload};
use foreshock::kernels::measure_tiles;
use foreshock::{Config, Gpu, Method};

use self::timings::{Timings, side_by_side};
use crate::options::Device;
use crate::output::Destination;
use crate::{Result, terminal};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Methods,
    Kernels,
}

#[derive(Args)]
pub struct Bench {
    /// Time only these methods, each alone [default: the default monitor, then every method]
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',')]
    method: Vec<Method>,
    /// Time only the methods or only the kernels
    #[arg(long, value_name = "PART", conflicts_with = "method")]
    only: Option<Part>,
    /// Time only the kernels whose names have this text
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["method", "only"])]
    kernel: Option<String>,
    /// Write the first such kernel's inputs and output to this safetensors file, for a peer to check
    #[arg(long, value_name = "FILE", requires = "kernel")]
    arrays: Option<PathBuf>,
    /// The sensors of the simulated data
    #[arg(long, value_name = "N", default_value_t = Sizes::default().sensors, value_parser = size(2, 2000))]
    sensors: usize,
    /// The rows of a fit
    #[arg(long, value_name = "N", default_value_t = Sizes::default().training_rows, value_parser = size(100, 10_000_000))]
    training_rows: usize,
    /// The rows of a batch
    #[arg(long, value_name = "N", default_value_t = Sizes::default().batch_rows, value_parser = size(1, 10_000_000))]
    batch_rows: usize,
    /// The streams of a fleet
    #[arg(long, value_name = "N", default_value_t = Sizes::default().streams, value_parser = size(1, 100_000))]
    streams: usize,
    /// A network's passes over the training rows [default: as in `fit`]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The milliseconds spent on each figure
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = size(0, 600_000))]
    milliseconds: usize,
    /// Time every adapter of this machine, and put them side by side
    #[arg(long, conflicts_with_all = ["arrays", "plot"])]
    all_adapters: bool,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Also draw the figures in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

/// Takes a whole number within these bounds.
fn size(least: u64, most: u64) -> clap::builder::RangedU64ValueParser<usize> {
    (least..=most).into()
}

impl Bench {
    pub fn run(self, device: &Device) -> Result {
        if self.all_adapters {
            return self.compare_adapters(device);
        }
        let plot = self.plot.as_deref().map(|path| Destination::open(path, [])).transpose()?;
        let gpu = device.open()?;
        if let Some(path) = &self.arrays
            && let Some(workload) = self.workloads()?.first()
        {
            Destination::open(path, &self.plot)?.write_whole(&workload.arrays(&gpu)?)?;
        }
        let timings = self.measure(&gpu)?;
        let text = if self.json { serde_json::to_string_pretty(&timings)? + "\n" } else { timings.tables() };
        io::stdout().write_all(text.as_bytes())?;
        if let Some(file) = plot {
            file.write_whole(timings.plot().as_bytes())?;
        }
        Ok(())
    }

    fn compare_adapters(&self, device: &Device) -> Result {
        let mut adapters = Vec::new();
        for number in 1..=foreshock::gpu::adapters()?.len() {
            adapters.push(self.measure(&device.open_adapter(&number.to_string())?)?);
        }
        let text = if self.json {
            serde_json::to_string_pretty(&adapters)? + "\n"
        } else {
            adapters.iter().map(|timings| timings.tables() + "\n").collect::<String>() + &side_by_side(&adapters)
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }

    fn measure(&self, gpu: &Gpu) -> Result<Timings> {
        let budget = Duration::from_millis(self.milliseconds as u64);
        let Self { sensors, training_rows, batch_rows, streams, .. } = *self;
        let sizes = Sizes { sensors, training_rows, batch_rows, streams };
        let configs = self.configs();
        let workloads = self.workloads()?;
        let total = (configs.len() + workloads.len()) as f64;
        let mut progress = terminal::progress();
        let tiles = measure_tiles(gpu)?.map(|tile| format!("{tile:?}"));
        let mut methods = Vec::new();
        for config in &configs {
            progress(config.methods[0].name(), methods.len() as f64 / total);
            methods.push(MethodTiming::measure(gpu, config, sizes, budget)?);
        }
        let ceilings = Ceilings::measure(gpu, budget)?;
        let mut kernels = Vec::new();
        for workload in &workloads {
            progress("kernels", (methods.len() + kernels.len()) as f64 / total);
            kernels.push(workload.time(gpu, budget)?);
        }
        Ok(Timings {
            adapter: gpu.adapter().to_string(),
            threads: gpu.threads(),
            tiles,
            sizes,
            methods,
            ceilings,
            kernels,
        })
    }

    /// The kernels to time.
    fn workloads(&self) -> Result<Vec<Workload>> {
        if self.only == Some(Part::Methods) || !self.method.is_empty() {
            return Ok(Vec::new());
        }
        let text = self.kernel.as_deref().unwrap_or_default();
        let is_named = |workload: &Workload| workload.name.to_lowercase().contains(&text.to_lowercase());
        let named: Vec<Workload> = KERNELS.iter().copied().filter(is_named).collect();
        if named.is_empty() {
            let names: Vec<_> = KERNELS.iter().map(|workload| workload.name).collect();
            return Err(format!("no kernel's name has `{text}`; they are: {}", names.join("; ")).into());
        }
        Ok(named)
    }

    /// The settings of each monitor to time.
    fn configs(&self) -> Vec<Config> {
        if self.only == Some(Part::Kernels) || self.kernel.is_some() {
            return Vec::new();
        }
        let alone = |&method: &Method| Config::with_methods(&[method]);
        let mut configs: Vec<Config> = if self.method.is_empty() {
            [Config::default()].into_iter().chain(Method::ALL.iter().map(alone)).collect()
        } else {
            self.method.iter().map(alone).collect()
        };
        for config in &mut configs {
            config.epochs = self.epochs;
        }
        configs
    }
}
