//! An open adapter.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::adapter::{self, Candidate};
use super::{Adapter, GpuResult, ShaderSource, Workers, driver, native};

/// How to open a device.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// An adapter's number in [`adapters`](super::adapters), from 1, or part of its description. `cpu` is the native
    /// adapter. Empty means the best one.
    pub adapter: String,
    /// The threads for the `cpu` adapter and for the host's share of a batch. They change no result. Without a number,
    /// the environment variable `FORESHOCK_THREADS` gives one, or else there is a thread for each core.
    pub threads: Option<usize>,
    /// For tests of the `cpu` adapter: a read outside a buffer or an array is an error, instead of giving zeros.
    #[doc(hidden)]
    pub index_checks: bool,
    /// For tests of the `cpu` adapter: its kernels use only the instructions that every processor of this kind has.
    #[doc(hidden)]
    pub baseline_instructions: bool,
}

impl Options {
    /// The defaults, with the adapter that the environment variable `FORESHOCK_ADAPTER` names.
    pub fn from_environment() -> Self {
        Self { adapter: std::env::var("FORESHOCK_ADAPTER").unwrap_or_default(), ..Self::default() }
    }
}

/// What a device and its clones have been given so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// The dispatches of kernels.
    pub dispatches: u64,
    /// The copies to and from the host.
    pub copies: u64,
    /// The submissions to the device's queue.
    pub submissions: u64,
}

impl std::ops::Sub for Traffic {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            dispatches: self.dispatches - earlier.dispatches,
            copies: self.copies - earlier.copies,
            submissions: self.submissions - earlier.submissions,
        }
    }
}

/// A device, GPU or native, and its compiled kernels. Clones share both, so open one and clone it for each thread.
#[derive(Clone)]
pub struct Gpu {
    shared: Arc<Shared>,
}

/// The tiles that were measured to be fastest, by their indices among all tiles.
#[derive(Clone, Copy)]
pub(crate) struct TileChoice {
    /// For small products.
    pub small: usize,
    /// For large ones.
    pub large: usize,
}

pub(super) enum Backend {
    Driver(Arc<driver::Device>),
    Native(Arc<native::Device>),
}

struct Shared {
    adapter: Adapter,
    backend: Backend,
    workers: Workers,
    dispatches: AtomicU64,
    copies: AtomicU64,
    submissions: AtomicU64,
    tiles: Mutex<Option<TileChoice>>,
}

impl Gpu {
    /// Opens the best adapter, or the one that the environment variable `FORESHOCK_ADAPTER` names. Without a hardware
    /// GPU that is the `cpu` adapter, which needs no driver.
    pub fn new() -> GpuResult<Self> {
        Self::open(&Options::from_environment())
    }

    /// Opens an adapter by its number in [`adapters`](super::adapters), from 1, or by part of its description.
    pub fn with_adapter(wanted: &str) -> GpuResult<Self> {
        Self::open(&Options { adapter: wanted.to_owned(), ..Options::default() })
    }

    /// Opens a device as `options` say.
    pub fn open(options: &Options) -> GpuResult<Self> {
        let workers = Workers::new(options.threads)?;
        let backend = match adapter::choose(&options.adapter)? {
            Candidate::Driver(adapter) => Backend::Driver(Arc::new(driver::Device::open(&adapter)?)),
            Candidate::Native => Backend::Native(Arc::new(native::Device::new(options))),
        };
        Ok(Self::of(backend, workers))
    }

    /// Works on the caller's device, which needs wgpu's default limits and no feature. Its callbacks are left alone.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let workers = Workers::new(None).unwrap_or_else(|_| Workers::single());
        Self::of(Backend::Driver(Arc::new(driver::Device::new(device, queue))), workers)
    }

    fn of(backend: Backend, workers: Workers) -> Self {
        let adapter = match &backend {
            Backend::Driver(device) => device.adapter(),
            Backend::Native(device) => Adapter::native(device),
        };
        let shared = Shared {
            adapter,
            backend,
            workers,
            dispatches: AtomicU64::new(0),
            copies: AtomicU64::new(0),
            submissions: AtomicU64::new(0),
            tiles: Mutex::default(),
        };
        Self { shared: Arc::new(shared) }
    }

    /// The adapter in use.
    pub fn adapter(&self) -> &Adapter {
        &self.shared.adapter
    }

    /// Whether it is the `cpu` adapter.
    pub fn is_native(&self) -> bool {
        matches!(self.shared.backend, Backend::Native(_))
    }

    /// The threads that it may use.
    pub fn threads(&self) -> usize {
        self.shared.workers.threads()
    }

    pub(crate) fn workers(&self) -> &Workers {
        &self.shared.workers
    }

    pub(super) fn backend(&self) -> &Backend {
        &self.shared.backend
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// Sets the tiles of products, for what is recorded from now on.
    pub(crate) fn prefer_tiles(&self, tiles: TileChoice) {
        *self.shared.tiles.lock().unwrap_or_else(PoisonError::into_inner) = Some(tiles);
    }

    pub(crate) fn preferred_tiles(&self) -> Option<TileChoice> {
        *self.shared.tiles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn count(&self, traffic: Traffic) {
        self.shared.dispatches.fetch_add(traffic.dispatches, Ordering::Relaxed);
        self.shared.copies.fetch_add(traffic.copies, Ordering::Relaxed);
        self.shared.submissions.fetch_add(traffic.submissions, Ordering::Relaxed);
    }

    /// The bytes of all buffers on the device. Metal does not tell.
    pub fn memory(&self) -> Option<u64> {
        match self.backend() {
            Backend::Driver(device) => device.memory(),
            Backend::Native(device) => Some(device.memory()),
        }
    }

    /// The most bytes in one buffer.
    pub fn largest_buffer(&self) -> u64 {
        match self.backend() {
            Backend::Driver(device) => device.largest_buffer(),
            Backend::Native(_) => native::LARGEST_BUFFER,
        }
    }

    /// Waits for the device and copies `len` values out of a caller's buffer, from `offset` bytes on.
    pub(crate) fn read_foreign(&self, buffer: &wgpu::Buffer, offset: u64, len: usize) -> GpuResult<Vec<f32>> {
        match self.backend() {
            Backend::Driver(device) => device.read_foreign(buffer, offset, len),
            Backend::Native(_) => Err(super::GpuError::OtherDevice),
        }
    }
}

/// For tests and benchmarks.
#[doc(hidden)]
impl Gpu {
    /// What this device and its clones have been given so far.
    pub fn traffic(&self) -> Traffic {
        Traffic {
            dispatches: self.dispatches(),
            copies: self.shared.copies.load(Ordering::Relaxed),
            submissions: self.shared.submissions.load(Ordering::Relaxed),
        }
    }

    /// The dispatches that this device and its clones have submitted.
    pub fn dispatches(&self) -> u64 {
        self.shared.dispatches.load(Ordering::Relaxed)
    }

    /// Every kernel that the driver has compiled so far. The `cpu` adapter compiles none.
    pub fn compiled_shaders(&self) -> Vec<ShaderSource> {
        match self.backend() {
            Backend::Driver(device) => device.compiled_shaders(),
            Backend::Native(_) => Vec::new(),
        }
    }
}
