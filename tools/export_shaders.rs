//! Writes every variant of every kernel that a GPU can be given, as SPIR-V and as HLSL, for `scripts/test-portability`.
//! Run it from the root of the checkout, with the folder to write to.

#[allow(dead_code)]
#[path = "../build/source.rs"]
mod source;

use std::path::Path;

use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, hlsl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use source::{Backend, Shape, Sources, Variant};

type Result<T> = std::result::Result<T, String>;

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).ok_or("give the folder to write to")?;
    let sources = Sources::read(Path::new("shaders"))?;
    for kernel in sources.0.values().filter(|file| file.is_kernel) {
        let shapes = sources.shaping(kernel)?.map_or(vec![Shape::plain()], |file| file.shapes.clone());
        for shape in &shapes {
            let Some(variant) = sources.variant(kernel, shape, Backend::Gpu)? else { continue };
            for choice in choices(&variant.module)? {
                let values: String = choice.iter().map(|(name, value)| format!(".{name}={value}")).collect();
                let name = format!("{folder}/{}.{}{values}", kernel.name, shape.name);
                export(&variant, choice.into_iter().collect(), &name).map_err(|cause| format!("{name}: {cause}"))?;
            }
        }
    }
    Ok(())
}

/// A name and a value for each override of a kernel.
type Choice = Vec<(String, f64)>;

/// Every combination of the overrides' values.
fn choices(module: &naga::Module) -> Result<Vec<Choice>> {
    let mut choices = vec![Choice::new()];
    for (_, constant) in module.overrides.iter() {
        let name = constant.name.clone().unwrap_or_default();
        let values = match name.as_str() {
            _ if module.types[constant.ty].inner.scalar_kind() == Some(naga::ScalarKind::Bool) => 0..=1,
            "FUNCTION" => 0..=15,
            "ORDER" => 1..=7,
            _ => return Err(format!("list the values of the override {name} in {}", file!())),
        };
        let mut extended = Vec::new();
        for value in values {
            for earlier in &choices {
                let mut choice = earlier.clone();
                choice.push((name.clone(), f64::from(value)));
                extended.push(choice);
            }
        }
        choices = extended;
    }
    Ok(choices)
}

/// Translates it with the checks that wgpu asks for on Vulkan and on Direct3D.
fn export(
    variant: &Variant,
    constants: PipelineConstants,
    name: &str,
) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let entry = Some((naga::ShaderStage::Compute, "main"));
    let (module, info) = process_overrides(&variant.module, &variant.info, entry, &constants)?;
    let options = spv::Options {
        lang_version: (1, 3),
        bounds_check_policies: BoundsCheckPolicies { index: BoundsCheckPolicy::Restrict, ..Default::default() },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None)?;
    std::fs::write(format!("{name}.spv"), words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;

    let options =
        hlsl::Options { zero_initialize_workgroup_memory: false, force_loop_bounding: false, ..Default::default() };
    let mut text = String::new();
    hlsl::Writer::new(&mut text, &options, &Default::default()).write(&module, &info, None)?;
    Ok(std::fs::write(format!("{name}.hlsl"), text)?)
}
