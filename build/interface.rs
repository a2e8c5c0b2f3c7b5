//! The host's side of each shader file: a Rust module with its shapes, its shared constants and, for a kernel, the
//! `Arguments` that dispatch it. A host that forgets or mistypes one of them does not compile.

use std::collections::BTreeMap;

use naga::{AddressSpace, Expression, Literal, ScalarKind, StorageAccess, TypeInner};

use crate::Result;
use crate::source::{Backend, File, Shape, Sources, Variant};
use crate::translation::{Inlining, translate};

/// What several kernels may have in common, and so is written once.
#[derive(Default)]
struct Common {
    /// The definition of each struct that occurs within parameters.
    structs: BTreeMap<String, String>,
    /// The shared constants of each file.
    constants: BTreeMap<String, String>,
    /// The path of each kernel's list of variants.
    variants: Vec<String>,
}

/// The whole generated file.
pub fn modules(sources: &Sources, inlining: Inlining) -> Result<String> {
    let mut common = Common::default();
    let mut kernels = BTreeMap::new();
    for file in sources.0.values().filter(|file| file.is_kernel) {
        kernels.insert(&file.name, kernel(sources, file, inlining, &mut common)?);
    }
    let mut code: String = common.structs.into_values().collect();
    for file in sources.0.values() {
        let constants = common.constants.remove(&file.name).unwrap_or_default();
        let kernel = kernels.remove(&file.name).unwrap_or_default();
        code += &format!("pub mod {} {{\nuse super::*;\n{constants}{}{kernel}}}\n", file.name, shape_enum(file));
    }
    Ok(code + &format!("pub static ALL: &[&[Shader]] = &[{}];\n", common.variants.join(", ")))
}

/// The enum of a file's shapes, with a method for each constant that they all set.
fn shape_enum(file: &File) -> String {
    let Some(first) = file.shapes.first() else { return String::new() };
    let names: String = file.shapes.iter().map(|shape| format!("{}, ", shape.name)).collect();
    let method = |constant: &String| {
        let values = file.shapes.iter().map(|shape| shape.constants.get(constant)).collect::<Option<Vec<_>>>()?;
        Some(format!("pub const fn {}(self) -> usize {{ {values:?}[self as usize] }}\n", constant.to_lowercase()))
    };
    let methods: String = first.constants.keys().filter_map(method).collect();
    format!("#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum Shape {{ {names}}}\nimpl Shape {{\n{methods}}}\n")
}

/// A kernel's `Arguments`, its list of variants, and their translations.
fn kernel(sources: &Sources, file: &File, inlining: Inlining, common: &mut Common) -> Result<String> {
    let shaping = sources.shaping(file)?;
    let shapes = shaping.map_or(vec![Shape::plain()], |shaping| shaping.shapes.clone());
    let mut code = String::new();
    let mut shaders = String::new();
    for (index, shape) in shapes.iter().enumerate() {
        let for_gpu = sources.variant(file, shape, Backend::Gpu)?;
        let for_native = sources.variant(file, shape, Backend::Native)?;
        // Every variant has the same arguments, so the first gives them.
        if code.is_empty()
            && let Some(variant) = for_gpu.as_ref().or(for_native.as_ref())
        {
            code = arguments(variant, shaping, common).map_err(|cause| format!("{}: {cause}", file.path))?;
            share_constants(variant, common)?;
        }
        let mut native = "None".to_owned();
        if let Some(variant) = &for_native {
            let translated = translate(variant, inlining).map_err(|cause| format!("{}: {cause}", file.path))?;
            code += &format!("mod native{index} {{\n{translated}}}\n");
            native = format!("Some(native{index}::invoke)");
        }
        let wgsl = for_gpu.as_ref().map_or("None".to_owned(), wgsl);
        let names = format!("name: {:?}, shape: {:?}", file.name, shape.name);
        shaders += &format!("Shader {{ {names}, written: WRITTEN, wgsl: {wgsl}, native: {native} }},\n");
    }
    common.variants.push(format!("&{}::SHADERS", file.name));
    let name = format!("pub const NAME: &str = {:?};\n", file.name);
    Ok(format!("{code}{name}pub static SHADERS: [Shader; {}] = [\n{shaders}];\n", shapes.len()))
}

/// The expression for a variant's WGSL, in the pieces that the build read.
fn wgsl(variant: &Variant) -> String {
    let include = |file: &&File| format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{}\")), ", file.path);
    let files: String = variant.files.iter().map(include).collect();
    let size = variant.module.entry_points[0].workgroup_size[0];
    format!("Some(Wgsl {{ pieces: &[{:?}, {files}], workgroup_size: {size} }})", variant.prelude)
}

/// Notes the Rust constant for each that a file of the variant shares.
fn share_constants(variant: &Variant, common: &mut Common) -> Result<()> {
    let module = &variant.module;
    for file in &variant.files {
        let mut code = String::new();
        for name in &file.shared {
            let constant = module.constants.iter().find(|(_, constant)| constant.name.as_ref() == Some(name));
            code += &match constant.map(|(_, constant)| &module.global_expressions[constant.init]) {
                Some(Expression::Literal(Literal::U32(value))) => format!("pub const {name}: usize = {value};\n"),
                Some(Expression::Literal(Literal::F32(value))) => format!("pub const {name}: f32 = {value:?};\n"),
                _ => return Err(format!("{}: to be shared, {name} must be a u32 or f32 constant", file.path)),
            };
        }
        common.constants.insert(file.name.clone(), code);
    }
    Ok(())
}

/// One struct for a kernel's parameters, buffers, overrides and shape. A buffer whose name is also that of a `View`
/// among the parameters is given as one matrix.
fn arguments(variant: &Variant, shaping: Option<&File>, common: &mut Common) -> Result<String> {
    let module = &variant.module;
    let mut bound: Vec<_> = module.global_variables.iter().map(|(_, global)| global).collect();
    bound.retain(|global| global.binding.is_some());
    let is_numbered = (0..).zip(&bound).all(|(index, global)| global.binding.is_some_and(|at| at.binding == index));
    let Some((params, buffers)) = bound.split_first().filter(|_| is_numbered) else {
        return Err("its bindings must be numbered from 0, which is `params`".to_owned());
    };
    let TypeInner::Struct { members, .. } = &module.types[params.ty].inner else {
        return Err("`params` must be a struct".to_owned());
    };

    // A field for each parameter, and the statement that appends its words.
    let mut fields = String::new();
    let mut words = String::new();
    for member in members {
        let name = member.name.as_deref().unwrap_or_default();
        let rust_type = match plain_type(module, member.ty, common)?.as_str() {
            "View" if buffers.iter().any(|buffer| buffer.name == member.name) => "&'a Matrix".to_owned(),
            "u32" => "usize".to_owned(),
            other => other.to_owned(),
        };
        fields += &format!("pub {name}: {rust_type}, ");
        words += &format!("self.{name}.append_to(&mut params);\n");
    }

    // A field for each buffer that is not part of a matrix.
    let mut bindings = String::new();
    let mut written = Vec::new();
    for buffer in buffers {
        let name = buffer.name.as_deref().unwrap_or_default();
        let is_written =
            matches!(buffer.space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE));
        written.push(is_written);
        bindings += &if members.iter().all(|member| member.name != buffer.name) {
            fields += &format!("pub {name}: &'a Buffer, ");
            format!("self.{name}.clone(), ")
        } else if is_written {
            format!("self.{name}.buffer_to_write(NAME)?.clone(), ")
        } else {
            format!("self.{name}.buffer().clone(), ")
        };
    }

    // A field for each override, and one for the shape.
    let mut overrides = String::new();
    for (_, constant) in module.overrides.iter() {
        let name = constant.name.as_deref().unwrap_or_default();
        let is_flag = module.types[constant.ty].inner.scalar_kind() == Some(ScalarKind::Bool);
        fields += &format!("pub {}: {}, ", name.to_lowercase(), if is_flag { "bool" } else { "usize" });
        overrides += &format!("({name:?}, self.{} as u32), ", name.to_lowercase());
    }
    fields.extend(shaping.map(|file| format!("pub shape: super::{}::Shape", file.name)));
    let index = if shaping.is_some() { "self.shape as usize" } else { "0" };
    Ok(format!(
        "const WRITTEN: &[bool] = &{written:?};
pub struct Arguments<'a> {{ {fields} }}
impl Arguments<'_> {{
pub fn dispatch(&self, recording: &mut Recording, grid: Grid) -> GpuResult<()> {{
let mut params = Vec::new();
{words}let buffers = vec![{bindings}];
recording.dispatch(Dispatch {{ shader: &SHADERS[{index}], params, overrides: vec![{overrides}], buffers, grid }})
}}
}}\n"
    ))
}

/// The Rust type of a parameter: a `u32`, an `f32`, or a struct of such, which then has no gaps in either language.
fn plain_type(module: &naga::Module, handle: naga::Handle<naga::Type>, common: &mut Common) -> Result<String> {
    let name = module.types[handle].name.clone().unwrap_or_default();
    match &module.types[handle].inner {
        TypeInner::Scalar(naga::Scalar::U32) => Ok("u32".to_owned()),
        TypeInner::Scalar(naga::Scalar::F32) => Ok("f32".to_owned()),
        TypeInner::Struct { members, .. } => {
            let mut fields = String::new();
            for member in members {
                let field = member.name.as_deref().unwrap_or_default();
                fields += &format!("pub {field}: {}, ", plain_type(module, member.ty, common)?);
            }
            let derives = "#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]";
            let definition =
                format!("#[repr(C)]\n{derives}\npub struct {name} {{ {fields}}}\nimpl Plain for {name} {{}}\n");
            if common.structs.insert(name.clone(), definition.clone()).is_some_and(|other| other != definition) {
                return Err(format!("another kernel has a different struct {name} among its parameters"));
            }
            Ok(name)
        }
        other => Err(format!("a parameter must be a u32, an f32 or a struct of them, not {other:?}")),
    }
}
