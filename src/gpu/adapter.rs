//! Finding adapters and choosing one.

use std::fmt;
use std::sync::OnceLock;

use super::{GpuError, GpuResult};

/// The family of kernel shapes that suits an adapter. Every shape gives right results on every adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuning {
    /// Many small invocations that share workgroup memory.
    Hardware,
    /// Few large invocations and no barriers: on a CPU, loads are dear and arithmetic is nearly free.
    Software,
}

/// A description of an adapter.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// The device's name.
    pub name: String,
    /// `discrete GPU`, `integrated GPU`, `virtual GPU`, `GPU` or `software`.
    pub kind: &'static str,
    /// Vulkan, Metal or Direct3D 12.
    pub backend: String,
    /// The driver and its version.
    pub driver: String,
    /// The kernel shapes that suit it.
    pub tuning: Tuning,
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} [{}, {}, {}]", self.name, self.kind, self.backend, self.driver)
    }
}

impl From<wgpu::AdapterInfo> for Adapter {
    fn from(info: wgpu::AdapterInfo) -> Self {
        Self {
            kind: preference(info.device_type).1,
            backend: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            tuning: if info.device_type == wgpu::DeviceType::Cpu { Tuning::Software } else { Tuning::Hardware },
            name: info.name,
        }
    }
}

fn preference(kind: wgpu::DeviceType) -> (u8, &'static str) {
    match kind {
        wgpu::DeviceType::DiscreteGpu => (0, "discrete GPU"),
        wgpu::DeviceType::IntegratedGpu => (1, "integrated GPU"),
        wgpu::DeviceType::VirtualGpu => (2, "virtual GPU"),
        wgpu::DeviceType::Other => (3, "GPU"),
        wgpu::DeviceType::Cpu => (4, "software"),
    }
}

fn ranked() -> Vec<wgpu::Adapter> {
    // Some drivers crash when several threads load them at once, so the process has one instance.
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    let instance = INSTANCE.get_or_init(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        wgpu::Instance::new(descriptor.with_env())
    });
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    found.sort_by_key(|adapter| preference(adapter.get_info().device_type));
    found
}

/// The machine's adapters, hardware before software. The first is the default.
pub fn adapters() -> GpuResult<Vec<Adapter>> {
    let found: Vec<Adapter> = ranked().iter().map(|adapter| adapter.get_info().into()).collect();
    if found.is_empty() { Err(GpuError::NoAdapter) } else { Ok(found) }
}

/// The adapter with the number (from 1) or the part of a description in `wanted`; the best one if that is empty.
pub(super) fn choose(wanted: &str) -> GpuResult<wgpu::Adapter> {
    let mut found = ranked();
    if found.is_empty() {
        return Err(GpuError::NoAdapter);
    }
    let described: Vec<String> = found.iter().map(|adapter| Adapter::from(adapter.get_info()).to_string()).collect();
    let index = match wanted.parse::<usize>() {
        // A larger number is part of a name, such as 4070.
        Ok(number @ 0..100) => number.checked_sub(1).filter(|&index| index < found.len()),
        _ => described.iter().position(|text| text.to_lowercase().contains(&wanted.to_lowercase())),
    };
    index
        .map(|index| found.swap_remove(index))
        .ok_or_else(|| GpuError::UnknownAdapter { wanted: wanted.to_owned(), present: described.join("; ") })
}
