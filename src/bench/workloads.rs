//! Each kernel at a size at which the methods use it.

use super::inputs::{Bench, VALUE_BYTES};
use crate::gpu::{GpuResult, Recording};
use crate::kernels::*;

/// The rows of most workloads.
const ROWS: usize = 4096;
/// SMK-DCA's network has three branches of this width.
const BRANCHES: usize = 3;
const WIDTH: usize = 64;
/// The sensors of Tennessee Eastman.
const SENSORS: usize = 33;
/// The rows of a Gram matrix.
const GRAM_ROWS: usize = 4000;
/// The operations for one of its entries: a squared distance, and the Gaussian of that.
const GRAM_ENTRY_OPERATIONS: usize = 2 * SENSORS + 4;

/// A kernel at one size.
#[derive(Clone, Copy)]
pub struct Workload {
    /// The kernel and its sizes.
    pub name: &'static str,
    pub(super) record: fn(&mut Bench) -> GpuResult<Recorded>,
}

/// A workload that has been recorded.
pub(super) struct Recorded {
    /// What it is checked by.
    pub output: Matrix,
    /// The floating-point operations that its formula needs.
    pub operations: usize,
}

/// Every workload.
pub const KERNELS: &[Workload] = &[
    Workload { name: "product 16384 x 64 x 64", record: |bench| product(bench, [1, 16384, WIDTH]) },
    Workload { name: "KAN product 3 x 4096 x 576 x 64", record: |bench| product(bench, [BRANCHES, ROWS, 576]) },
    Workload { name: "KAN basis 3 x 4096 x 64", record: kan_basis },
    Workload { name: "attention 3 x 4096 x 200 x 64", record: |bench| attention(bench, Passes::Forward) },
    Workload { name: "attention with its gradient", record: |bench| attention(bench, Passes::ForwardAndBackward) },
    Workload { name: "FiLM and layer norm 3 x 4096 x 64", record: film_norm },
    Workload { name: "sparse loss 4096 x 41", record: sparse_loss },
    Workload { name: "Adam 262144", record: adam },
    Workload { name: "singular values 4096 x 200 x 4", record: |bench| singular_values(bench, 200, 4) },
    Workload { name: "singular values 4096 x 150 x 14", record: |bench| singular_values(bench, 150, 14) },
    Workload { name: "scan tests 4096 x 33", record: scan_tests },
    Workload { name: "pursuit 4096 x 32, 4 of 64 atoms", record: matching_pursuit },
    Workload { name: "Gaussian Gram matrix 4000 x 4000 x 33", record: gram_matrix },
    Workload { name: "Gaussian Gram product 4000 x 4000 x 33 x 16", record: gram_product },
];

/// A ring that is full of random rows.
fn full_ring(bench: &mut Bench, parts: usize, columns: usize, window: usize) -> GpuResult<Ring> {
    let ring = Ring::new(bench.recording.gpu(), Room { streams: 1, chunk: ROWS }, parts, columns, window)?;
    // The chunk comes after as many earlier rows, so its windows are full. It reads only a window of those.
    let rows = bench.random([parts, 2 * ROWS, columns])?;
    bench.bytes -= VALUE_BYTES * parts * columns * (ROWS - window);
    for first in [0, ROWS] {
        let mut recording = Recording::new(bench.recording.gpu());
        ring.push(&mut recording, &bench.chunk(ROWS, first)?, &rows.row_range(first, ROWS)?)?;
        recording.run()?;
    }
    Ok(ring)
}

/// A matrix of this shape, times one with [`WIDTH`] columns.
fn product(bench: &mut Bench, [parts, rows, depth]: [usize; 3]) -> GpuResult<Recorded> {
    let left = bench.random([parts, rows, depth])?;
    let right = bench.random([parts, depth, WIDTH])?;
    let output = bench.zeros([parts, rows, WIDTH])?;
    Matmul::new(&left, &right).record(&mut bench.recording, &output)?;
    Ok(Recorded { output, operations: 2 * parts * rows * depth * WIDTH })
}

fn kan_basis(bench: &mut Bench) -> GpuResult<Recorded> {
    let input = bench.random([BRANCHES, ROWS, WIDTH])?;
    // Each value that is read gives nine: its activation, and eight spline bases.
    bench.bytes *= 10;
    let output = Spline { grid: 5, order: 3 }.expand(&mut bench.recording, &input)?;
    Ok(Recorded { output, operations: BRANCHES * ROWS * WIDTH * 40 })
}

#[derive(PartialEq)]
enum Passes {
    Forward,
    ForwardAndBackward,
}

fn attention(bench: &mut Bench, passes: Passes) -> GpuResult<Recorded> {
    const SHAPE: [usize; 3] = [BRANCHES, ROWS, WIDTH];
    const CONTEXT: usize = 200;
    /// The operations of one product of each row with its context. The forward pass has two, and the backward five.
    const PRODUCT: usize = 2 * BRANCHES * ROWS * CONTEXT * WIDTH;
    let places = &bench.chunk(ROWS, 0)?;
    let queries = &bench.random(SHAPE)?;
    let keys = &bench.random(SHAPE)?;
    let values = &bench.random(SHAPE)?;
    let output = bench.zeros(SHAPE)?;
    let attention = Attention { places, queries, keys, values, context: CONTEXT };
    let summary = attention.forward(&mut bench.recording, &output, None)?;
    if passes == Passes::Forward {
        return Ok(Recorded { output, operations: 2 * PRODUCT });
    }
    let incoming = bench.random(SHAPE)?;
    let of_queries = bench.zeros(SHAPE)?;
    let of_keys = bench.zeros(SHAPE)?;
    let of_values = bench.zeros(SHAPE)?;
    attention.backward(
        &mut bench.recording,
        [&output, &summary, &incoming],
        [&of_queries, &of_keys, &of_values],
        None,
    )?;
    Ok(Recorded { output: of_keys, operations: 7 * PRODUCT })
}

fn film_norm(bench: &mut Bench) -> GpuResult<Recorded> {
    let features = &bench.random([BRANCHES, ROWS, WIDTH])?;
    let attended = &bench.random([BRANCHES, ROWS, WIDTH])?;
    let film = bench.random([BRANCHES, ROWS, 2 * WIDTH])?;
    let affine = &bench.random([BRANCHES, 2, WIDTH])?;
    let output = bench.zeros([BRANCHES, ROWS, WIDTH])?;
    FilmNorm { features, attended, film: Some(&film), affine, output: &output }.forward(&mut bench.recording)?;
    Ok(Recorded { output, operations: BRANCHES * ROWS * WIDTH * 11 })
}

fn sparse_loss(bench: &mut Bench) -> GpuResult<Recorded> {
    const TARGETS: usize = 41;
    const LATENT: usize = 32;
    let estimate = &bench.random([1, ROWS, TARGETS])?;
    let truth = &bench.random([1, ROWS, TARGETS])?;
    let weights = &bench.random([1, 1, TARGETS])?;
    let of_estimate = bench.zeros([1, ROWS, TARGETS])?;
    let latent = bench.random([1, ROWS, LATENT])?;
    let of_latent = bench.zeros([1, ROWS, LATENT])?;
    SquaredError { estimate, truth, weights }.with_gradient(&mut bench.recording, &of_estimate)?;
    sparsity_penalty(&mut bench.recording, &latent, &of_latent, 0.15, 0.3)?;
    Ok(Recorded { output: of_estimate, operations: ROWS * (TARGETS * 5 + LATENT * 2) })
}

fn adam(bench: &mut Bench) -> GpuResult<Recorded> {
    const WEIGHTS: usize = 1 << 18;
    let weights = bench.random([1, 1, WEIGHTS])?;
    let gradients = bench.random([1, 1, WEIGHTS])?;
    // It reads a weight, its gradient and two moments, and writes all but the gradient.
    bench.bytes = 7 * VALUE_BYTES * WEIGHTS;
    Adam::record(&mut bench.recording, &weights, &gradients)?.advance(1e-3)?;
    Ok(Recorded { output: weights, operations: 12 * WEIGHTS })
}

fn singular_values(bench: &mut Bench, window: usize, columns: usize) -> GpuResult<Recorded> {
    let ring = &full_ring(bench, 1, columns, window)?;
    let affine = &bench.random([1, 2, columns])?;
    let output = bench.zeros([1, ROWS, columns])?;
    SingularValues { places: &bench.chunk(ROWS, ROWS)?, ring, affine }.record(&mut bench.recording, &output)?;
    Ok(Recorded { output, operations: ROWS * 2 * window * columns * columns })
}

fn scan_tests(bench: &mut Bench) -> GpuResult<Recorded> {
    /// Two residuals for each sensor, with each kind filled up to whole quads.
    const COLUMNS: usize = 2 * SENSORS.next_multiple_of(4);
    let residuals = full_ring(bench, 1, COLUMNS, ScanTests::RESIDUALS)?;
    let memory = ScanMemory::Blocks(full_ring(bench, 3, COLUMNS, 241)?);
    let scales = bench.zeros([1, 5, COLUMNS])?;
    scales.write(&[1.0; 5 * COLUMNS])?;
    let places = bench.chunk(ROWS, ROWS)?;
    let offsets = bench.random([1, SENSORS, SENSORS])?;
    let tests = ScanTests { residuals, memory, scales, offsets, uncertainty: 0.002 };
    let output = tests.record(&mut bench.recording, &places)?.statistics;
    // About 50 operations for each of 16 windows.
    Ok(Recorded { output, operations: ROWS * COLUMNS * 16 * 50 })
}

fn matching_pursuit(bench: &mut Bench) -> GpuResult<Recorded> {
    const FEATURES: usize = 32;
    const ATOMS: usize = 64;
    const CHOSEN: usize = 4;
    let signals = bench.random([1, ROWS, FEATURES])?;
    let atoms = bench.random([1, ATOMS, FEATURES])?;
    let mut values = atoms.read()?;
    for atom in values.chunks_mut(FEATURES) {
        let length = atom.iter().map(|value| value * value).sum::<f32>().sqrt();
        atom.iter_mut().for_each(|value| *value /= length);
    }
    atoms.write(&values)?;
    bench.bytes += VALUE_BYTES * ROWS * ATOMS;
    let output = pursuit(&mut bench.recording, &signals, &atoms, CHOSEN)?;
    Ok(Recorded { output, operations: ROWS * ATOMS * (2 * FEATURES + CHOSEN * 5) })
}

fn gram_matrix(bench: &mut Bench) -> GpuResult<Recorded> {
    let rows = bench.random([1, GRAM_ROWS, SENSORS])?;
    let output = bench.zeros([1, GRAM_ROWS, GRAM_ROWS])?;
    Gram::new(Kernel::new(Function::Gaussian, 4.0), &rows, &rows).record(&mut bench.recording, &output)?;
    Ok(Recorded { output, operations: GRAM_ROWS * GRAM_ROWS * GRAM_ENTRY_OPERATIONS })
}

fn gram_product(bench: &mut Bench) -> GpuResult<Recorded> {
    const COLUMNS: usize = 16;
    let rows = bench.random([1, GRAM_ROWS, SENSORS])?;
    let weights = bench.random([1, GRAM_ROWS, COLUMNS])?;
    let gram = Gram::new(Kernel::new(Function::Gaussian, 4.0), &rows, &rows);
    let output = gram.product(&mut bench.recording, 0.0, &weights)?;
    Ok(Recorded { output, operations: GRAM_ROWS * GRAM_ROWS * (GRAM_ENTRY_OPERATIONS + 2 * COLUMNS) })
}
