//! What crosses to and from C: pointers, strings and errors.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

thread_local! {
    pub static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// Runs `work`, and keeps its error or its panic as this thread's last error.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("an internal error in Foreshock".into()));
    outcome.map_err(|error| LAST_ERROR.set(c_string(&error.to_string()))).ok()
}

pub fn succeeds(work: impl FnOnce() -> Result<()>) -> bool {
    guarded(work).is_some()
}

pub fn handle<T>(make: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    guarded(make).map(Box::new)
}

pub fn free<T>(handle: Option<Box<T>>) {
    succeeds(|| {
        drop(handle);
        Ok(())
    });
}

pub fn given<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| format!("`{name}` is NULL").into())
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn text<'a>(pointer: *const c_char) -> Result<Option<&'a str>> {
    Ok((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str()).transpose()?)
}

/// # Safety
/// `pointer` is null or points to `rows` times `width` items.
pub unsafe fn items<'a, T>(name: &str, pointer: *const T, rows: usize, width: usize) -> Result<&'a [T]> {
    let len = rows.checked_mul(width).filter(|&len| std::alloc::Layout::array::<T>(len).is_ok());
    match len.ok_or_else(|| format!("`{name}` cannot be that long"))? {
        0 => Ok(&[]),
        len => given(name, (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, len) })),
    }
}
