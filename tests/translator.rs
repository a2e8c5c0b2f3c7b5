//! The build's reading of WGSL, on kernels that it must refuse. The other tests run all that it accepts.
#![allow(dead_code)]

#[path = "../build/expression.rs"]
mod expression;
#[path = "../build/interface.rs"]
mod interface;
#[path = "../build/source.rs"]
mod source;
#[path = "../build/statement.rs"]
mod statement;
#[path = "../build/translation.rs"]
mod translation;
#[path = "../build/types.rs"]
mod types;

use std::fs;
use std::path::Path;

type Result<T> = std::result::Result<T, String>;

/// What the build makes of a kernel with this `body`, beside the real libraries.
fn build(body: &str) -> Result<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    let view = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders/lib/view.wgsl");
    fs::copy(view, folder.path().join("lib/view.wgsl")).unwrap();
    let kernel = format!(
        "struct Params {{ values: View }}
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read_write> values: array<vec4f>;
        @compute @workgroup_size(GROUP)
        fn main() {{ {body} }}"
    );
    fs::write(folder.path().join("trial.wgsl"), kernel).unwrap();
    interface::modules(&source::Sources::read(folder.path())?, translation::Inlining::Default)
}

#[test]
fn a_kernel_gets_its_arguments_as_a_rust_type() {
    let code = build("values[0] = 2 * values[params.values.offset];").unwrap();
    assert!(code.contains("mod trial") && code.contains("struct Arguments"), "{code}");
}

#[test]
fn wgsl_without_a_translation_fails_the_build_and_is_named() {
    let message = build("values[0] = asinh(values[1]);").unwrap_err();
    assert!(["trial", "cannot translate", "Asinh"].iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_mistake_in_wgsl_fails_the_build_and_is_shown() {
    let message = build("values[0] = missing;").unwrap_err();
    assert!(message.contains("trial") && message.contains("missing"), "{message}");
}
