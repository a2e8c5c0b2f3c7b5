//! The threads that run the `cpu` adapter's kernels, and the host's share of a batch on any adapter.

use std::convert::Infallible;
use std::sync::OnceLock;

use rayon::ThreadPool;
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelExtend, ParallelIterator};

use super::{GpuError, GpuResult};

/// The most threads that a device may be given.
pub const MAX_THREADS: usize = 1024;

/// A pool of threads that starts when it is first needed.
pub(crate) struct Workers {
    threads: usize,
    pool: OnceLock<Started>,
}

struct Started {
    /// `None` if the system gave no threads.
    pool: Option<ThreadPool>,
    /// The process that the threads belong to.
    process: u32,
}

impl Workers {
    /// With `threads`, or with as many as `FORESHOCK_THREADS` says, or else one for each core.
    pub(super) fn new(threads: Option<usize>) -> GpuResult<Self> {
        let text = threads.map(|threads| threads.to_string()).or_else(|| std::env::var("FORESHOCK_THREADS").ok());
        let threads = match text.filter(|text| !text.is_empty()) {
            None => std::thread::available_parallelism().map_or(1, usize::from),
            Some(text) => {
                let number = text.trim().parse().ok().filter(|number| (1..=MAX_THREADS).contains(number));
                number.ok_or(GpuError::Threads(text))?
            }
        };
        Ok(Self { threads, pool: OnceLock::new() })
    }

    pub(super) fn single() -> Self {
        Self { threads: 1, pool: OnceLock::new() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// `None` if there are no threads to be had, as in the child of a `fork`. Work then runs on the calling thread.
    pub(super) fn pool(&self) -> Option<&ThreadPool> {
        let Started { pool, process } = self.pool.get_or_init(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(self.threads);
            let pool = builder.thread_name(|index| format!("foreshock-{index}")).build().ok();
            Started { pool, process: std::process::id() }
        });
        pool.as_ref().filter(|_| *process == std::process::id())
    }

    /// The threads, for work that is worth handing over. Other work stays on the calling thread.
    pub fn only_if(&self, is_worth_sharing: bool) -> Threads<'_> {
        Threads((is_worth_sharing && self.threads > 1).then(|| self.pool()).flatten())
    }
}

/// A pool, or the calling thread alone, which then allocates nothing. Every call waits for its work.
#[derive(Clone, Copy)]
pub(crate) struct Threads<'a>(Option<&'a ThreadPool>);

impl Threads<'_> {
    pub fn join<A: Send, B: Send>(self, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        match self.0 {
            Some(pool) => pool.join(a, b),
            None => (a(), b()),
        }
    }

    pub fn try_for_each<T: Send, E: Send>(
        self,
        mut items: impl Iterator<Item = T>,
        work: impl Fn(T) -> Result<(), E> + Sync + Send,
    ) -> Result<(), E> {
        let Some(pool) = self.0 else { return items.try_for_each(work) };
        let items: Vec<T> = items.collect();
        if items.len() <= 1 {
            return items.into_iter().try_for_each(work);
        }
        pool.install(|| items.into_par_iter().with_max_len(1).try_for_each(work))
    }

    /// Adds `count` default values to `values`.
    pub fn extend<T: Default + Send>(self, values: &mut Vec<T>, count: usize) {
        match self.0 {
            Some(pool) => pool.install(|| values.par_extend((0..count).into_par_iter().map(|_| T::default()))),
            None => values.resize_with(values.len() + count, T::default),
        }
    }

    pub fn for_each<T: Send>(self, items: impl Iterator<Item = T>, work: impl Fn(T) + Sync + Send) {
        let Ok(()) = self.try_for_each(items, |item| {
            work(item);
            Ok::<(), Infallible>(())
        });
    }
}
