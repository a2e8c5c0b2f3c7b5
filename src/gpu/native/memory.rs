//! The `cpu` adapter's buffers, and all of its `unsafe` code.
//!
//! Three rules make it sound, whatever a model file or a caller gives:
//!
//! 1. Every access is checked against the buffer's length: a kernel's one by one, and a product's beforehand.
//! 2. Memory is touched only under a [`Lease`], which one program or copy holds at a time.
//! 3. Within a program, the tasks that run side by side write different values. `Recording` refuses an output that
//!    shares its buffer, and the wrappers in `kernels` refuse one whose rows, parts, slices or slots would overlap.
//!    A flag that several tasks may raise is a scalar, and those are stored atomically.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use bytemuck::Pod;
use faer::{Accum, MatMut, MatRef, Par};

use super::work::{StrayAccesses, rarely};
use crate::gpu::{GpuError, GpuResult, Operand, Product};

/// A buffer starts on a cache line.
const ALIGNMENT: usize = 64;

/// What the buffers of one device share.
#[derive(Default)]
pub struct Ledger {
    bytes: AtomicU64,
    /// The threads that wait for a lease. Its lock also guards every buffer's `is_leased`.
    waiting: Mutex<usize>,
    returned: Condvar,
}

impl Ledger {
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }
}

/// The values of a buffer.
pub struct Memory {
    allocation: NonNull<u8>,
    layout: Layout,
    start: *mut f32,
    len: usize,
    is_leased: AtomicBool,
    ledger: Arc<Ledger>,
}

// SAFETY: it owns its allocation, and rules 2 and 3 keep threads apart.
unsafe impl Send for Memory {}
unsafe impl Sync for Memory {}

impl Memory {
    pub(super) fn zeros(ledger: &Arc<Ledger>, len: usize) -> Option<Self> {
        // With a small alignment, the system hands out zero pages that cost nothing until they are written.
        let layout = Layout::array::<f32>(len.checked_add(ALIGNMENT / 4)?).ok()?;
        // SAFETY: the layout is not empty, and the start moves by less than the padding.
        let allocation = NonNull::new(unsafe { alloc_zeroed(layout) })?;
        let start = unsafe { allocation.as_ptr().add(allocation.addr().get().wrapping_neg() % ALIGNMENT) }.cast();
        ledger.bytes.fetch_add(layout.size() as u64, Relaxed);
        Some(Self { allocation, layout, start, len, is_leased: AtomicBool::new(false), ledger: ledger.clone() })
    }

    /// Copies `values` in, once no program is using the buffer. They must fit.
    pub fn write(self: &Arc<Self>, offset: usize, values: &[f32]) {
        let mut lease = Lease::take(std::slice::from_ref(self));
        lease.values(self)[offset..][..values.len()].copy_from_slice(values);
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.ledger.bytes.fetch_sub(self.layout.size() as u64, Relaxed);
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(self.allocation.as_ptr(), self.layout) };
    }
}

/// The sole right to some buffers of one device, until it is dropped.
pub struct Lease<'a> {
    buffers: Held<'a>,
}

enum Held<'a> {
    Borrowed(&'a [Arc<Memory>]),
    Shared(Arc<[Arc<Memory>]>),
}

impl<'a> Lease<'a> {
    /// Waits until all of `buffers` are free.
    pub fn take(buffers: &'a [Arc<Memory>]) -> Self {
        Self::wait_for(Held::Borrowed(buffers))
    }

    /// As [`take`](Self::take), for a lease that goes to another thread.
    pub fn take_along(buffers: &Arc<[Arc<Memory>]>) -> Lease<'static> {
        Lease::wait_for(Held::Shared(buffers.clone()))
    }

    fn wait_for(held: Held<'a>) -> Self {
        let buffers = held.buffers();
        if let Some(ledger) = buffers.first().map(|buffer| &buffer.ledger) {
            let mut waiting = ledger.waiting.lock().unwrap_or_else(PoisonError::into_inner);
            while buffers.iter().any(|buffer| buffer.is_leased.load(Relaxed)) {
                *waiting += 1;
                waiting = ledger.returned.wait(waiting).unwrap_or_else(PoisonError::into_inner);
                *waiting -= 1;
            }
            buffers.iter().for_each(|buffer| buffer.is_leased.store(true, Relaxed));
        }
        Self { buffers: held }
    }

    /// All of one of its buffers, between the stages of a program.
    pub fn values(&mut self, memory: &Arc<Memory>) -> &mut [f32] {
        assert!(self.buffers.buffers().iter().any(|held| Arc::ptr_eq(held, memory)));
        // SAFETY: the lease keeps the buffer alive and others out, and no task runs while it is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(memory.start, memory.len) }
    }

    /// Computes a product of matrices in its buffers.
    pub fn multiply(&self, product: &CheckedProduct) {
        let Product { a, b, c, factor, accumulate } = &product.0;
        let [Some(left), Some(right), Some(result)] = [a, b, c].map(first_value) else { return };
        // SAFETY: the three lie within their buffers, and `c` has one of its own, in which its values are distinct.
        let left =
            unsafe { MatRef::from_raw_parts(left, a.rows, a.columns, a.row_step as isize, a.column_step as isize) };
        let right =
            unsafe { MatRef::from_raw_parts(right, b.rows, b.columns, b.row_step as isize, b.column_step as isize) };
        let result = unsafe {
            MatMut::from_raw_parts_mut(result, c.rows, c.columns, c.row_step as isize, c.column_step as isize)
        };
        let earlier = if *accumulate { Accum::Add } else { Accum::Replace };
        faer::linalg::matmul::matmul(result, earlier, left, right, *factor, Par::Seq);
    }
}

impl Held<'_> {
    fn buffers(&self) -> &[Arc<Memory>] {
        match self {
            Self::Borrowed(buffers) => buffers,
            Self::Shared(buffers) => buffers,
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let buffers = self.buffers.buffers();
        let Some(ledger) = buffers.first().map(|buffer| &buffer.ledger) else { return };
        let waiting = ledger.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        buffers.iter().for_each(|buffer| buffer.is_leased.store(false, Relaxed));
        if *waiting > 0 {
            ledger.returned.notify_all();
        }
    }
}

/// A product whose matrices fit together and lie within their buffers.
pub struct CheckedProduct(Product);

impl CheckedProduct {
    pub fn new(product: Product) -> GpuResult<Self> {
        let Product { a, b, c, .. } = &product;
        let is_inside = |matrix: &&Operand| {
            let down = matrix.rows.saturating_sub(1).saturating_mul(matrix.row_step);
            let across = matrix.columns.saturating_sub(1).saturating_mul(matrix.column_step);
            // The last slices of a sum may be empty, and then start past the end. Nothing of them is read.
            let is_empty = matrix.rows == 0 || matrix.columns == 0;
            is_empty || matrix.offset.saturating_add(down).saturating_add(across) < matrix.buffer.len()
        };
        let fit_together = a.rows == c.rows && a.columns == b.rows && b.columns == c.columns;
        let is_distinct = c.column_step == 1 && c.row_step >= c.columns && c.buffer != a.buffer && c.buffer != b.buffer;
        if fit_together && is_distinct && [a, b, c].iter().all(is_inside) {
            return Ok(Self(product));
        }
        Err(GpuError::arguments("matmul", "the matrices do not fit together, or into their buffers"))
    }
}

fn first_value(matrix: &Operand) -> Option<*mut f32> {
    Some(matrix.buffer.in_memory().ok()?.start.wrapping_add(matrix.offset))
}

/// A kernel's view of a buffer as an array of scalars or of quads. A `T` wider than a quad covers several.
pub struct Storage<'a, T> {
    start: *mut u8,
    /// The first index at which a whole `T` no longer fits.
    limit: u32,
    strays: &'a StrayAccesses,
    element: PhantomData<T>,
}

impl<'a, T: Pod> Storage<'a, T> {
    /// The bytes from one index to the next.
    const STEP: usize = if size_of::<T>() < 16 { size_of::<T>() } else { 16 };

    #[inline(always)]
    pub(super) fn new(_: &'a Lease, memory: &'a Memory, strays: &'a StrayAccesses) -> Self {
        let limit = (4 * memory.len + Self::STEP).saturating_sub(size_of::<T>()) / Self::STEP;
        Self { start: memory.start.cast(), limit: limit as u32, strays, element: PhantomData }
    }

    #[inline(always)]
    pub fn read(&self, index: u32) -> T {
        if index >= self.limit {
            rarely();
            self.strays.read.set(true);
            return T::zeroed();
        }
        // SAFETY: the element is within the buffer, and any bits are a `T`.
        unsafe { self.start.add(index as usize * Self::STEP).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn write(&self, index: u32, value: T) {
        if index >= self.limit {
            rarely();
            return self.strays.write.set(true);
        }
        // SAFETY: the element is within the buffer and aligned for a `u32`, and rule 3 holds.
        unsafe {
            let place = self.start.add(index as usize * Self::STEP);
            match bytemuck::try_cast::<T, u32>(value) {
                Ok(scalar) => AtomicU32::from_ptr(place.cast()).store(scalar, Relaxed),
                Err(_) => place.cast::<T>().write_unaligned(value),
            }
        }
    }
}
