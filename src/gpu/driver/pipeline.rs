//! Compiling a kernel's WGSL, and binding its arguments.

use std::sync::{Arc, PoisonError};

use wgpu::BufferUsages as Usage;

use super::Device;
use crate::gpu::{Dispatch, GpuError, GpuResult, Shader, ShaderSource, Wgsl};

/// A dispatch may have 65,535 workgroups in x, so longer ones are folded into y. `lib/view.wgsl` unfolds them.
const FOLD: usize = 32_768;

/// What tells one compiled kernel from another.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    name: &'static str,
    shape: &'static str,
    overrides: Vec<(&'static str, u32)>,
}

pub(super) struct Pipeline {
    raw: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    wgsl: &'static Wgsl,
}

/// A dispatch that is ready to be encoded.
pub(super) struct Bound {
    pub name: &'static str,
    pipeline: Arc<Pipeline>,
    group: wgpu::BindGroup,
    workgroups: [u32; 3],
}

impl Bound {
    pub fn encode(&self, pass: &mut wgpu::ComputePass) {
        let [x, y, z] = self.workgroups;
        pass.set_pipeline(&self.pipeline.raw);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(x, y, z);
    }
}

impl Device {
    pub(super) fn bind(&self, dispatch: &Dispatch) -> GpuResult<Bound> {
        let name = dispatch.shader.name;
        let pipeline = self.pipeline(dispatch)?;
        let params =
            self.allocate(4 * dispatch.params.len().next_multiple_of(4) as u64, Usage::UNIFORM | Usage::COPY_DST)?;
        self.write(&params, 0, &dispatch.params)?;
        let mut entries = vec![wgpu::BindGroupEntry { binding: 0, resource: params.as_entire_binding() }];
        for (binding, buffer) in (1..).zip(&dispatch.buffers) {
            entries.push(wgpu::BindGroupEntry { binding, resource: buffer.on_driver()?.as_entire_binding() });
        }
        let descriptor = wgpu::BindGroupDescriptor { label: Some(name), layout: &pipeline.layout, entries: &entries };
        let group = self.checked("binding buffers", |device| device.create_bind_group(&descriptor))?;
        let count = dispatch.grid.of_size(pipeline.wgsl.workgroup_size);
        let workgroups = [count.min(FOLD), count.div_ceil(FOLD), dispatch.grid.parts].map(|count| count as u32);
        Ok(Bound { name, pipeline, group, workgroups })
    }

    fn pipeline(&self, dispatch: &Dispatch) -> GpuResult<Arc<Pipeline>> {
        let &Shader { name, shape, ref wgsl, .. } = dispatch.shader;
        let wgsl = wgsl.as_ref().ok_or_else(|| GpuError::arguments(name, "this shape is for the `cpu` adapter"))?;
        let key = Key { name, shape, overrides: dispatch.overrides.clone() };
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let pipeline = Arc::new(self.checked(&format!("compiling {name}"), |device| compile(device, dispatch, wgsl))?);
        pipelines.insert(key, pipeline.clone());
        Ok(pipeline)
    }

    pub fn compiled_shaders(&self) -> Vec<ShaderSource> {
        let pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        let describe = |(key, pipeline): (&Key, &Arc<Pipeline>)| ShaderSource {
            name: key.name,
            shape: key.shape,
            overrides: key.overrides.clone(),
            text: pipeline.wgsl.pieces.concat(),
        };
        pipelines.iter().map(describe).collect()
    }
}

fn compile(device: &wgpu::Device, dispatch: &Dispatch, wgsl: &'static Wgsl) -> Pipeline {
    let label = Some(dispatch.shader.name);
    let buffers =
        dispatch.shader.written.iter().map(|&written| wgpu::BufferBindingType::Storage { read_only: !written });
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> =
        (0..).zip(std::iter::once(wgpu::BufferBindingType::Uniform).chain(buffers)).map(entry).collect();
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let layouts = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };

    let source = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(wgsl.pieces.concat().into()) };
    // A guard on every loop would keep a driver from unrolling, and so its tiles out of registers.
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: only this crate can dispatch a shader, and every loop in its shaders counts up to a finite bound.
    let module = unsafe { device.create_shader_module_trusted(source, checks) };
    let constants: Vec<_> = dispatch.overrides.iter().map(|&(name, value)| (name, f64::from(value))).collect();
    let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layouts)),
        module: &module,
        entry_point: Some("main"),
        // Every kernel writes its workgroup memory before it reads it.
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &constants,
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    Pipeline { raw, layout, wgsl }
}
