//! Timing a kernel, and the device's ceilings.

use std::time::Duration;

use serde::Serialize;

use super::inputs::{Bench, VALUE_BYTES};
use super::measure::{ADVICE, ALLOWED_DIFFERENCE, difference, median, reference, timings};
use super::workloads::{Recorded, Workload};
use crate::arrays::Arrays;
use crate::gpu::{Gpu, GpuResult, Program, Recording};
use crate::kernels::{Matrix, copy, multiply_adds};
use crate::monitor::Container;
use crate::{Error, Result};

/// A workload's time, and how near that is to the device's ceilings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KernelTiming {
    /// The workload.
    pub name: &'static str,
    /// Its dispatches.
    pub dispatches: u64,
    /// The floating-point operations that its formula needs.
    pub operations: f64,
    /// The bytes of its inputs and outputs.
    pub bytes: f64,
    /// The median time on the device by its timestamps, or from the host if it has none.
    pub seconds: f64,
    /// The median time from submission until the host knows that it is done.
    pub round_trip_seconds: f64,
}

/// A workload that has run once.
struct Run {
    program: Program,
    inputs: Vec<Matrix>,
    output: Matrix,
    operations: usize,
    bytes: usize,
}

impl Workload {
    /// The workload, ready to run, once its result is seen to be that of the `cpu` adapter with its checks on and
    /// its plainest instructions.
    pub fn checked(&self, gpu: &Gpu) -> Result<Program> {
        let Run { program, output, .. } = self.run(gpu)?;
        let expected = self.run(&reference()?)?.output;
        let agrees = difference(&output.read()?, &expected.read()?) <= ALLOWED_DIFFERENCE;
        if !agrees {
            return Err(Error::Numerical(format!("{} is wrong on this adapter; {ADVICE}", self.name)));
        }
        Ok(program)
    }

    fn run(&self, gpu: &Gpu) -> GpuResult<Run> {
        let mut bench = Bench::new(gpu);
        let Recorded { output, operations } = (self.record)(&mut bench)?;
        let mut program = bench.recording.finish(&[])?;
        program.run()?;
        Ok(Run { program, inputs: bench.inputs, output, operations, bytes: bench.bytes })
    }

    /// A safetensors file of its inputs, named by number, and its `output`, each as rows x parts x columns.
    pub fn arrays(&self, gpu: &Gpu) -> Result<Vec<u8>> {
        let Run { inputs, output, .. } = self.run(gpu)?;
        let mut arrays = Arrays::default();
        let names = (0..inputs.len()).map(|number| number.to_string()).chain(["output".to_owned()]);
        for (name, matrix) in names.zip(inputs.iter().chain([&output])) {
            arrays.put(&name, &[matrix.parts(), matrix.columns()], matrix.read()?);
        }
        Container("workload").pack(&self.name, &arrays)
    }

    /// Checks it, and times it for about `budget`.
    pub fn time(&self, gpu: &Gpu, budget: Duration) -> Result<KernelTiming> {
        let mut program = self.checked(gpu)?;
        let Run { operations, bytes, .. } = self.run(gpu)?;
        let before = gpu.dispatches();
        program.run()?;
        let dispatches = gpu.dispatches() - before;
        let times = MedianTimes::of(&mut program, budget)?;
        Ok(KernelTiming {
            name: self.name,
            dispatches,
            operations: operations as f64,
            bytes: bytes as f64,
            seconds: times.on_device,
            round_trip_seconds: times.round_trip,
        })
    }
}

/// A program's seconds, as [`KernelTiming`] describes them.
struct MedianTimes {
    on_device: f64,
    round_trip: f64,
}

impl MedianTimes {
    fn of(program: &mut Program, budget: Duration) -> Result<Self> {
        let round_trip = median(timings(3, budget / 2, || Ok(program.run()?))?);
        let mut by_timestamps = Vec::new();
        timings(3, budget / 2, || {
            if let Some(dispatches) = program.profile()? {
                by_timestamps.push(dispatches.iter().map(|(_, time)| time.as_secs_f64()).sum::<f64>());
            }
            Ok(())
        })?;
        let by_timestamps = median(by_timestamps);
        Ok(Self { on_device: if by_timestamps > 0.0 { by_timestamps } else { round_trip }, round_trip })
    }
}

/// The most that a device was seen to do in a second.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Ceilings {
    /// Floating-point operations, in a kernel of nothing but fused multiply-adds.
    pub operations: f64,
    /// Bytes read and written, in a kernel that copies 2 MiB or 128 MiB, whichever is faster.
    pub bytes: f64,
}

impl Ceilings {
    /// Measures both, each for about `budget`.
    pub fn measure(gpu: &Gpu, budget: Duration) -> Result<Self> {
        let operations = operations_a_second(gpu, budget)?;
        let in_cache = bytes_a_second(gpu, 2 << 20, budget / 2)?;
        let in_memory = bytes_a_second(gpu, 128 << 20, budget / 2)?;
        Ok(Self { operations, bytes: in_cache.max(in_memory) })
    }
}

fn operations_a_second(gpu: &Gpu, budget: Duration) -> Result<f64> {
    let quads = if gpu.adapter().is_hardware() { 1 << 20 } else { 1 << 14 };
    let values = Matrix::zeros(gpu, quads, 4)?;
    let mut recording = Recording::new(gpu);
    let operations = multiply_adds(&mut recording, &values)?;
    let seconds = MedianTimes::of(&mut recording.finish(&[])?, budget)?.on_device;
    if !values.read()?.iter().all(|value| (value - 1.0).abs() < 1e-5) {
        return Err(Error::Numerical(format!("multiply-adds are wrong on this adapter; {ADVICE}")));
    }
    Ok(operations / seconds)
}

/// What is read and written in a copy of so many `bytes`.
fn bytes_a_second(gpu: &Gpu, bytes: usize, budget: Duration) -> Result<f64> {
    const COLUMNS: usize = 256;
    let rows = bytes / (VALUE_BYTES * COLUMNS);
    let mut recording = Recording::new(gpu);
    copy(&mut recording, &Matrix::zeros(gpu, rows, COLUMNS)?, &Matrix::zeros(gpu, rows, COLUMNS)?)?;
    Ok((2 * bytes) as f64 / MedianTimes::of(&mut recording.finish(&[])?, budget)?.on_device)
}
