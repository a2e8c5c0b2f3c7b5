//! Lists of dispatches, recorded once and replayed.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wgpu::BufferUsages as Usage;

use super::shader::{Binding, Kernel};
use super::{Buffer, Gpu, GpuError, GpuResult, Params, Shader};

/// Each run ends by copying out one of this many markers, in turn, which shows that it ran to its end.
const MARKERS: usize = 64;

struct Dispatch {
    name: &'static str,
    kernel: Arc<Kernel>,
    bound: wgpu::BindGroup,
    workgroups: [u32; 3],
}

/// A list of dispatches under construction. The functions in [`kernels`](crate::kernels) add to it.
pub struct Recording {
    gpu: Gpu,
    cleared: Vec<Buffer>,
    dispatches: Vec<Dispatch>,
}

impl Recording {
    /// An empty list.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), cleared: Vec::new(), dispatches: Vec::new() }
    }

    /// The device that will run it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Zeroes `buffer` at the start of each run, before any dispatch.
    pub fn clear(&mut self, buffer: &Buffer) {
        self.cleared.push(buffer.clone());
    }

    /// Adds `later`'s dispatches after these.
    pub fn append(&mut self, mut later: Recording) {
        self.cleared.append(&mut later.cleared);
        self.dispatches.append(&mut later.dispatches);
    }

    /// Adds a dispatch. `buffers` go by their names in the shader; one that `constants` leave unused may be left out.
    pub(crate) fn dispatch<P: Params>(
        &mut self,
        shader: &Shader,
        constants: &[(&'static str, u32)],
        params: &P,
        buffers: &[(&str, &Buffer)],
        workgroups: [u32; 3],
    ) -> GpuResult<()> {
        let kernel = shader.compile::<P>(&self.gpu, constants)?;
        if let Some((name, _)) = buffers.iter().find(|(name, _)| kernel.bindings.iter().all(|b| b.name != *name)) {
            return Err(GpuError::Arguments { kernel: shader.name, problem: format!("it has no buffer `{name}`") });
        }
        let mut contents = bytemuck::bytes_of(params).to_vec();
        contents.resize(contents.len().next_multiple_of(16), 0);
        let resolve = |binding: &Binding| match buffers.iter().find(|(name, _)| *name == binding.name) {
            Some((_, buffer)) => Ok(buffer.raw.clone()),
            None if binding.name == "params" => constant(&self.gpu, &contents, Usage::UNIFORM),
            None => self.gpu.allocate(16, Usage::STORAGE),
        };
        let resolved = kernel.bindings.iter().map(resolve).collect::<GpuResult<Vec<_>>>()?;
        let entries: Vec<_> = (kernel.bindings.iter().zip(&resolved))
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding: binding.index,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let group = wgpu::BindGroupDescriptor { label: Some(shader.name), layout: &kernel.layout, entries: &entries };
        let bound = self.gpu.checked("binding buffers", |device| device.create_bind_group(&group))?;
        self.dispatches.push(Dispatch { name: shader.name, kernel, bound, workgroups });
        Ok(())
    }

    /// Ends the list. Each run copies `outputs` back to the host.
    pub fn finish(self, outputs: &[&Buffer]) -> GpuResult<Program> {
        let bytes = outputs.iter().map(|buffer| buffer.raw.size()).sum::<u64>() + 4;
        let ends = (0..=outputs.len()).map(|count| outputs[..count].iter().map(|b| b.raw.size() as usize / 4).sum());
        let markers: Vec<f32> = (1..=MARKERS).map(|marker| marker as f32).collect();
        Ok(Program {
            staging: self.gpu.allocate(bytes, Usage::MAP_READ | Usage::COPY_DST)?,
            mapped: None,
            ends: ends.collect(),
            markers: constant(&self.gpu, bytemuck::cast_slice(&markers), Usage::COPY_SRC)?,
            outputs: outputs.iter().map(|&buffer| buffer.clone()).collect(),
            results: vec![0.0; bytes as usize / 4],
            runs: 0,
            recording: self,
        })
    }

    /// Runs the list once and waits for it.
    pub fn run(self) -> GpuResult<()> {
        self.finish(&[])?.run()
    }
}

fn constant(gpu: &Gpu, contents: &[u8], usage: Usage) -> GpuResult<wgpu::Buffer> {
    let buffer = gpu.allocate(contents.len() as u64, usage | Usage::COPY_DST)?;
    gpu.checked("writing parameters", |_| gpu.shared.queue.write_buffer(&buffer, 0, contents))?;
    Ok(buffer)
}

/// A finished [`Recording`], to run any number of times.
pub struct Program {
    recording: Recording,
    outputs: Vec<Buffer>,
    /// Where each output starts in `results`, and where the last ends.
    ends: Vec<usize>,
    staging: wgpu::Buffer,
    /// Set while a run is under way.
    mapped: Option<Mapping>,
    markers: wgpu::Buffer,
    results: Vec<f32>,
    runs: usize,
}

impl Program {
    /// Runs every dispatch in one pass and waits for the outputs.
    pub fn run(&mut self) -> GpuResult<()> {
        self.start()?;
        self.finish()
    }

    /// Starts a run and returns at once.
    pub fn start(&mut self) -> GpuResult<()> {
        self.submit(|encoder, dispatches| encode_pass(encoder, dispatches, None))
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub fn is_ready(&self) -> GpuResult<bool> {
        poll(&self.recording.gpu, wgpu::PollType::Poll)?;
        Ok(self.mapped.as_ref().is_none_or(|mapping| mapping.outcome.get().is_some()))
    }

    /// Waits for the run that was started, and takes its outputs.
    pub fn finish(&mut self) -> GpuResult<()> {
        let Some(mapping) = self.mapped.take() else { return Ok(()) };
        mapping.read(&self.recording.gpu, &self.staging, bytemuck::cast_slice_mut(&mut self.results))?;
        if self.results.last() != Some(&((self.runs % MARKERS) as f32 + 1.0)) {
            return Err(GpuError::Lost("it did not finish a program".to_owned()));
        }
        Ok(())
    }

    /// The last run's copy of the output with this index; empty if there is none.
    pub fn output(&self, index: usize) -> &[f32] {
        self.ends.get(index + 1).map_or(&[], |&end| &self.results[self.ends[index]..end])
    }

    /// Runs once and gives each dispatch's time on the device, or `None` on a device without timestamps.
    pub fn profile(&mut self) -> GpuResult<Option<Vec<(&'static str, Duration)>>> {
        let gpu = self.recording.gpu.clone();
        if !gpu.shared.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let count = 2 * self.recording.dispatches.len().max(1) as u32;
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let query_set = &gpu.checked("making timers", |device| device.create_query_set(&descriptor))?;
        let resolved = gpu.allocate(8 * u64::from(count), Usage::QUERY_RESOLVE | Usage::COPY_SRC)?;
        let staging = gpu.allocate(resolved.size(), Usage::MAP_READ | Usage::COPY_DST)?;
        self.submit(|encoder, dispatches| {
            for (dispatch, first) in dispatches.chunks(1).zip((0..).step_by(2)) {
                let timers = wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                };
                encode_pass(encoder, dispatch, Some(timers));
            }
            encoder.resolve_query_set(query_set, 0..2 * dispatches.len() as u32, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &staging, 0, None);
        })?;
        self.finish()?;
        let mut ticks = vec![0u64; count as usize];
        Mapping::of(&gpu, &staging, None)?.read(&gpu, &staging, bytemuck::cast_slice_mut(&mut ticks))?;
        let period = f64::from(gpu.shared.queue.get_timestamp_period());
        let elapsed = |pair: &[u64]| Duration::from_nanos((pair[1].saturating_sub(pair[0]) as f64 * period) as u64);
        let names = self.recording.dispatches.iter().map(|dispatch| dispatch.name);
        Ok(Some(names.zip(ticks.chunks(2).map(elapsed)).collect()))
    }

    fn submit(&mut self, encode: impl FnOnce(&mut wgpu::CommandEncoder, &[Dispatch])) -> GpuResult<()> {
        self.finish()?;
        let Recording { gpu, cleared, dispatches } = &self.recording;
        self.runs += 1;
        gpu.shared.dispatches.fetch_add(dispatches.len() as u64, std::sync::atomic::Ordering::Relaxed);
        let marker = self.runs % MARKERS;
        let submission = gpu.checked("running a program", |device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            cleared.iter().for_each(|buffer| encoder.clear_buffer(&buffer.raw, 0, None));
            encode(&mut encoder, dispatches);
            let mut offset = 0;
            for output in &self.outputs {
                encoder.copy_buffer_to_buffer(&output.raw, 0, &self.staging, offset, None);
                offset += output.raw.size();
            }
            encoder.copy_buffer_to_buffer(&self.markers, 4 * marker as u64, &self.staging, offset, 4);
            gpu.shared.queue.submit([encoder.finish()])
        })?;
        self.mapped = Some(Mapping::of(gpu, &self.staging, submission)?);
        Ok(())
    }
}

fn encode_pass(
    encoder: &mut wgpu::CommandEncoder,
    dispatches: &[Dispatch],
    timestamp_writes: Option<wgpu::ComputePassTimestampWrites>,
) {
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    for Dispatch { kernel, bound, workgroups: [x, y, z], .. } in dispatches {
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, bound, &[]);
        pass.dispatch_workgroups(*x, *y, *z);
    }
}

impl Gpu {
    /// Waits for the device and copies `len` values out of a caller's buffer, from `offset` bytes on.
    pub(crate) fn read_foreign(&self, buffer: &wgpu::Buffer, offset: u64, len: usize) -> GpuResult<Vec<f32>> {
        let staging = self.allocate(4 * len.max(1) as u64, Usage::MAP_READ | Usage::COPY_DST)?;
        let submission = self.checked("copying the caller's buffer", |device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, 4 * len as u64);
            self.shared.queue.submit([encoder.finish()])
        })?;
        let mut values = vec![0.0; len.max(1)];
        Mapping::of(self, &staging, submission)?.read(self, &staging, bytemuck::cast_slice_mut(&mut values))?;
        values.truncate(len);
        Ok(values)
    }
}

/// A request to read a staging buffer.
struct Mapping {
    outcome: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
    submission: Option<wgpu::SubmissionIndex>,
}

impl Mapping {
    fn of(gpu: &Gpu, staging: &wgpu::Buffer, submission: Option<wgpu::SubmissionIndex>) -> GpuResult<Self> {
        let outcome = Arc::new(OnceLock::new());
        let told = outcome.clone();
        gpu.checked("reading results", |_| staging.map_async(wgpu::MapMode::Read, .., move |r| drop(told.set(r))))?;
        Ok(Self { outcome, submission })
    }

    fn read(self, gpu: &Gpu, staging: &wgpu::Buffer, into: &mut [u8]) -> GpuResult<()> {
        poll(gpu, wgpu::PollType::Wait { submission_index: self.submission, timeout: None })?;
        // Another thread's poll may have taken the callback and not yet have called it.
        self.outcome.wait().clone().map_err(lost)?;
        gpu.checked("reading results", |_| {
            into.copy_from_slice(&staging.get_mapped_range(..).map_err(lost)?);
            staging.unmap();
            Ok(())
        })?
    }
}

fn poll(gpu: &Gpu, how: wgpu::PollType) -> GpuResult<()> {
    gpu.checked("waiting for results", |device| device.poll(how))?.map(drop).map_err(lost)
}

fn lost(cause: impl ToString) -> GpuError {
    GpuError::Lost(cause.to_string())
}
