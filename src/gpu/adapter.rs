//! Finding adapters and choosing one.

use std::fmt;
use std::sync::OnceLock;

use super::{GpuError, GpuResult, native};

/// The name of the `cpu` adapter.
const NATIVE: &str = "cpu";
/// The kind of an adapter that is not a GPU.
const SOFTWARE: &str = "software";

/// A description of an adapter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The device's name, or `cpu` for the `cpu` adapter.
    pub name: String,
    /// `discrete GPU`, `integrated GPU`, `virtual GPU`, `GPU` or `software`.
    pub kind: &'static str,
    /// `vulkan`, `metal`, `dx12` or `native`.
    pub backend: String,
    /// The driver and its version, or the instructions that the `cpu` adapter uses.
    pub driver: String,
}

impl Adapter {
    /// Whether its buffers take none of the host's memory.
    pub(crate) fn has_own_memory(&self) -> bool {
        self.kind == "discrete GPU"
    }

    pub(super) fn native(device: &native::Device) -> Self {
        Self {
            name: NATIVE.to_owned(),
            kind: SOFTWARE,
            backend: "native".to_owned(),
            driver: device.instructions().into(),
        }
    }

    /// Whether it is the `cpu` adapter, which needs no driver.
    pub fn is_native(&self) -> bool {
        self.name == NATIVE
    }

    /// Whether it is a real GPU: neither the `cpu` adapter nor a driver that imitates one, such as lavapipe.
    pub fn is_hardware(&self) -> bool {
        self.kind != SOFTWARE
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} [{}, {}, {}]", self.name, self.kind, self.backend, self.driver)
    }
}

impl From<wgpu::AdapterInfo> for Adapter {
    fn from(info: wgpu::AdapterInfo) -> Self {
        Self {
            kind: kind_of(info.device_type),
            backend: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            name: info.name,
        }
    }
}

fn kind_of(device_type: wgpu::DeviceType) -> &'static str {
    match device_type {
        wgpu::DeviceType::DiscreteGpu => "discrete GPU",
        wgpu::DeviceType::IntegratedGpu => "integrated GPU",
        wgpu::DeviceType::VirtualGpu => "virtual GPU",
        wgpu::DeviceType::Other => "GPU",
        wgpu::DeviceType::Cpu => SOFTWARE,
    }
}

/// The place of a type of device in the order from best to worst.
fn rank(device_type: wgpu::DeviceType) -> Option<usize> {
    use wgpu::DeviceType::*;
    [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu].iter().position(|&other| other == device_type)
}

/// An adapter that can be opened.
pub(super) enum Candidate {
    Driver(wgpu::Adapter),
    Native,
}

impl Candidate {
    fn describe(&self) -> Adapter {
        match self {
            Self::Driver(adapter) => adapter.get_info().into(),
            Self::Native => Adapter::native(&native::Device::new(&Default::default())),
        }
    }
}

/// Real GPUs, then the `cpu` adapter, then software drivers, which are much slower than that.
fn ranked() -> Vec<Candidate> {
    // Some drivers crash when several threads load them at once, so the process has one instance.
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    let instance = INSTANCE.get_or_init(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        wgpu::Instance::new(descriptor.with_env())
    });
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    found.sort_by_key(|adapter| rank(adapter.get_info().device_type));
    let mut candidates: Vec<_> = found.into_iter().map(Candidate::Driver).collect();
    let hardware = candidates.partition_point(|candidate| candidate.describe().is_hardware());
    candidates.insert(hardware, Candidate::Native);
    candidates
}

/// The machine's adapters, best first. The `cpu` adapter is always among them.
pub fn adapters() -> GpuResult<Vec<Adapter>> {
    Ok(ranked().iter().map(Candidate::describe).collect())
}

/// The adapter with the number (from 1) or the part of a description in `wanted`; the best one if that is empty.
pub(super) fn choose(wanted: &str) -> GpuResult<Candidate> {
    // Asked for by name, the `cpu` adapter loads no driver, not even a broken one.
    if wanted.eq_ignore_ascii_case(NATIVE) {
        return Ok(Candidate::Native);
    }
    let mut found = ranked();
    let described: Vec<String> = found.iter().map(|candidate| candidate.describe().to_string()).collect();
    let index = match wanted.parse::<usize>() {
        // A larger number is part of a name, such as 4070.
        Ok(number @ 0..100) => number.checked_sub(1).filter(|&index| index < found.len()),
        _ => described.iter().position(|text| text.to_lowercase().contains(&wanted.to_lowercase())),
    };
    index
        .map(|index| found.swap_remove(index))
        .ok_or_else(|| GpuError::UnknownAdapter { wanted: wanted.to_owned(), present: described.join("; ") })
}
