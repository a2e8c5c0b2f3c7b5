//! The adapters that tests run on.

use std::sync::LazyLock;

use foreshock::gpu::{Gpu, Options, adapters};

fn checked_options() -> Options {
    let mut options = Options::default();
    options.adapter = "cpu".to_owned();
    options.index_checks = true;
    options
}

/// The native adapter with its index checks on.
pub fn checked_native() -> Gpu {
    Gpu::open(&checked_options()).unwrap()
}

/// The same with only the instructions that every processor of its kind has.
#[allow(dead_code, reason = "only the kernels' tests use it")]
pub fn baseline_native() -> Gpu {
    let mut options = checked_options();
    options.baseline_instructions = true;
    Gpu::open(&options).unwrap()
}

/// The adapter that `FORESHOCK_ADAPTER` names, or the best GPU, or lavapipe in its place. `scripts/test` installs that,
/// and insists on one. Without a driver, other runs test the native adapter alone.
pub static DRIVER: LazyLock<Option<Gpu>> = LazyLock::new(|| {
    let named = Some(Gpu::new().unwrap()).filter(|gpu| !gpu.is_native());
    let number = adapters().unwrap().iter().position(|adapter| !adapter.is_native());
    let found = named.or_else(|| Some(Gpu::with_adapter(&(number? + 1).to_string()).unwrap()));
    assert!(found.is_some() || std::env::var_os("FORESHOCK_NEEDS_DRIVER").is_none(), "there is no GPU driver");
    found
});

/// The native adapter, and then the driver's.
pub fn both_adapters() -> Vec<Gpu> {
    std::iter::once(checked_native()).chain(DRIVER.clone()).collect()
}
