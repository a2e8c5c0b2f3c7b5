//! Finished recordings, to be replayed.

use std::time::Duration;

use super::device::Backend;
use super::{Buffer, Gpu, GpuResult, Recording, Traffic, driver, native};

enum Replay {
    Driver(Box<driver::Program>),
    Native(native::Program),
}

/// A finished [`Recording`], to run any number of times.
pub struct Program {
    gpu: Gpu,
    replay: Replay,
    dispatches: u64,
    /// Where each output starts among the results, and where the last ends.
    bounds: Vec<usize>,
}

impl Program {
    pub(super) fn new(recording: Recording, outputs: &[&Buffer]) -> GpuResult<Self> {
        let gpu = recording.gpu.clone();
        let mut bounds = vec![0];
        for output in outputs {
            bounds.push(bounds[bounds.len() - 1] + output.len());
        }
        for buffer in outputs.iter().copied().chain(&recording.cleared) {
            buffer.require_on(&gpu)?;
        }
        let mut dispatches = recording.steps.len() as u64;
        let replay = match gpu.backend() {
            Backend::Driver(device) => {
                let program = driver::Program::new(device, recording, outputs)?;
                dispatches = program.dispatches() as u64;
                Replay::Driver(Box::new(program))
            }
            Backend::Native(device) => Replay::Native(native::Program::new(device, recording, outputs)?),
        };
        Ok(Self { gpu, replay, dispatches, bounds })
    }

    /// Runs every dispatch and waits for the outputs.
    pub fn run(&mut self) -> GpuResult<()> {
        if let Replay::Native(program) = &mut self.replay {
            self.gpu.count(Traffic { dispatches: self.dispatches, copies: 1, submissions: 1 });
            return program.run();
        }
        self.start()?;
        self.finish()
    }

    /// Starts a run and returns at once.
    pub fn start(&mut self) -> GpuResult<()> {
        Self::start_all(&mut [self])
    }

    /// Starts programs of one device in one submission.
    pub(crate) fn start_all(programs: &mut [&mut Self]) -> GpuResult<()> {
        let Some(gpu) = programs.first().map(|program| program.gpu.clone()) else { return Ok(()) };
        let dispatches = programs.iter().map(|program| program.dispatches).sum();
        gpu.count(Traffic { dispatches, copies: programs.len() as u64, submissions: 1 });
        let mut on_driver = Vec::new();
        for program in programs {
            match &mut program.replay {
                Replay::Driver(program) => on_driver.push(program.as_mut()),
                Replay::Native(program) => program.start()?,
            }
        }
        driver::Program::start_all(&mut on_driver)
    }

    /// Queues a run whose outputs nobody wants, without waiting for a GPU to finish this or earlier ones.
    pub(crate) fn queue(&mut self) -> GpuResult<()> {
        self.gpu.count(Traffic { dispatches: self.dispatches, copies: 0, submissions: 1 });
        match &mut self.replay {
            Replay::Driver(program) => program.queue(),
            Replay::Native(program) => program.run(),
        }
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub fn is_ready(&self) -> GpuResult<bool> {
        match &self.replay {
            Replay::Driver(program) => program.is_ready(),
            Replay::Native(program) => Ok(program.is_ready()),
        }
    }

    /// Waits for the run that was started, and takes its outputs.
    pub fn finish(&mut self) -> GpuResult<()> {
        match &mut self.replay {
            Replay::Driver(program) => program.finish(),
            Replay::Native(program) => program.finish(),
        }
    }

    /// The copy of the output with this index, from the last run that was finished; empty if there is none.
    pub fn output(&self, index: usize) -> &[f32] {
        self.bounds.get(index + 1).map_or(&[], |&end| &self.outputs()[self.bounds[index]..end])
    }

    /// All of those copies, one after another.
    pub(crate) fn outputs(&self) -> &[f32] {
        match &self.replay {
            Replay::Driver(program) => program.results(),
            Replay::Native(program) => program.results(),
        }
    }

    /// Runs once and gives each dispatch's time on the device, or `None` on a GPU without timestamps.
    pub fn profile(&mut self) -> GpuResult<Option<Vec<(&'static str, Duration)>>> {
        match &mut self.replay {
            Replay::Driver(program) => program.profile(),
            Replay::Native(program) => program.profile().map(Some),
        }
    }
}
