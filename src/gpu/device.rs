//! A device with its queue and its buffers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::shader::{Kernel, KernelKey};
use super::{Adapter, GpuError, GpuResult, Recording, Tuning, adapter};

/// A device and its compiled kernels. Clones share both, so open one and clone it for each thread.
#[derive(Clone)]
pub struct Gpu {
    pub(super) shared: Arc<Shared>,
    tuning: Tuning,
}

pub(super) struct Shared {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub kernels: Mutex<HashMap<KernelKey, Arc<Kernel>>>,
    pub dispatches: AtomicU64,
    tiles: Mutex<Option<[usize; 2]>>,
    adapter: Adapter,
    largest_buffer: u64,
    lost: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the best adapter, or the one that the environment variable `FORESHOCK_ADAPTER` names.
    pub fn new() -> GpuResult<Self> {
        Self::with_adapter(&std::env::var("FORESHOCK_ADAPTER").unwrap_or_default())
    }

    /// Opens an adapter by its number in [`adapters`](super::adapters), from 1, or by part of its description.
    pub fn with_adapter(wanted: &str) -> GpuResult<Self> {
        // Some drivers crash when several threads create devices at once.
        static OPENING: Mutex<()> = Mutex::new(());
        let _opening = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
        let adapter = adapter::choose(wanted)?;
        let useful = wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SUBGROUP | wgpu::Features::SHADER_INT64;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("foreshock"),
            required_features: adapter.features() & useful,
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|cause| GpuError::failed("opening the device", cause))?;
        let gpu = Self::from_device(device, queue);
        let lost = gpu.shared.lost.clone();
        gpu.shared.device.set_device_lost_callback(move |reason, words| {
            lost.get_or_init(|| format!("{reason:?} {words}").trim().to_owned());
        });
        Ok(gpu)
    }

    /// Works on the caller's device, which needs wgpu's default limits and no feature. Its callbacks are left alone.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let adapter = Adapter::from(device.adapter_info());
        let (tuning, limits) = (adapter.tuning, device.limits());
        let largest_buffer = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let shared = Shared {
            device,
            queue,
            kernels: Mutex::default(),
            dispatches: AtomicU64::new(0),
            tiles: Mutex::default(),
            adapter,
            largest_buffer,
            lost: Arc::default(),
        };
        Self { shared: Arc::new(shared), tuning }
    }

    /// The adapter in use.
    pub fn adapter(&self) -> &Adapter {
        &self.shared.adapter
    }

    /// Whether kernels may pass values within a subgroup. Only lavapipe is known to gain from it.
    pub(crate) fn shuffles(&self) -> bool {
        self.is_lavapipe_with(wgpu::Features::SUBGROUP)
    }

    /// Whether kernels load 64-bit words. Those of a GPU never do, so that tests on lavapipe run them as written.
    pub(super) fn widens_loads(&self) -> bool {
        self.tuning == Tuning::Software && self.is_lavapipe_with(wgpu::Features::SHADER_INT64)
    }

    fn is_lavapipe_with(&self, feature: wgpu::Features) -> bool {
        let Adapter { tuning, backend, .. } = self.adapter();
        *tuning == Tuning::Software && backend == "vulkan" && self.shared.device.features().contains(feature)
    }

    /// The family of kernel shapes in use.
    pub fn tuning(&self) -> Tuning {
        self.tuning
    }

    /// The same device with another family of kernel shapes, to test or time it.
    pub fn tuned_for(&self, tuning: Tuning) -> Self {
        Self { shared: self.shared.clone(), tuning }
    }

    /// Sets the tiles of small and of large products, by their indices, for what is recorded from now on.
    pub(crate) fn prefer_tiles(&self, tiles: [usize; 2]) {
        *self.shared.tiles.lock().unwrap_or_else(PoisonError::into_inner) = Some(tiles);
    }

    pub(crate) fn preferred_tiles(&self) -> Option<[usize; 2]> {
        self.shared
            .tiles
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .filter(|_| self.tuning == self.adapter().tuning)
    }

    /// The dispatches that this device and its clones have submitted.
    pub fn dispatches(&self) -> u64 {
        self.shared.dispatches.load(Ordering::Relaxed)
    }

    /// The bytes of all buffers on the device, where the backend tells: on Vulkan and Direct3D.
    pub fn memory(&self) -> Option<u64> {
        self.shared.device.poll(wgpu::PollType::Poll).ok()?;
        Some(self.shared.device.generate_allocator_report()?.total_allocated_bytes)
    }

    /// The name and the whole WGSL text of every kernel that has been compiled so far.
    pub fn compiled_shaders(&self) -> Vec<(&'static str, String)> {
        let kernels = self.shared.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        kernels.iter().map(|(key, kernel)| (key.0, kernel.text.clone())).collect()
    }

    /// A buffer of `len` zeros.
    pub fn buffer(&self, len: usize) -> GpuResult<Buffer> {
        use wgpu::BufferUsages as Usage;
        let bytes = (len.max(4) as u64).saturating_mul(4);
        let raw = self.allocate(bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)?;
        Ok(Buffer { gpu: self.clone(), raw })
    }

    pub(super) fn allocate(&self, bytes: u64, usage: wgpu::BufferUsages) -> GpuResult<wgpu::Buffer> {
        if bytes > self.shared.largest_buffer {
            return Err(GpuError::TooLarge { bytes, limit: self.shared.largest_buffer });
        }
        let descriptor = wgpu::BufferDescriptor { label: None, size: bytes, usage, mapped_at_creation: false };
        self.checked("allocating a buffer", |device| device.create_buffer(&descriptor))
    }

    /// Runs `work` and returns what wgpu would otherwise panic on.
    pub(super) fn checked<T>(&self, doing: &str, work: impl FnOnce(&wgpu::Device) -> T) -> GpuResult<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let device = &self.shared.device;
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
        let result = work(device);
        let error = scopes.into_iter().rev().fold(None, |first, scope| first.or(pollster::block_on(scope.pop())));
        match (self.shared.lost.get(), error) {
            (Some(reason), _) => Err(GpuError::Lost(reason.clone())),
            (None, Some(cause)) => Err(GpuError::failed(doing, cause)),
            (None, None) => Ok(result),
        }
    }
}

/// An array of `f32` on the device. Clones share the memory.
#[derive(Clone)]
pub struct Buffer {
    gpu: Gpu,
    pub(super) raw: wgpu::Buffer,
}

impl Buffer {
    /// Overwrites the values from `offset` on, before the next program runs.
    pub fn write(&self, offset: usize, values: &[f32]) -> GpuResult<()> {
        let queue = &self.gpu.shared.queue;
        self.gpu.checked("writing a buffer", |_| {
            queue.write_buffer(&self.raw, 4 * offset as u64, bytemuck::cast_slice(values));
        })
    }

    /// Waits for the device and copies the buffer out. Work that repeats should name it as a program's output.
    pub fn read(&self) -> GpuResult<Vec<f32>> {
        let mut program = Recording::new(&self.gpu).finish(&[self])?;
        program.run()?;
        Ok(program.output(0).to_vec())
    }
}

impl PartialEq for Buffer {
    /// Whether the two are the same memory.
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}
