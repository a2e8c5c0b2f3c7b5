//! From a kernel in naga's IR to safe Rust on `fearless_simd`.
//!
//! A workgroup has one invocation, so barriers fall away. Every function of the shader becomes an inlined Rust function
//! that takes `g`, which holds the parameters, buffers, overrides and module-scope variables. A `vec4` is a SIMD vector
//! of as many lanes as the shape asks for.
//!
//! The Rust names are a letter and naga's index: `f` for a function, `a` an argument, `l` a local variable, `e` an
//! expression, `g` a global variable, `o` an override and `T` a struct.

use std::cell::RefCell;
use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{AddressSpace, Binding, BuiltIn, Function, Handle, ScalarKind, TypeInner};

use crate::Result;
use crate::expression::Scope;
use crate::source::Variant;
use crate::types::Types;

/// Whether a kernel's functions are merged into one.
#[derive(Clone, Copy)]
pub enum Inlining {
    /// They are, so that all of it is compiled for the instructions that its entry point has.
    Always,
    /// The compiler decides. Without optimisation, merging them would only make a huge stack frame.
    Default,
}

/// The error for a part of WGSL that has no translation.
pub fn unknown<T>(what: impl std::fmt::Debug) -> Result<T> {
    Err(format!("the `cpu` adapter cannot translate {what:?}; write it another way, or teach build/ to"))
}

/// The contents of a Rust module whose `invoke` runs the kernel.
pub fn translate(variant: &Variant, inlining: Inlining) -> Result<String> {
    let Variant { module, info, lanes, .. } = variant;
    let entry = &module.entry_points[0];
    if entry.workgroup_size != [1, 1, 1] {
        return Err("a native workgroup has one invocation: write @workgroup_size(GROUP)".to_owned());
    }
    let types = Types::new(module, *lanes);
    let called = RefCell::new(BTreeSet::new());
    let attribute = match inlining {
        Inlining::Always => "#[inline(always)]\n",
        Inlining::Default => "",
    };
    let define = |name: &str, function: &Function, function_info: &FunctionInfo| {
        let scope = Scope::new(variant, &types, function, function_info, &called);
        let place = |cause| format!("in `fn {}`: {cause}", function.name.as_deref().unwrap_or_default());
        definition(name, function, &scope).map(|code| attribute.to_owned() + &code).map_err(place)
    };

    let mut functions = define("main", &entry.function, info.get_entry_point(0))?;
    // A function stands after all that it calls, so going backwards meets every caller first.
    for (handle, function) in module.functions.iter().rev() {
        if called.borrow().contains(&handle) {
            functions += &define(&function_name(handle), function, &info[handle])?;
        }
    }
    let kernel = kernel(variant, &types, attribute)?;
    Ok(format!("use crate::gpu::native::prelude::*;\n{}{kernel}{functions}", types.definitions()))
}

/// The Rust name of one of the shader's functions.
pub fn function_name(handle: Handle<Function>) -> String {
    format!("f{}", handle.index())
}

/// One function of the shader, as Rust.
fn definition(name: &str, function: &Function, scope: &Scope) -> Result<String> {
    let types = scope.types;
    let mut arguments = String::new();
    for (index, argument) in function.arguments.iter().enumerate() {
        arguments += &format!("a{index}: {}, ", types.name(argument.ty)?);
    }
    let result = function.result.as_ref().map_or(Ok("()".to_owned()), |result| types.name(result.ty))?;
    let mut body = "let simd = g.simd;\nlet strays = g.strays;\n".to_owned();
    for (handle, local) in function.local_variables.iter() {
        let value = local.init.map_or_else(|| types.zero(local.ty), |init| scope.value(init))?;
        body += &format!("let mut l{}: {} = {value};\n", handle.index(), types.name(local.ty)?);
    }
    body += &scope.block(&function.body, Default::default())?;
    let ending = if function.result.is_some() { "unreachable!()" } else { "" };
    Ok(format!("fn {name}<S: Simd>(g: &mut Globals<S>, {arguments}) -> {result} {{\n{body}{ending}}}\n"))
}

/// `Globals`, and the loop that makes one for each invocation and calls `main`.
fn kernel(variant: &Variant, types: &Types, attribute: &str) -> Result<String> {
    let Variant { module, info, lanes, .. } = variant;
    let mut fields = String::new();
    let mut values = String::new();
    let mut before_all = String::new();
    let mut before_each = String::new();
    for (handle, global) in module.global_variables.iter() {
        if info.get_entry_point(0)[handle].is_empty() {
            continue;
        }
        let name = format!("g{}", handle.index());
        // Each variable is a local of its own, so that one which is indexed does not keep the others in memory.
        let (rust_type, value) = match (global.space, global.binding) {
            (AddressSpace::Storage { .. }, Some(at)) => {
                (types.storage(global.ty)?, format!("work.storage({})", at.binding - 1))
            }
            (AddressSpace::Uniform, _) => (types.name(global.ty)?, parameters(module, global.ty, &mut 0)),
            (AddressSpace::Private | AddressSpace::WorkGroup, _) if global.init.is_none() => {
                (types.name(global.ty)?, types.zero(global.ty)?)
            }
            _ => return unknown(global),
        };
        let declarations = if global.space == AddressSpace::Private { &mut before_each } else { &mut before_all };
        *declarations += &format!("let mut {name} = {value};\n");
        fields += &format!("{name}: &'a mut {rust_type}, ");
        values += &format!("{name}: &mut {name}, ");
    }
    for (handle, constant) in module.overrides.iter() {
        if constant.init.is_some() {
            return unknown("an override with a default");
        }
        let index = handle.index();
        let is_flag = module.types[constant.ty].inner.scalar_kind() == Some(ScalarKind::Bool);
        before_all += &format!("let o{index} = work.override_value({index}){};\n", if is_flag { " != 0" } else { "" });
        fields += &format!("o{index}: {}, ", types.name(constant.ty)?);
        values += &format!("o{index}, ");
    }
    let mut builtins = String::new();
    for argument in &module.entry_points[0].function.arguments {
        builtins += match argument.binding {
            Some(Binding::BuiltIn(BuiltIn::WorkGroupId)) => "workgroup, ",
            Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex)) => "0, ",
            ref other => return unknown(other),
        };
    }
    // Four lanes gain nothing from AVX-512, and each set of instructions lengthens the build.
    let widest = if *lanes > 4 { "Avx512 as_avx512, " } else { "" };
    Ok(format!(
        "struct Globals<'a, 'w, S: Simd> {{ simd: S, strays: &'w StrayAccesses, {fields}}}
entry_point!({widest}Avx2 as_avx2, Sse2 as_sse2);
{attribute}fn run<S: Simd>(simd: S, work: &Work) {{
{before_all}for workgroup in work.workgroups() {{
{before_each}main(&mut Globals {{ simd, strays: work.strays(), {values}}}, {builtins});
}}
}}\n"
    ))
}

/// The parameters, taken in order from the dispatch's words.
fn parameters(module: &naga::Module, handle: Handle<naga::Type>, next: &mut usize) -> String {
    if let TypeInner::Struct { members, .. } = &module.types[handle].inner {
        let fields: String = members.iter().map(|member| parameters(module, member.ty, next) + ", ").collect();
        return format!("T{}({fields})", handle.index());
    }
    *next += 1;
    format!("work.parameter({})", *next - 1)
}
