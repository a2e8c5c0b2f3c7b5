//! Each kernel at a size at which the methods use it, and the device's ceilings.

use std::time::Duration;

use serde::Serialize;

use super::inputs::Bench;
use super::{difference, median, reference, timings};
use crate::arrays::Arrays;
use crate::gpu::{Gpu, GpuResult, Program, Recording};
use crate::kernels::*;
use crate::monitor::Container;
use crate::{Error, Result};

/// The rows of most workloads.
const ROWS: usize = 4096;

/// A kernel at one size.
#[derive(Clone, Copy)]
pub struct Workload {
    /// The kernel and its sizes.
    pub name: &'static str,
    /// Records it, and gives its output and the floating-point operations that its formula needs.
    record: fn(&mut Bench) -> GpuResult<(Matrix, usize)>,
}

impl Bench {
    fn places(&self) -> GpuResult<Places> {
        let places = Places::new(self.recording.gpu(), ROWS, 1)?;
        places.follow(ROWS as u64).map(|()| places)
    }

    /// A ring that is full of random rows.
    fn ring(&mut self, parts: usize, columns: usize, window: usize) -> GpuResult<Ring> {
        let ring = Ring::new(self.recording.gpu(), Room { streams: 1, chunk: ROWS }, parts, columns, window)?;
        // The chunk comes after as many earlier rows, so its windows are full.
        let rows = self.random([parts, 2 * ROWS, columns])?;
        self.bytes -= 4 * parts * columns * (ROWS - window);
        let gpu = self.recording.gpu();
        for first in [0, ROWS] {
            let places = Places::new(gpu, ROWS, 1)?;
            places.follow(first as u64)?;
            let mut recording = Recording::new(gpu);
            ring.push(&mut recording, &places, &rows.row_range(first, ROWS)?)?;
            recording.run()?;
        }
        Ok(ring)
    }

    fn product(&mut self, [parts, rows, depth, columns]: [usize; 4]) -> GpuResult<(Matrix, usize)> {
        let (a, b) = (self.random([parts, rows, depth])?, self.random([parts, depth, columns])?);
        let c = self.zeros([parts, rows, columns])?;
        Matmul::new(&a, &b).record(&mut self.recording, &c).map(|()| (c, 2 * parts * rows * depth * columns))
    }

    fn singular_values(&mut self, window: usize, columns: usize) -> GpuResult<(Matrix, usize)> {
        let (ring, affine, values) =
            (&self.ring(1, columns, window)?, &self.random([1, 2, columns])?, self.zeros([1, ROWS, columns])?);
        SingularValues { places: &self.places()?, ring, affine }.record(&mut self.recording, &values)?;
        Ok((values, ROWS * 2 * window * columns * columns))
    }

    fn attention(&mut self, backward: bool) -> GpuResult<(Matrix, usize)> {
        let (shape, places) = ([3, ROWS, 64], &self.places()?);
        places.follow(0)?;
        let [queries, keys, values, output] =
            [&self.random(shape)?, &self.random(shape)?, &self.random(shape)?, &self.zeros(shape)?];
        let (attention, product) = (Attention { places, queries, keys, values, context: 200 }, 2 * 3 * ROWS * 200 * 64);
        let summary = attention.forward(&mut self.recording, output, None)?;
        if !backward {
            return Ok((output.clone(), 2 * product));
        }
        let (incoming, gradients) =
            (&self.random(shape)?, [&self.zeros(shape)?, &self.zeros(shape)?, &self.zeros(shape)?]);
        attention.backward(&mut self.recording, [output, &summary, incoming], gradients, None)?;
        Ok((gradients[1].clone(), 7 * product))
    }
}

macro_rules! workloads {
    ($($name:literal => $record:expr,)*) => { &[$(Workload { name: $name, record: $record }),*] };
}

/// Every workload.
pub const KERNELS: &[Workload] = workloads! {
    "product 16384 x 64 x 64" => |bench| bench.product([1, 16384, 64, 64]),
    "KAN product 3 x 4096 x 576 x 64" => |bench| bench.product([3, ROWS, 576, 64]),
    "KAN basis 3 x 4096 x 64" => |bench| {
        let x = bench.random([3, ROWS, 64])?;
        bench.bytes *= 10;
        Ok((Spline { grid: 5, order: 3 }.expand(&mut bench.recording, &x)?, 3 * ROWS * 64 * 40))
    },
    "attention 3 x 4096 x 200 x 64" => |bench| bench.attention(false),
    "attention with its gradient" => |bench| bench.attention(true),
    "FiLM and layer norm 3 x 4096 x 64" => |bench| {
        let (features, attended, film) = (&bench.random([3, ROWS, 64])?, &bench.random([3, ROWS, 64])?, bench.random([3, ROWS, 128])?);
        let (affine, output) = (&bench.random([3, 2, 64])?, bench.zeros([3, ROWS, 64])?);
        FilmNorm { features, attended, film: Some(&film), affine, output: &output }.forward(&mut bench.recording)?;
        Ok((output, 3 * ROWS * 64 * 11))
    },
    "sparse loss 4096 x 41" => |bench| {
        let (estimate, truth, weights) = (&bench.random([1, ROWS, 41])?, &bench.random([1, ROWS, 41])?, &bench.random([1, 1, 41])?);
        let (gradient, latent, pushed) = (bench.zeros([1, ROWS, 41])?, bench.random([1, ROWS, 32])?, bench.zeros([1, ROWS, 32])?);
        SquaredError { estimate, truth, weights }.with_gradient(&mut bench.recording, &gradient)?;
        sparsity_penalty(&mut bench.recording, &latent, &pushed, 0.15, 0.3).map(|_| (gradient, ROWS * (41 * 5 + 32 * 2)))
    },
    "Adam 262144" => |bench| {
        let (weights, gradients) = (bench.random([1, 1, 1 << 18])?, bench.random([1, 1, 1 << 18])?);
        bench.bytes = 7 << 20;
        Adam::record(&mut bench.recording, &weights, &gradients)?.advance(1e-3).map(|()| (weights, 12 << 18))
    },
    "singular values 4096 x 200 x 4" => |bench| bench.singular_values(200, 4),
    "singular values 4096 x 150 x 14" => |bench| bench.singular_values(150, 14),
    "scan tests 4096 x 33" => |bench| {
        let (residuals, blocks, scales) = (bench.ring(1, 72, ScanTests::RESIDUALS)?, bench.ring(3, 72, 241)?, bench.zeros([1, 5, 72])?);
        scales.write(&[1.0; 5 * 72])?;
        let (places, offsets) = (bench.places()?, bench.random([1, 33, 33])?);
        let statistics = ScanTests { residuals, memory: ScanMemory::Blocks(blocks), scales, offsets, uncertainty: 0.002 }.record(&mut bench.recording, &places)?.statistics;
        Ok((statistics, ROWS * 72 * 16 * 50))
    },
    "pursuit 4096 x 32, 4 of 64 atoms" => |bench| {
        let (signals, atoms) = (bench.random([1, ROWS, 32])?, bench.random([1, 64, 32])?);
        let mut values = atoms.read()?;
        for atom in values.chunks_mut(32) {
            let length = atom.iter().map(|value| value * value).sum::<f32>().sqrt();
            atom.iter_mut().for_each(|value| *value /= length);
        }
        atoms.write(&values)?;
        bench.bytes += 4 * ROWS * 64;
        Ok((pursuit(&mut bench.recording, &signals, &atoms, 4)?, ROWS * 64 * (2 * 32 + 4 * 5)))
    },
    "Gaussian Gram matrix 4000 x 4000 x 33" => |bench| {
        let (x, gram) = (bench.random([1, 4000, 33])?, bench.zeros([1, 4000, 4000])?);
        Gram::new(Kernel::new(Function::Gaussian, 4.0), &x, &x).record(&mut bench.recording, &gram)?;
        Ok((gram, 4000 * 4000 * (2 * 33 + 4)))
    },
    "Gaussian Gram product 4000 x 4000 x 33 x 16" => |bench| {
        let (x, weights) = (bench.random([1, 4000, 33])?, bench.random([1, 4000, 16])?);
        let product = Gram::new(Kernel::new(Function::Gaussian, 4.0), &x, &x).product(&mut bench.recording, 0.0, &weights)?;
        Ok((product, 4000 * 4000 * (2 * 33 + 4 + 2 * 16)))
    },
};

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
    /// Operations and bytes.
    cost: [usize; 2],
}

impl Workload {
    /// The workload, ready to run, once its result is seen to be that of the native adapter with its checks on and
    /// its plainest instructions.
    pub fn checked(&self, gpu: &Gpu) -> Result<Program> {
        let Run { program, output, .. } = self.run(gpu)?;
        let agrees = difference(&output.read()?, &self.run(&reference()?)?.output.read()?) <= 1e-4;
        agrees.then_some(program).ok_or_else(|| Error::Numerical(format!("{} is wrong on this adapter", self.name)))
    }

    fn run(&self, gpu: &Gpu) -> GpuResult<Run> {
        let mut bench = Bench::new(gpu);
        let (output, operations) = (self.record)(&mut bench)?;
        let mut program = bench.recording.finish(&[])?;
        program.run().map(|()| Run { program, inputs: bench.inputs, output, cost: [operations, bench.bytes] })
    }

    /// A safetensors file of its inputs, named by number, and its `output`, each as rows x parts x columns.
    pub fn arrays(&self, gpu: &Gpu) -> Result<Vec<u8>> {
        let (Run { inputs, output, .. }, mut arrays) = (self.run(gpu)?, Arrays::default());
        let names = (0..inputs.len()).map(|number| number.to_string()).chain(["output".to_owned()]);
        for (name, matrix) in names.zip(inputs.iter().chain([&output])) {
            arrays.put(&name, &[matrix.parts(), matrix.columns()], matrix.read()?);
        }
        Container("workload").pack(&self.name, &arrays)
    }

    /// Checks it, and times it for about `budget`.
    pub fn time(&self, gpu: &Gpu, budget: Duration) -> Result<KernelTiming> {
        let mut program = self.checked(gpu)?;
        let [operations, bytes] = self.run(gpu)?.cost.map(|count| count as f64);
        let before = gpu.dispatches();
        program.run()?;
        let dispatches = gpu.dispatches() - before;
        let [seconds, round_trip_seconds] = times(&mut program, budget)?;
        Ok(KernelTiming { name: self.name, dispatches, operations, bytes, seconds, round_trip_seconds })
    }
}

/// The median times on the device and from the host.
fn times(program: &mut Program, budget: Duration) -> Result<[f64; 2]> {
    let (round_trip, mut on_device) = (median(timings(3, budget / 2, || Ok(program.run()?))?), Vec::new());
    timings(3, budget / 2, || {
        on_device.extend(program.profile()?.map(|times| times.iter().map(|time| time.1.as_secs_f64()).sum::<f64>()));
        Ok(())
    })?;
    Ok([Some(median(on_device)).filter(|&seconds| seconds > 0.0).unwrap_or(round_trip), round_trip])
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
        let values = Matrix::zeros(gpu, if gpu.adapter().is_hardware() { 1 << 20 } else { 1 << 14 }, 4)?;
        let mut adding = Recording::new(gpu);
        let operations = multiply_adds(&mut adding, &values)? / times(&mut adding.finish(&[])?, budget)?[0];
        if !values.read()?.iter().all(|value| (value - 1.0).abs() < 1e-5) {
            return Err(Error::Numerical("multiply-adds are wrong on this adapter".to_owned()));
        }
        let bandwidth = |rows: usize| -> Result<f64> {
            let mut copying = Recording::new(gpu);
            copy(&mut copying, &Matrix::zeros(gpu, rows, 256)?, &Matrix::zeros(gpu, rows, 256)?)?;
            Ok((2 * 4 * 256 * rows) as f64 / times(&mut copying.finish(&[])?, budget / 2)?[0])
        };
        Ok(Self { operations, bytes: bandwidth(1 << 11)?.max(bandwidth(1 << 17)?) })
    }
}
