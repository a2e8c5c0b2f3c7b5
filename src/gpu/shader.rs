//! Compiling WGSL, and matching its buffers and parameters to the host's by name.

use std::sync::{Arc, PoisonError};

use wgpu::naga;

use super::{Gpu, GpuError, GpuResult, wide_loads};

/// A WGSL kernel with the entry point `main` and a uniform `params` in group 0.
pub struct Shader {
    /// The name in errors and profiles.
    pub name: &'static str,
    /// The files that it includes, then its own.
    pub sources: &'static [&'static str],
}

/// The host's side of a shader's `Params` struct.
pub trait Params: bytemuck::Pod {
    /// Each field's name and byte offset, which must be the shader's.
    const FIELDS: &'static [(&'static str, usize)];
}

/// Declares a struct that implements [`Params`].
macro_rules! params {
    ($(#[$doc:meta])* $visible:vis struct $name:ident { $($field:ident: $kind:ty),* $(,)? }) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        $visible struct $name { $($visible $field: $kind),* }

        impl $crate::gpu::Params for $name {
            const FIELDS: &'static [(&'static str, usize)] =
                &[$((stringify!($field), std::mem::offset_of!($name, $field))),*];
        }
    };
}
pub(crate) use params;

/// A shader's name, its constants, the lengths of its sources, which tell two choices of includes apart, and whether
/// its loads are widened.
pub(super) type KernelKey = (&'static str, Vec<(&'static str, u32)>, Vec<usize>, bool);

/// A shader compiled with one choice of constants.
pub(super) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub bindings: Vec<Binding>,
    pub text: String,
}

pub(super) struct Binding {
    pub name: String,
    pub index: u32,
    pub kind: wgpu::BufferBindingType,
}

impl Shader {
    /// The whole WGSL text, with each of `constants` declared as a `u32`.
    pub fn text(&self, constants: &[(&str, u32)]) -> String {
        let declared = constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n"));
        declared.chain(self.sources.iter().map(|&source| source.to_owned())).collect()
    }

    pub(super) fn compile<P: Params>(&self, gpu: &Gpu, constants: &[(&'static str, u32)]) -> GpuResult<Arc<Kernel>> {
        let mut kernels = gpu.shared.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let (lengths, wide) = (self.sources.iter().map(|source| source.len()).collect(), gpu.widens_loads());
        let key = (self.name, constants.to_vec(), lengths, wide);
        if let Some(kernel) = kernels.get(&key) {
            return Ok(kernel.clone());
        }
        let (text, doing) = (self.text(constants), format!("compiling {}", self.name));
        let module =
            naga::front::wgsl::parse_str(&text).map_err(|e| GpuError::failed(&doing, e.emit_to_string(&text)))?;
        if parameter_fields(&module) != P::FIELDS {
            return Err(GpuError::failed(&doing, "its Params differ from the host's"));
        }
        let kernel = Arc::new(gpu.checked(&doing, |device| self.build(device, &text, wide, bindings(&module)))?);
        kernels.insert(key, kernel.clone());
        Ok(kernel)
    }

    fn build(&self, device: &wgpu::Device, text: &str, wide: bool, bindings: Vec<Binding>) -> Kernel {
        let label = Some(self.name);
        let entry = |binding: &Binding| wgpu::BindGroupLayoutEntry {
            binding: binding.index,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty: binding.kind, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let entries: Vec<_> = bindings.iter().map(entry).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layouts = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
        let code = if wide { wide_loads::widen(text).into() } else { text.into() };
        let source = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(code) };
        // Loop guards and clamped indices keep a driver from unrolling, and so its tiles out of registers.
        let info = device.adapter_info();
        let lavapipe = info.device_type == wgpu::DeviceType::Cpu && info.backend == wgpu::Backend::Vulkan;
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            bounds_checks: !lavapipe,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: only this crate can dispatch a shader. Every loop in its shaders counts up to a finite bound, and
        // every index into a private or workgroup array is within it. Buffers are read past their ends, which
        // wgpu's robust buffer access makes safe on Vulkan, and the bounds checks elsewhere.
        let module = unsafe { device.create_shader_module_trusted(source, checks) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some("main"),
            // Every kernel writes its workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Kernel { pipeline, layout, bindings, text: text.to_owned() }
    }
}

fn bindings(module: &naga::Module) -> Vec<Binding> {
    let describe = |variable: &naga::GlobalVariable| {
        let kind = match variable.space {
            naga::AddressSpace::Storage { access } => {
                wgpu::BufferBindingType::Storage { read_only: !access.contains(naga::StorageAccess::STORE) }
            }
            _ => wgpu::BufferBindingType::Uniform,
        };
        Some(Binding { name: variable.name.clone()?, index: variable.binding.as_ref()?.binding, kind })
    };
    module.global_variables.iter().filter_map(|(_, variable)| describe(variable)).collect()
}

fn parameter_fields(module: &naga::Module) -> Vec<(&str, usize)> {
    let params = module.types.iter().find(|(_, kind)| kind.name.as_deref() == Some("Params"));
    let Some(naga::TypeInner::Struct { members, .. }) = params.map(|(_, kind)| &kind.inner) else { return Vec::new() };
    members.iter().map(|member| (member.name.as_deref().unwrap_or_default(), member.offset as usize)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILL: Shader = Shader {
        name: "fill",
        sources: &["struct Params { index: u32, value: f32 }
            @group(0) @binding(0) var<uniform> params: Params;
            @group(0) @binding(1) var<storage, read_write> values: array<f32>;
            @compute @workgroup_size(1) fn main() { values[params.index] = params.value; }"],
    };
    params! { struct Same { index: u32, value: f32 } }
    params! { struct Swapped { value: f32, index: u32 } }

    #[test]
    fn parameters_must_have_the_shaders_layout() {
        let gpu = Gpu::new().unwrap();
        let refused = FILL.compile::<Swapped>(&gpu, &[]).err().unwrap();
        assert!(refused.to_string().contains("Params differ"), "{refused}");
        assert_eq!(FILL.compile::<Same>(&gpu, &[]).unwrap().bindings.len(), 2);
    }
}
