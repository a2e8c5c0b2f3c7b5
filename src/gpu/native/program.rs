//! A recording as stages of tasks, and their way onto the threads.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::memory::{CheckedProduct, Lease};
use super::{Device, Memory, Work};
use crate::gpu::recording::{Step, TASKS_PER_THREAD};
use crate::gpu::{Buffer, Dispatch, Gpu, GpuError, GpuResult, Recording};

/// A dispatch whose buffers hold fewer values than this is over before another thread could join in.
const SMALL: usize = 1 << 14;

/// A dispatch with its translated kernel and its memory.
struct Bound {
    run: fn(&Work),
    dispatch: Dispatch,
    buffers: Vec<Arc<Memory>>,
}

/// What one thread does at a time.
enum Operation {
    Workgroups(Arc<Bound>, Range<usize>),
    Product(Box<CheckedProduct>),
}

/// Tasks that may run side by side. A task is operations in order.
struct NativeStep {
    name: &'static str,
    tasks: Vec<Vec<Operation>>,
}

/// All of a program that a run needs.
struct Plan {
    device: Arc<Device>,
    cleared: Vec<Arc<Memory>>,
    stages: Vec<NativeStep>,
    outputs: Vec<Arc<Memory>>,
    /// Every buffer that it touches.
    buffers: Arc<[Arc<Memory>]>,
}

/// A run on the pool.
struct Running {
    is_done: Arc<AtomicBool>,
    outcome: std::sync::Mutex<Receiver<(Vec<f32>, GpuResult<()>)>>,
}

pub struct Program {
    gpu: Gpu,
    plan: Arc<Plan>,
    uses_threads: bool,
    results: Vec<f32>,
    /// What a run on the pool fills, so that `results` can be read meanwhile.
    spare: Vec<f32>,
    running: Option<Running>,
}

/// Turns steps into operations, and notes their buffers.
#[derive(Default)]
struct Planner {
    buffers: Vec<Arc<Memory>>,
}

impl Planner {
    fn memories<'a>(&mut self, buffers: impl IntoIterator<Item = &'a Buffer>) -> GpuResult<Vec<Arc<Memory>>> {
        let memories = buffers.into_iter().map(|buffer| buffer.in_memory().cloned()).collect::<GpuResult<Vec<_>>>()?;
        self.buffers.extend(memories.iter().cloned());
        Ok(memories)
    }

    fn stage(&mut self, step: Step, threads: usize) -> GpuResult<NativeStep> {
        match step {
            Step::Dispatch(dispatch) => {
                let name = dispatch.shader.name;
                let run = dispatch.shader.native.ok_or_else(|| GpuError::arguments(name, "this shape is for GPUs"))?;
                let workgroups = dispatch.grid.of_size(1) * dispatch.grid.parts;
                let is_small = dispatch.buffers.iter().map(Buffer::len).sum::<usize>() < SMALL;
                let count = if is_small || threads == 1 { 1 } else { workgroups.clamp(1, TASKS_PER_THREAD * threads) };
                let bound = Arc::new(Bound { run, buffers: self.memories(&dispatch.buffers)?, dispatch });
                let share = |task: usize| task * workgroups / count..(task + 1) * workgroups / count;
                let tasks = (0..count).map(|task| vec![Operation::Workgroups(bound.clone(), share(task))]);
                Ok(NativeStep { name, tasks: tasks.collect() })
            }
            Step::Product(product) => {
                self.memories([&product.a.buffer, &product.b.buffer, &product.c.buffer])?;
                let operation = Operation::Product(Box::new(CheckedProduct::new(product)?));
                Ok(NativeStep { name: "matmul", tasks: vec![vec![operation]] })
            }
            Step::Tasks { name, tasks } => Ok(NativeStep {
                name,
                tasks: tasks.into_iter().map(|steps| self.task(steps)).collect::<GpuResult<_>>()?,
            }),
        }
    }

    fn task(&mut self, steps: Vec<Step>) -> GpuResult<Vec<Operation>> {
        let mut operations = Vec::new();
        for step in steps {
            operations.extend(self.stage(step, 1)?.tasks.into_iter().flatten());
        }
        Ok(operations)
    }
}

impl Plan {
    /// Runs every stage, on the current pool if `shared`, and tells `done` of each.
    fn run(
        &self,
        mut lease: Lease,
        shared: bool,
        results: &mut [f32],
        mut done: impl FnMut(&NativeStep),
    ) -> GpuResult<()> {
        for buffer in &self.cleared {
            lease.values(buffer).fill(0.0);
        }
        for stage in &self.stages {
            let run_task =
                |task: &Vec<Operation>| task.iter().try_for_each(|operation| self.perform(&lease, operation));
            if shared && stage.tasks.len() > 1 {
                stage.tasks.par_iter().try_for_each(run_task)?;
            } else {
                stage.tasks.iter().try_for_each(run_task)?;
            }
            done(stage);
        }
        let mut first = 0;
        for output in &self.outputs {
            let values = lease.values(output);
            results[first..][..values.len()].copy_from_slice(values);
            first += values.len();
        }
        Ok(())
    }

    fn perform(&self, lease: &Lease, operation: &Operation) -> GpuResult<()> {
        match operation {
            Operation::Product(product) => lease.multiply(product),
            Operation::Workgroups(bound, workgroups) => {
                let Bound { run, dispatch, buffers } = bound.as_ref();
                let workgroups = workgroups.clone();
                let work =
                    Work { level: self.device.level, dispatch, buffers, lease, workgroups, strays: Default::default() };
                run(&work);
                if work.strays.write.get() || (self.device.index_checks && work.strays.read.get()) {
                    return Err(GpuError::arguments(dispatch.shader.name, "it reached outside a buffer or an array"));
                }
            }
        }
        Ok(())
    }
}

impl Program {
    pub fn new(device: &Arc<Device>, recording: Recording, outputs: &[&Buffer]) -> GpuResult<Self> {
        let Recording { gpu, cleared, steps, on_calling_thread } = recording;
        let threads = if on_calling_thread { 1 } else { gpu.threads() };
        let mut planner = Planner::default();
        let stages = steps.into_iter().map(|step| planner.stage(step, threads)).collect::<GpuResult<Vec<_>>>()?;
        let uses_threads = threads > 1 && stages.iter().any(|stage| stage.tasks.len() > 1);
        let results = vec![0.0; outputs.iter().map(|output| output.len()).sum()];
        let cleared = planner.memories(&cleared)?;
        let outputs = planner.memories(outputs.iter().copied())?;
        planner.buffers.sort_by_key(Arc::as_ptr);
        planner.buffers.dedup_by_key(|buffer| Arc::as_ptr(buffer));
        let plan = Plan { device: device.clone(), cleared, stages, outputs, buffers: planner.buffers.into() };
        Ok(Self { gpu, plan: Arc::new(plan), uses_threads, results, spare: Vec::new(), running: None })
    }

    pub fn results(&self) -> &[f32] {
        &self.results
    }

    pub fn run(&mut self) -> GpuResult<()> {
        self.run_telling(|_| ())
    }

    fn run_telling(&mut self, done: impl FnMut(&NativeStep) + Send) -> GpuResult<()> {
        self.finish()?;
        let lease = Lease::take(&self.plan.buffers);
        match self.uses_threads.then(|| self.gpu.workers().pool()).flatten() {
            Some(pool) => pool.install(|| self.plan.run(lease, true, &mut self.results, done)),
            None => self.plan.run(lease, false, &mut self.results, done),
        }
    }

    pub fn profile(&mut self) -> GpuResult<Vec<(&'static str, Duration)>> {
        let mut times = Vec::new();
        let mut began = Instant::now();
        self.run_telling(|stage| times.push((stage.name, std::mem::replace(&mut began, Instant::now()).elapsed())))?;
        Ok(times)
    }

    pub fn start(&mut self) -> GpuResult<()> {
        self.finish()?;
        let gpu = self.gpu.clone();
        let Some(pool) = gpu.workers().pool() else { return self.run() };
        // The lease is taken here, so that what the caller does next with these buffers comes after the run.
        let lease = Lease::take_along(&self.plan.buffers);
        let plan = self.plan.clone();
        let shared = self.uses_threads;
        let mut results = std::mem::take(&mut self.spare);
        results.resize(self.results.len(), 0.0);
        let (sender, receiver) = sync_channel(1);
        let is_done = Arc::new(AtomicBool::new(false));
        self.running = Some(Running { is_done: is_done.clone(), outcome: receiver.into() });
        pool.spawn(move || {
            let outcome = plan.run(lease, shared, &mut results, |_| ());
            // Nobody listens if the program was dropped meanwhile.
            sender.send((results, outcome)).ok();
            is_done.store(true, Ordering::Release);
        });
        Ok(())
    }

    pub fn is_ready(&self) -> bool {
        self.running.as_ref().is_none_or(|running| running.is_done.load(Ordering::Acquire))
    }

    pub fn finish(&mut self) -> GpuResult<()> {
        let Some(running) = self.running.take() else { return Ok(()) };
        let received = running.outcome.into_inner().ok().and_then(|receiver| receiver.recv().ok());
        let (results, outcome) = received.ok_or_else(|| GpuError::Lost("a thread has stopped".to_owned()))?;
        self.spare = std::mem::replace(&mut self.results, results);
        outcome
    }
}
