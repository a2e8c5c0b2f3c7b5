//! What crosses to and from C: pointers, strings and errors.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed. The text lasts until its next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn foreshock_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|error| error.as_ptr())
}

/// Runs `work`, and keeps its error or its panic as this thread's last error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("an internal error in Foreshock".into()));
    outcome.map_err(|error| LAST_ERROR.set(c_string(&error.to_string()))).ok()
}

/// Runs `work` for a call that returns whether it succeeded.
pub fn succeeds(work: impl FnOnce() -> Result<()>) -> bool {
    guarded(work).is_some()
}

/// Runs `make` for a call that returns a handle, or NULL.
pub fn new_handle<T>(make: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    guarded(make).map(Box::new)
}

/// Drops a handle, which may be NULL.
pub fn free<T>(handle: Option<Box<T>>) {
    succeeds(|| {
        drop(handle);
        Ok(())
    });
}

/// Refuses the argument called `name` if it is NULL.
pub fn required<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| format!("`{name}` is NULL").into())
}

/// Refuses the argument called `name` if it is NULL, and `count` items are to be written to it.
pub fn require_room<T>(name: &str, output: *mut T, count: usize) -> Result<()> {
    let is_usable = count == 0 || !output.is_null();
    required(name, is_usable.then_some(()))
}

/// A C string can hold no NUL, so a space stands for any.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub fn c_strings(texts: &[String]) -> Vec<CString> {
    texts.iter().map(|text| c_string(text)).collect()
}

/// The string at `index`, or NULL beyond the last.
pub fn string_at(strings: &[CString], index: usize) -> *const c_char {
    strings.get(index).map_or(std::ptr::null(), |string| string.as_ptr())
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn optional_text<'a>(pointer: *const c_char) -> Result<Option<&'a str>> {
    if pointer.is_null() {
        return Ok(None);
    }
    Ok(Some(unsafe { CStr::from_ptr(pointer) }.to_str()?))
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str> {
    required(name, unsafe { optional_text(pointer) }?)
}

/// # Safety
/// `pointer` is null or points to `count` pointers, each null or a C string.
pub unsafe fn texts(name: &str, pointer: *const *const c_char, count: usize) -> Result<Vec<String>> {
    let pointers = unsafe { items(name, pointer, count) }?;
    pointers.iter().map(|&pointer| Ok(unsafe { text(name, pointer) }?.to_owned())).collect()
}

/// # Safety
/// `pointer` is null or points to `count` items.
pub unsafe fn items<'a, T>(name: &str, pointer: *const T, count: usize) -> Result<&'a [T]> {
    if std::alloc::Layout::array::<T>(count).is_err() {
        return Err(format!("`{name}` cannot be that long").into());
    }
    if count == 0 {
        return Ok(&[]);
    }
    required(name, (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) }))
}
