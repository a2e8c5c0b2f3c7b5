//! Reads the hand-written WGSL in `shaders/`, and writes two things for each kernel: the Rust types through which the
//! host dispatches it, and its translation to Rust for the `cpu` adapter. `src/gpu/shaders.rs` includes the result.

mod expression;
mod interface;
mod source;
mod statement;
mod translation;
mod types;

use std::env;
use std::path::Path;

use translation::Inlining;

/// An error is a message for whoever wrote the shader.
type Result<T> = std::result::Result<T, String>;

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    if let Err(message) = generate() {
        for line in message.lines() {
            println!("cargo::error={line}");
        }
    }
}

fn generate() -> Result<()> {
    let sources = source::Sources::read(Path::new("shaders"))?;
    let is_optimised = env::var("OPT_LEVEL").is_ok_and(|level| level != "0");
    let inlining = if is_optimised { Inlining::Always } else { Inlining::Default };
    let code = interface::modules(&sources, inlining)?;
    let folder = env::var("OUT_DIR").map_err(|cause| cause.to_string())?;
    std::fs::write(Path::new(&folder).join("shaders.rs"), code).map_err(|cause| cause.to_string())
}
