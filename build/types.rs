//! The Rust type and the zero of each WGSL type.

use std::cell::RefCell;
use std::collections::BTreeMap;

use naga::{AddressSpace, ArraySize, Handle, Scalar, Type, TypeInner, VectorSize};

use crate::Result;
use crate::translation::unknown;

/// The types of one variant of a kernel.
pub struct Types<'a> {
    module: &'a naga::Module,
    /// The lanes of a `vec4`.
    pub lanes: u32,
    /// The definitions of the structs that have been named so far.
    structs: RefCell<BTreeMap<usize, String>>,
}

/// The Rust type of a scalar.
pub fn scalar(scalar: Scalar) -> Result<&'static str> {
    match scalar {
        Scalar::F32 => Ok("f32"),
        Scalar::U32 => Ok("u32"),
        Scalar::I32 => Ok("i32"),
        Scalar::BOOL => Ok("bool"),
        other => unknown(other),
    }
}

impl<'a> Types<'a> {
    pub fn new(module: &'a naga::Module, lanes: u32) -> Self {
        Self { module, lanes, structs: RefCell::default() }
    }

    /// The Rust for every struct that has been named.
    pub fn definitions(&self) -> String {
        self.structs.borrow().values().map(String::as_str).collect()
    }

    /// The SIMD type of a `vec4` of this element.
    pub fn vector(&self, element: Scalar) -> Result<String> {
        let kind = if element == Scalar::BOOL { "mask32" } else { scalar(element)? };
        Ok(format!("{kind}x{}::<S>", self.lanes))
    }

    /// The vector with `value` in every lane.
    pub fn splat(&self, element: Scalar, value: &str) -> Result<String> {
        Ok(format!("{}::splat(simd, {value})", self.vector(element)?))
    }

    /// The Rust type of a WGSL one.
    pub fn name(&self, handle: Handle<Type>) -> Result<String> {
        use VectorSize::{Quad, Tri};
        Ok(match self.module.types[handle].inner {
            TypeInner::Scalar(element) => scalar(element)?.to_owned(),
            TypeInner::Vector { size: Quad, scalar } => self.vector(scalar)?,
            // The workgroup's number.
            TypeInner::Vector { size: Tri, scalar: Scalar::U32 } => "[u32; 3]".to_owned(),
            TypeInner::Matrix { columns: Quad, rows: Quad, .. } if self.lanes == 4 => "[f32x4<S>; 4]".to_owned(),
            TypeInner::Array { base, size: ArraySize::Constant(len), .. } => format!("[{}; {len}]", self.name(base)?),
            TypeInner::Pointer { base, space: AddressSpace::Function } => format!("&mut {}", self.name(base)?),
            TypeInner::Struct { ref members, .. } => {
                let fields = members.iter().map(|member| self.name(member.ty)).collect::<Result<Vec<_>>>()?.join(", ");
                let name = format!("T{}", handle.index());
                let has_vectors = fields.contains("<S>");
                let declared = if has_vectors { "<S: Simd>" } else { "" };
                let used = if has_vectors { "<S>" } else { "" };
                let definition = format!("#[derive(Clone, Copy)]\nstruct {name}{declared}({fields});\n");
                self.structs.borrow_mut().insert(handle.index(), definition);
                name + used
            }
            ref other => return unknown(other),
        })
    }

    /// The type of a storage buffer. A vector of sixteen lanes is four adjacent quads of it.
    pub fn storage(&self, handle: Handle<Type>) -> Result<String> {
        let TypeInner::Array { base, size: ArraySize::Dynamic, .. } = self.module.types[handle].inner else {
            return unknown("a buffer that is not an array");
        };
        match self.module.types[base].inner {
            TypeInner::Scalar(element) => Ok(format!("Storage<'w, {}>", scalar(element)?)),
            TypeInner::Vector { size: VectorSize::Quad, scalar: element } => {
                Ok(format!("Storage<'w, [{}; {}]>", scalar(element)?, self.lanes))
            }
            ref other => unknown(other),
        }
    }

    /// The value with which WGSL starts a variable of this type.
    pub fn zero(&self, handle: Handle<Type>) -> Result<String> {
        self.name(handle)?;
        let zero_of = |element| Ok::<_, String>(format!("{}::default()", scalar(element)?));
        match self.module.types[handle].inner {
            TypeInner::Scalar(element) => zero_of(element),
            TypeInner::Vector { size: VectorSize::Quad, scalar } => self.splat(scalar, &zero_of(scalar)?),
            TypeInner::Matrix { scalar, .. } => Ok(format!("[{}; 4]", self.splat(scalar, "0.0")?)),
            TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
                Ok(format!("[{}; {len}]", self.zero(base)?))
            }
            TypeInner::Struct { ref members, .. } => {
                let fields = members.iter().map(|member| self.zero(member.ty)).collect::<Result<Vec<_>>>()?;
                Ok(format!("T{}({})", handle.index(), fields.join(", ")))
            }
            ref other => unknown(other),
        }
    }
}
