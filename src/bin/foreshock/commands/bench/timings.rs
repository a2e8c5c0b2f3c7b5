//! An adapter's timings, as tables and as charts.

use foreshock::bench::{Ceilings, KernelTiming, MethodTiming, Sizes};
use serde::Serialize;

use super::bars::{self, Bar, Panel};
use crate::terminal;

/// The figures of one adapter. Its fields are those of `--json`.
#[derive(Serialize)]
pub struct Timings {
    pub adapter: String,
    pub threads: usize,
    /// The fastest tiles for products that were found.
    pub tiles: [String; 2],
    pub sizes: Sizes,
    pub methods: Vec<MethodTiming>,
    pub ceilings: Ceilings,
    pub kernels: Vec<KernelTiming>,
}

/// A piece of work, and its time.
struct Work {
    name: String,
    seconds: f64,
}

impl Timings {
    /// All its figures, for a terminal.
    pub fn tables(&self) -> String {
        let mut text = format!("{}\n", self.adapter);
        if !self.methods.is_empty() {
            text += &self.method_table();
        }
        let gigaflops = self.ceilings.operations / 1e9;
        let gigabytes = self.ceilings.bytes / 1e9;
        text += &format!("\nCeilings: {gigaflops:.0} GFLOP/s and {gigabytes:.1} GB/s.\n");
        if !self.kernels.is_empty() {
            text += &format!("\n{}", self.kernel_table());
        }
        text
    }

    fn method_table(&self) -> String {
        let Sizes { sensors, training_rows, batch_rows, streams } = self.sizes;
        let header =
            ["method", "sample p50", "p99", "worst", "fleet tick", "rows/s", "step", "fit", "dispatches", "device MB"];
        let megabytes = |bytes: Option<u64>| bytes.map_or("-".into(), |bytes| format!("{:.0}", bytes as f64 / 1e6));
        let rows = self.methods.iter().map(|timing| {
            let sample = timing.sample_seconds;
            let memory = timing.memory_bytes;
            vec![
                timing.method.clone(),
                duration(sample.median),
                duration(sample.percentile_99),
                duration(sample.worst),
                duration(timing.tick_seconds),
                format!("{:.0}", timing.rows_per_second),
                timing.step_seconds.map_or("-".to_owned(), duration),
                duration(timing.fit_seconds),
                format!("{}/{}", timing.sample_dispatches, timing.tick_dispatches),
                [memory.fit, memory.one_stream, memory.fleet].map(megabytes).join("/"),
            ]
        });
        format!(
            "\n{sensors} sensors, a fit on {training_rows} rows, batches of {batch_rows} rows, a fleet of {streams} streams.\n\
             Dispatches are for a sample/a tick, and memory for the fit/one stream/the fleet.\n\n{}",
            terminal::table(&header, rows)
        )
    }

    fn kernel_table(&self) -> String {
        let header = ["kernel", "dispatches", "MFLOP", "MB", "time", "GFLOP/s", "of arithmetic", "of bandwidth"];
        let rows = self.kernels.iter().map(|kernel| {
            vec![
                kernel.name.to_owned(),
                kernel.dispatches.to_string(),
                format!("{:.1}", kernel.operations / 1e6),
                format!("{:.1}", kernel.bytes / 1e6),
                duration(kernel.seconds),
                format!("{:.1}", kernel.operations / kernel.seconds / 1e9),
                whole_percent(self.share_of_arithmetic(kernel)),
                whole_percent(self.share_of_bandwidth(kernel)),
            ]
        });
        terminal::table(&header, rows)
    }

    fn share_of_arithmetic(&self, kernel: &KernelTiming) -> f64 {
        kernel.operations / self.ceilings.operations / kernel.seconds
    }

    fn share_of_bandwidth(&self, kernel: &KernelTiming) -> f64 {
        kernel.bytes / self.ceilings.bytes / kernel.seconds
    }

    /// Its main figures as bar charts, in SVG.
    pub fn plot(&self) -> String {
        let latency = |timing: &MethodTiming| {
            let value = timing.sample_seconds.median;
            Bar { name: timing.method.clone(), value, label: duration(value) }
        };
        let rate = |timing: &MethodTiming| {
            let value = timing.rows_per_second;
            Bar { name: timing.method.clone(), value, label: format!("{value:.0}") }
        };
        let share = |kernel: &KernelTiming| {
            let value = self.share_of_arithmetic(kernel).max(self.share_of_bandwidth(kernel));
            Bar { name: kernel.name.to_owned(), value, label: whole_percent(value) }
        };
        let panels = [
            Panel {
                title: "One sample, host to verdict, median (less is better)",
                bars: self.methods.iter().map(latency).collect(),
            },
            Panel { title: "Rows a second in a batch", bars: self.methods.iter().map(rate).collect() },
            Panel {
                title: "Share of the nearer ceiling, arithmetic or bandwidth",
                bars: self.kernels.iter().map(share).collect(),
            },
        ];
        bars::svg(&self.adapter, &panels)
    }

    /// Each piece of work that was timed.
    fn work(&self) -> Vec<Work> {
        let mut work = Vec::new();
        for timing in &self.methods {
            let of_method = |what: &str, seconds: f64| Work { name: format!("{}, {what}", timing.method), seconds };
            work.extend([
                of_method("a sample", timing.sample_seconds.median),
                of_method("a tick", timing.tick_seconds),
                of_method("a batch", self.sizes.batch_rows as f64 / timing.rows_per_second),
                of_method("a fit", timing.fit_seconds),
            ]);
        }
        work.extend(self.kernels.iter().map(|kernel| Work { name: kernel.name.to_owned(), seconds: kernel.seconds }));
        work
    }
}

/// A row for each piece of work, and a column for each adapter. All have timed the same work.
pub fn side_by_side(adapters: &[Timings]) -> String {
    let mut header = vec!["work"];
    let mut rows: Vec<Vec<String>> = adapters[0].work().into_iter().map(|work| vec![work.name]).collect();
    for timings in adapters {
        // Without its back end and driver, which follow in brackets.
        header.extend(timings.adapter.split(" [").next());
        for (row, work) in rows.iter_mut().zip(timings.work()) {
            row.push(duration(work.seconds));
        }
    }
    terminal::table(&header, rows)
}

/// A time in its best unit, to three digits.
fn duration(seconds: f64) -> String {
    let (number, unit) = match seconds {
        1.0.. => (seconds, "s"),
        1e-3.. => (seconds / 1e-3, "ms"),
        _ => (seconds / 1e-6, "us"),
    };
    let decimals = match number {
        100.0.. => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{number:.decimals$} {unit}")
}

fn whole_percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
