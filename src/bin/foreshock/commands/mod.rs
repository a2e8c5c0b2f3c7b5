//! The commands. Each is a struct of its options, with a `run`.

mod bench;
mod check;
mod completions;
mod dataset;
mod demo;
#[cfg(feature = "serve")]
mod demo_fleet;
mod detect;
mod devices;
mod evaluate;
mod features;
mod fit;
mod inspect;
mod rebaseline;
mod report;
mod reproduce;
mod review;
mod simulate;
mod tune;
mod watch;

use clap::{CommandFactory, Parser, Subcommand};

use crate::Result;
use crate::options::Device;

/// Finds incipient faults in industrial sensor data, on a GPU or on the processor.
#[derive(Parser)]
#[command(
    version,
    after_help = "New here? Try `foreshock demo`. On your own data, `fit` a model and then `detect` with it."
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    device: Device,
}

#[derive(Subcommand)]
enum Command {
    /// Find a fault in a simulated inverter, and write a report; needs no data
    Demo(demo::Demo),
    /// Write the raw history of a simulated pump, to practise on
    Simulate(simulate::Simulate),
    /// Look through a raw history, and propose a plant file
    Review(review::Review),
    /// Learn a model from normal history
    Fit(Box<fit::Fit>),
    /// Describe a model: its training, limits, sensors and settings
    Inspect(inspect::Inspect),
    /// Score each row of a file
    Detect(detect::Detect),
    /// Count faults caught and false call-outs, or walk forward through a history
    Evaluate(evaluate::Evaluate),
    /// Write an HTML page that says what is wrong with a plant or a fleet
    Report(report::Report),
    /// Score rows from standard input as they arrive
    Watch(watch::Watch),
    /// Run as a service: take rows over HTTP and MQTT, and tell of events by a page, a webhook and metrics
    #[cfg(feature = "serve")]
    Serve(Box<crate::serve::Serve>),
    /// Accept a recalibrated or replaced sensor, with no refit
    Rebaseline(Box<rebaseline::Rebaseline>),
    /// Choose the kernel function of the method kpca, and its parameter
    Tune(tune::Tune),
    /// Write the features that an aff-dad model makes of each row
    Features(features::Features),
    /// List the adapters that can do the arithmetic, best first
    Devices,
    /// Test every kernel and method on a GPU against the `cpu` adapter
    Check(check::Check),
    /// Time the methods and the kernels on this machine
    Bench(bench::Bench),
    /// List or fetch the benchmark data sets
    #[command(subcommand)]
    Dataset(dataset::Dataset),
    /// Compute the papers' tables beside their published figures
    Reproduce(reproduce::Reproduce),
    /// Print a script that makes a shell complete these commands and their options
    Completions(completions::Completions),
}

impl Arguments {
    /// Does what the command line asks.
    pub fn run(self) -> Result {
        let device = &self.device;
        match self.command {
            Command::Demo(demo) => demo.run(device),
            Command::Simulate(simulate) => simulate.run(),
            Command::Review(review) => review.run(device),
            Command::Fit(fit) => fit.run(device),
            Command::Inspect(inspect) => inspect.run(),
            Command::Detect(detect) => detect.run(device),
            Command::Evaluate(evaluate) => evaluate.run(device),
            Command::Report(report) => report.run(device),
            Command::Watch(watch) => watch.run(device),
            #[cfg(feature = "serve")]
            Command::Serve(serve) => serve.run(device),
            Command::Rebaseline(rebaseline) => rebaseline.run(),
            Command::Tune(tune) => tune.run(device),
            Command::Features(features) => features.run(device),
            Command::Devices => devices::run(),
            Command::Check(check) => check.run(device),
            Command::Bench(bench) => bench.run(device),
            Command::Dataset(dataset) => dataset.run(),
            Command::Reproduce(reproduce) => reproduce.run(device),
            Command::Completions(completions) => completions.run(Self::command()),
        }
    }
}
