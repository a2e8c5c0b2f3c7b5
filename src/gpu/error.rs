//! What can go wrong on the device.

/// A failure of the adapter, the device or a kernel's arguments.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The adapter that the user asked for is not there.
    #[error("no adapter matches `{wanted}`; this machine has: {present}")]
    UnknownAdapter {
        /// The number or part of a name that was asked for.
        wanted: String,
        /// The adapters that there are.
        present: String,
    },
    /// The driver refused or failed.
    #[error("the GPU failed while {doing}: {cause}; try another adapter, such as `cpu`")]
    Failed {
        /// The step that failed.
        doing: String,
        /// The driver's words.
        cause: String,
    },
    /// The device was reset or removed, or dropped the work.
    #[error("the GPU was lost ({0}); open a new device and start the work again")]
    Lost(String),
    /// A buffer would be larger than the device can bind.
    #[error("a buffer of {bytes} bytes is more than this device's limit of {limit}; use smaller sizes")]
    TooLarge {
        /// The size asked for.
        bytes: u64,
        /// The device's limit.
        limit: u64,
    },
    /// The device has no room for another buffer.
    #[error(
        "the device is out of memory, and cannot give {bytes} more bytes; use fewer streams or smaller sizes, or another adapter"
    )]
    OutOfMemory {
        /// The size asked for.
        bytes: u64,
    },
    /// The number of threads that was asked for is not one.
    #[error("the number of threads is `{0}`; it must be a whole number from 1 to {max}", max = super::MAX_THREADS)]
    Threads(String),
    /// A buffer was given to a device other than its own.
    #[error("the buffer belongs to another device; make it with the `Gpu` that is to use it")]
    OtherDevice,
    /// A kernel was given matrices that do not fit together, or a size beyond its limit.
    #[error("{kernel}: {problem}")]
    Arguments {
        /// The kernel's name.
        kernel: &'static str,
        /// The rule that was broken.
        problem: String,
    },
}

impl GpuError {
    pub(crate) fn arguments(kernel: &'static str, problem: impl ToString) -> Self {
        Self::Arguments { kernel, problem: problem.to_string() }
    }

    pub(super) fn failed(doing: &str, cause: impl ToString) -> Self {
        Self::Failed { doing: doing.to_owned(), cause: cause.to_string() }
    }
}
