//! Lists of work under construction.

use std::ops::Range;

use super::{Buffer, Dispatch, Gpu, GpuError, GpuResult, Program};

/// The tasks that a stage is cut into for each thread, so that a thread which is held up does not hold up the others.
pub(super) const TASKS_PER_THREAD: usize = 2;

/// A strided matrix within a buffer. All is counted in values.
#[derive(Clone)]
pub(crate) struct Operand {
    pub buffer: Buffer,
    pub offset: usize,
    pub rows: usize,
    pub columns: usize,
    pub row_step: usize,
    pub column_step: usize,
}

impl Operand {
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }

    pub fn rows(&self, range: Range<usize>) -> Self {
        Self { offset: self.offset + range.start * self.row_step, rows: range.len(), ..self.clone() }
    }

    pub fn columns(&self, range: Range<usize>) -> Self {
        Self { offset: self.offset + range.start * self.column_step, columns: range.len(), ..self.clone() }
    }
}

/// c = factor a b, or c += factor a b: the one thing that the `cpu` adapter leaves to a library.
pub(crate) struct Product {
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
    pub factor: f32,
    pub accumulate: bool,
}

impl Product {
    /// c = a b
    pub fn new(a: Operand, b: Operand, c: Operand) -> Self {
        Self { a, b, c, factor: 1.0, accumulate: false }
    }
}

/// One entry of the list.
pub(super) enum Step {
    Dispatch(Dispatch),
    Product(Product),
    /// Lists of steps that write nothing in common, and so may run on a thread each.
    Tasks {
        name: &'static str,
        tasks: Vec<Vec<Step>>,
    },
}

/// A list of dispatches under construction. The functions in [`kernels`](crate::kernels) add to it.
pub struct Recording {
    pub(super) gpu: Gpu,
    pub(super) cleared: Vec<Buffer>,
    pub(super) steps: Vec<Step>,
    pub(super) on_calling_thread: bool,
}

impl Recording {
    /// An empty list.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), cleared: Vec::new(), steps: Vec::new(), on_calling_thread: false }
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
        self.steps.append(&mut later.steps);
    }

    /// Has [`Program::run`] wake no other thread, for work that is over sooner than that would take.
    pub(crate) fn keep_on_calling_thread(&mut self) {
        self.on_calling_thread = true;
    }

    /// Adds one dispatch of a kernel.
    pub(crate) fn dispatch(&mut self, dispatch: Dispatch) -> GpuResult<()> {
        let buffers: Vec<_> = dispatch.buffers.iter().collect();
        self.check_buffers(dispatch.shader.name, &buffers, dispatch.shader.written)?;
        self.steps.push(Step::Dispatch(dispatch));
        Ok(())
    }

    /// Adds a product, which one thread computes. Only the `cpu` adapter has these.
    pub(crate) fn product(&mut self, product: Product) -> GpuResult<()> {
        let buffers = [&product.a.buffer, &product.b.buffer, &product.c.buffer];
        let is_written = [false, false, true];
        self.check_buffers("matmul", &buffers, &is_written)?;
        self.steps.push(Step::Product(product));
        Ok(())
    }

    /// Records each of `tasks` for one of the `cpu` adapter's threads. No task may write what another reads or writes.
    pub(crate) fn side_by_side<T>(
        &mut self,
        name: &'static str,
        tasks: impl IntoIterator<Item = T>,
        mut record: impl FnMut(&mut Recording, T) -> GpuResult<()>,
    ) -> GpuResult<()> {
        let record_task = |task| {
            let mut own = Self::new(&self.gpu);
            record(&mut own, task).map(|()| own.steps)
        };
        let tasks = tasks.into_iter().map(record_task).collect::<GpuResult<_>>()?;
        self.steps.push(Step::Tasks { name, tasks });
        Ok(())
    }

    /// `jobs` in as many equal shares as suit the threads, for tasks that each need scratch memory.
    pub(crate) fn shares<'a, T>(&self, jobs: &'a [T]) -> Vec<&'a [T]> {
        let count = jobs.len().min(TASKS_PER_THREAD * self.gpu.threads());
        (0..count).map(|share| &jobs[share * jobs.len() / count..(share + 1) * jobs.len() / count]).collect()
    }

    /// Every buffer must be this device's, and one that is written must be given once only.
    fn check_buffers(&self, kernel: &'static str, buffers: &[&Buffer], written: &[bool]) -> GpuResult<()> {
        for (buffer, &is_written) in buffers.iter().zip(written) {
            buffer.require_on(&self.gpu)?;
            if is_written && buffers.iter().filter(|&other| other == buffer).count() > 1 {
                return Err(GpuError::arguments(kernel, "an output must not share its buffer with another matrix"));
            }
        }
        Ok(())
    }

    /// Ends the list. Each run copies `outputs` back to the host.
    pub fn finish(self, outputs: &[&Buffer]) -> GpuResult<Program> {
        Program::new(self, outputs)
    }

    /// Runs the list once and waits for it.
    pub fn run(self) -> GpuResult<()> {
        self.finish(&[])?.run()
    }
}
