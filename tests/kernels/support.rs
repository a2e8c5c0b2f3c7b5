//! Seeded inputs, the adapters, and comparisons with references. A size is [parts, rows, columns].

use std::cell::Cell;
use std::ops::Deref;
use std::sync::LazyLock;

use foreshock::gpu::{Gpu, GpuResult, Recording};
use foreshock::kernels::Matrix;
use nalgebra::DMatrix;

pub use crate::adapters::*;

/// A matrix on the host, in parts.
pub type Parts = Vec<DMatrix<f64>>;

/// The native adapter as users get it, then with index checks, then also without AVX2, and last a driver's.
static ADAPTERS: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
    let native = [Gpu::with_adapter("cpu").unwrap(), checked_native(), baseline_native()];
    let is_plain = std::env::var_os("FORESHOCK_PLAIN_DEVICE").is_some();
    native.into_iter().chain(if is_plain { plain_device().map(|(_, gpu)| gpu) } else { DRIVER.clone() }).collect()
});

thread_local! {
    static TURN: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// The adapter whose turn it is in [`on_every_adapter`].
pub static GPU: CurrentAdapter = CurrentAdapter;

pub struct CurrentAdapter;

impl Deref for CurrentAdapter {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &ADAPTERS[TURN.get()]
    }
}

/// Runs `test` once for each adapter, which it finds as [`GPU`].
pub fn on_every_adapter(test: impl Fn()) {
    for turn in 0..ADAPTERS.len() {
        TURN.set(turn);
        println!("on {}", GPU.adapter());
        test();
    }
}

/// Values within ±`scale` that an `f32` holds exactly.
pub fn random(seed: u64, [parts, rows, columns]: [usize; 3], scale: f64) -> Parts {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..parts)
        .map(|_| DMatrix::from_fn(rows, columns, |_, _| f64::from(((2.0 * rng.f64() - 1.0) * scale) as f32)))
        .collect()
}

/// Overwrites a matrix on the device.
pub fn write(matrix: &Matrix, parts: &[DMatrix<f64>]) {
    let row = |row| parts.iter().flat_map(move |part| (0..part.ncols()).map(move |column| part[(row, column)] as f32));
    matrix.write(&(0..parts[0].nrows()).flat_map(row).collect::<Vec<_>>()).unwrap();
}

pub fn zeros([parts, rows, columns]: [usize; 3]) -> Matrix {
    Matrix::in_parts(&GPU, parts, rows, columns).unwrap()
}

pub fn upload(parts: &[DMatrix<f64>]) -> Matrix {
    let matrix = zeros([parts.len(), parts[0].nrows(), parts[0].ncols()]);
    write(&matrix, parts);
    matrix
}

pub fn download(matrix: &Matrix) -> Parts {
    let values = matrix.read().unwrap();
    let parts = matrix.parts();
    let columns = matrix.columns();
    let part =
        |part| DMatrix::from_fn(matrix.rows(), columns, |i, j| f64::from(values[(i * parts + part) * columns + j]));
    (0..parts).map(part).collect()
}

/// Runs once what `record` records, and returns what it gave.
pub fn run<T>(record: impl FnOnce(&mut Recording) -> GpuResult<T>) -> T {
    let mut recording = Recording::new(&GPU);
    let result = record(&mut recording).unwrap();
    recording.run().unwrap();
    result
}

/// What a [`Guarded`] matrix holds before a kernel writes it.
pub const SENTINEL: f64 = 7.0;

/// An output with a row of sentinels before and after it.
pub struct Guarded {
    whole: Matrix,
    pub inner: Matrix,
}

impl Guarded {
    pub fn new([parts, rows, columns]: [usize; 3]) -> Self {
        let whole = upload(&vec![DMatrix::from_element(rows + 2, columns, SENTINEL); parts]);
        Self { inner: whole.row_range(1, rows).unwrap(), whole }
    }

    /// The output, once the sentinels are seen to be whole and the padding to be zero.
    pub fn download(&self) -> Parts {
        for part in download(&self.whole) {
            assert!(
                part.row(0).iter().chain(&part.row(part.nrows() - 1)).all(|&value| value == SENTINEL),
                "a stray write"
            );
        }
        let stored = self.whole.buffer().read().unwrap();
        let columns = self.whole.columns();
        assert!(stored.chunks(columns.next_multiple_of(4)).all(|row| row[columns..].iter().all(|&value| value == 0.0)));
        download(&self.inner)
    }
}

/// Each value is within 1e-4 of the expected one, relative to that value or to the typical one. NaN fails.
#[track_caller]
pub fn assert_close(what: &str, found: &[DMatrix<f64>], expected: &[DMatrix<f64>]) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(found.shape(), expected.shape(), "{what}");
        let typical = expected.norm() / (expected.len() as f64).sqrt();
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            let allowed = 1e-4 * expected.abs().max(typical) + 1e-7;
            assert!((found - expected).abs() <= allowed, "{what}: value {index} is {found}, not {expected}");
        }
    }
}

/// The inner product. With a fixed random `b`, it is a loss whose gradient with respect to `a` is `b`.
pub fn inner(a: &[DMatrix<f64>], b: &[DMatrix<f64>]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

/// `gradient` is that of `loss` at `at`: by central differences at the corners and at seeded places.
#[track_caller]
pub fn assert_gradient(what: &str, gradient: &Matrix, at: &Parts, loss: impl Fn(&Parts) -> f64) {
    const STEP: f64 = 1e-6;
    let gradient = download(gradient);
    let mut rng = fastrand::Rng::with_seed(1);
    let len = at[0].len();
    assert!(gradient.iter().flatten().all(|value| value.is_finite()), "{what}");
    let mut samples = vec![(0, 0), (at.len() - 1, len - 1)];
    samples.extend((0..22).map(|_| (rng.usize(..at.len()), rng.usize(..len))));
    let slope = |&(part, index): &(usize, usize)| {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = at.clone();
            moved[part][index] += step;
            loss(&moved)
        });
        (above - below) / (2.0 * STEP)
    };
    let found = DMatrix::from_iterator(samples.len(), 1, samples.iter().map(|&(part, index)| gradient[part][index]));
    assert_close(what, &[found], &[DMatrix::from_iterator(samples.len(), 1, samples.iter().map(slope))]);
}

/// The sum of the `count` equal groups of rows of a sliced result.
pub fn sum_of_slices(first: &Matrix, count: usize) -> Parts {
    let stored = first.buffer().read().unwrap();
    let [parts, rows, columns] = [first.parts(), first.rows(), first.columns()];
    let padded = columns.next_multiple_of(4);
    let value =
        |part, i, j| (0..count).map(|slice| f64::from(stored[((slice * rows + i) * parts + part) * padded + j])).sum();
    (0..parts).map(|part| DMatrix::from_fn(rows, columns, |i, j| value(part, i, j))).collect()
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// A property test of this many cases, which are the same in every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// A device with default limits and no optional feature, as an embedder may bring.
pub fn plain_device() -> Option<(wgpu::Device, Gpu)> {
    // The shared device first: some drivers cannot be loaded from two threads at once.
    DRIVER.as_ref()?;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    Some((device.clone(), Gpu::from_device(device, queue)))
}
