//! Expressions: values, the places that pointers name, operators and built-in functions.

use std::cell::RefCell;
use std::collections::BTreeSet;

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, ArraySize, BinaryOperator, Expression, Function, Handle, Literal, MathFunction, RelationalFunction,
    Scalar, TypeInner, UnaryOperator, VectorSize,
};

use crate::Result;
use crate::source::Variant;
use crate::translation::unknown;
use crate::types::{Types, scalar};

type Id = Handle<Expression>;

/// The expressions of one function, or those of the module's constants.
pub struct Scope<'a> {
    pub variant: &'a Variant<'a>,
    pub types: &'a Types<'a>,
    /// The functions that the kernel has been seen to call.
    pub called: &'a RefCell<BTreeSet<Handle<Function>>>,
    arena: &'a naga::Arena<Expression>,
    info: Option<&'a FunctionInfo>,
    /// The expressions that a `let` holds. Others are constants, and are written out where they are used.
    bound: RefCell<BTreeSet<Id>>,
}

impl<'a> Scope<'a> {
    pub fn new(
        variant: &'a Variant,
        types: &'a Types,
        function: &'a Function,
        info: &'a FunctionInfo,
        called: &'a RefCell<BTreeSet<Handle<Function>>>,
    ) -> Self {
        Self { variant, types, called, arena: &function.expressions, info: Some(info), bound: RefCell::default() }
    }

    fn type_of(&self, id: Id) -> &TypeInner {
        let resolved = self.info.map_or_else(|| &self.variant.info[id], |info| &info[id].ty);
        resolved.inner_with(&self.variant.module.types)
    }

    /// The type of a value, or of what a pointer points to.
    fn content_of(&self, id: Id) -> TypeInner {
        match *self.type_of(id) {
            TypeInner::Pointer { base, .. } => self.variant.module.types[base].inner.clone(),
            TypeInner::ValuePointer { size: Some(size), scalar, .. } => TypeInner::Vector { size, scalar },
            ref other => other.clone(),
        }
    }

    fn element_of(&self, id: Id) -> Result<Scalar> {
        self.content_of(id).scalar().map_or_else(|| unknown(self.type_of(id)), Ok)
    }

    pub fn is_pointer(&self, id: Id) -> bool {
        self.type_of(id).pointer_space().is_some()
    }

    pub fn is_vector(&self, id: Id) -> bool {
        matches!(self.content_of(id), TypeInner::Vector { size: VectorSize::Quad, .. })
    }

    /// The statement that gives an expression its name.
    pub fn bind(&self, id: Id, value: String) -> String {
        self.bound.borrow_mut().insert(id);
        format!("let e{} = {value};\n", id.index())
    }

    /// The Rust for an expression's value: its name if it has one, and otherwise its definition.
    pub fn value(&self, id: Id) -> Result<String> {
        if self.bound.borrow().contains(&id) {
            Ok(format!("e{}", id.index()))
        } else if self.is_pointer(id) {
            Ok(format!("&mut {}", self.place(id)?))
        } else {
            self.define(id)
        }
    }

    pub fn values(&self, ids: &[Id]) -> Result<Vec<String>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The value as a vector, in all lanes if it is a scalar.
    fn vector(&self, id: Id) -> Result<String> {
        if self.is_vector(id) { self.value(id) } else { self.types.splat(self.element_of(id)?, &self.value(id)?) }
    }

    /// The variable, or the part of one, that a pointer names.
    pub fn place(&self, id: Id) -> Result<String> {
        match self.arena[id] {
            _ if matches!(self.type_of(id).pointer_space(), Some(AddressSpace::Storage { .. })) => {
                unknown("a pointer to part of a buffer's element")
            }
            Expression::LocalVariable(local) => Ok(format!("l{}", local.index())),
            Expression::GlobalVariable(global) => Ok(format!("(*g.g{})", global.index())),
            Expression::FunctionArgument(index) => Ok(format!("(*a{index})")),
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                Ok(self.place(base)? + &self.accessor(id)?)
            }
            ref other => unknown(other),
        }
    }

    /// What follows the base of an access. An index outside an array is reported, and taken as 0.
    fn accessor(&self, id: Id) -> Result<String> {
        match self.arena[id] {
            Expression::AccessIndex { base, index } => match self.content_of(base) {
                TypeInner::Struct { .. } => Ok(format!(".{index}")),
                _ if self.is_vector(base) && self.types.lanes != 4 => unknown("a named lane of a wide vector"),
                _ => Ok(format!("[{index}]")),
            },
            Expression::Access { base, index } => {
                let len = match self.content_of(base) {
                    TypeInner::Array { size: ArraySize::Constant(len), .. } => len.get(),
                    TypeInner::Vector { size: VectorSize::Quad, .. } | TypeInner::Matrix { .. } => self.types.lanes,
                    other => return unknown(other),
                };
                Ok(format!("[strays.within({} as u32, {len})]", self.value(index)?))
            }
            ref other => unknown(other),
        }
    }

    /// The buffer and the index, if the pointer is to a whole element of a storage buffer.
    pub fn buffer_element(&self, pointer: Id) -> Result<Option<(String, String)>> {
        let (base, index) = match self.arena[pointer] {
            Expression::Access { base, index } => (base, format!("{} as u32", self.value(index)?)),
            Expression::AccessIndex { base, index } => (base, index.to_string()),
            _ => return Ok(None),
        };
        Ok(match (&self.arena[base], self.content_of(base)) {
            (Expression::GlobalVariable(global), TypeInner::Array { size: ArraySize::Dynamic, .. }) => {
                Some((format!("g.g{}", global.index()), index))
            }
            _ => None,
        })
    }

    /// The Rust that reads what a pointer points to.
    pub fn load(&self, pointer: Id) -> Result<String> {
        match (self.buffer_element(pointer)?, &self.arena[pointer]) {
            (Some((buffer, index)), _) if self.is_vector(pointer) => {
                let vector = self.types.vector(self.element_of(pointer)?)?;
                Ok(format!("{vector}::load_array(simd, {buffer}.read({index}))"))
            }
            (Some((buffer, index)), _) => Ok(format!("{buffer}.read({index})")),
            (None, &(Expression::Access { base, .. } | Expression::AccessIndex { base, .. })) => {
                Ok(self.load(base)? + &self.accessor(pointer)?)
            }
            (None, _) => self.place(pointer),
        }
    }

    /// The Rust that computes an expression.
    pub fn define(&self, id: Id) -> Result<String> {
        let module = &self.variant.module;
        Ok(match self.arena[id] {
            Expression::Literal(Literal::F32(value)) => format!("({value:?}f32)"),
            Expression::Literal(Literal::U32(value)) => format!("{value}u32"),
            Expression::Literal(Literal::I32(value)) => format!("({value}i32)"),
            Expression::Literal(Literal::Bool(value)) => value.to_string(),
            Expression::Constant(constant) => {
                let constants =
                    Scope { arena: &module.global_expressions, info: None, bound: RefCell::default(), ..*self };
                constants.define(module.constants[constant].init)?
            }
            Expression::Override(constant) => format!("g.o{}", constant.index()),
            Expression::FunctionArgument(index) => format!("a{index}"),
            Expression::ZeroValue(handle) => self.types.zero(handle)?,
            Expression::Splat { size: VectorSize::Quad, value } => self.vector(value)?,
            Expression::Compose { ty, ref components } => {
                self.types.name(ty)?;
                let parts = self.values(components)?;
                match module.types[ty].inner {
                    TypeInner::Vector { scalar, .. } => self.of_lanes(scalar, &parts)?,
                    TypeInner::Struct { .. } => format!("T{}({})", ty.index(), parts.join(", ")),
                    _ => format!("[{}]", parts.join(", ")),
                }
            }
            Expression::Swizzle { size: VectorSize::Quad, vector, pattern } if self.types.lanes == 4 => {
                let value = self.value(vector)?;
                self.of_lanes(self.element_of(vector)?, &pattern.map(|lane| format!("{value}[{}]", lane as u8)))?
            }
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                self.value(base)? + &self.accessor(id)?
            }
            Expression::Load { pointer } => self.load(pointer)?,
            Expression::Unary { op: UnaryOperator::Negate, expr } => format!("(-{})", self.value(expr)?),
            Expression::Unary { expr, .. } => format!("(!{})", self.value(expr)?),
            Expression::Binary { op, left, right } => self.binary(op, left, right)?,
            Expression::Select { condition, accept, reject } => {
                let test = self.value(condition)?;
                let accept = self.value(accept)?;
                let reject = self.value(reject)?;
                if self.is_vector(condition) {
                    format!("{test}.select({accept}, {reject})")
                } else {
                    format!("(if {test} {{ {accept} }} else {{ {reject} }})")
                }
            }
            Expression::Relational { fun: RelationalFunction::Any, argument } => {
                format!("{}.any_true()", self.value(argument)?)
            }
            Expression::Relational { fun: RelationalFunction::All, argument } => {
                format!("{}.all_true()", self.value(argument)?)
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                self.math(fun, &[Some(arg), arg1, arg2].into_iter().flatten().collect::<Vec<_>>())?
            }
            Expression::As { expr, target } => self.conversion(expr, target)?,
            Expression::Bitcast { expr, ty } if self.is_vector(expr) => {
                format!("{}.bitcast::<{}>()", self.value(expr)?, self.types.name(ty)?)
            }
            Expression::Bitcast { expr, ty } => {
                format!("bytemuck::cast::<_, {}>({})", self.types.name(ty)?, self.value(expr)?)
            }
            ref other => return unknown(other),
        })
    }

    /// A vector that is put together from these scalars.
    fn of_lanes(&self, element: Scalar, lanes: &[String]) -> Result<String> {
        if lanes.len() == 4 && lanes.iter().all(|lane| *lane == lanes[0]) {
            self.types.splat(element, &lanes[0])
        } else if lanes.len() == self.types.lanes as usize && element != Scalar::BOOL {
            Ok(format!("{}::load_array(simd, [{}])", self.types.vector(element)?, lanes.join(", ")))
        } else {
            unknown("a vector that is put together from other than one scalar for each lane")
        }
    }

    /// A scalar or a vector, converted to the `target` element.
    fn conversion(&self, id: Id, target: Scalar) -> Result<String> {
        let value = self.value(id)?;
        let element = scalar(target)?;
        let vector = self.types.vector(target)?;
        Ok(match (self.is_vector(id), self.element_of(id)?, target) {
            (_, source, _) if source == target => value,
            (_, _, Scalar::BOOL) => return unknown("a conversion to bool"),
            (false, Scalar::BOOL, _) => format!("({value} as u32 as {element})"),
            (false, ..) => format!("({value} as {element})"),
            (true, Scalar::BOOL, _) => {
                format!("{value}.select({vector}::splat(simd, 1{element}), {vector}::splat(simd, 0{element}))")
            }
            (true, Scalar::F32, _) => format!("{value}.to_int::<{vector}>()"),
            (true, _, Scalar::F32) => format!("{value}.to_float::<{vector}>()"),
            (true, ..) => format!("{value}.bitcast::<{vector}>()"),
        })
    }

    fn binary(&self, op: BinaryOperator, left: Id, right: Id) -> Result<String> {
        use BinaryOperator::*;
        let (sign, name) = match op {
            Add => ("+", "add"),
            Subtract => ("-", "sub"),
            Multiply => ("*", "mul"),
            Divide => ("/", "div"),
            Modulo => ("%", "rem"),
            Equal => ("==", "eq"),
            NotEqual => ("!=", "ne"),
            Less => ("<", "lt"),
            LessEqual => ("<=", "le"),
            Greater => (">", "gt"),
            GreaterEqual => (">=", "ge"),
            And | LogicalAnd => ("&", "and"),
            InclusiveOr | LogicalOr => ("|", "or"),
            ExclusiveOr => ("^", "xor"),
            ShiftLeft => ("<<", "shl"),
            ShiftRight => (">>", "shr"),
        };
        let a = self.value(left)?;
        let b = self.value(right)?;
        let element = self.element_of(left)?;
        Ok(match (op, self.type_of(left), self.type_of(right)) {
            (_, TypeInner::Scalar(_), TypeInner::Scalar(_)) => match (op, element) {
                (Add | Subtract | Multiply | ShiftLeft | ShiftRight, Scalar::U32 | Scalar::I32) => {
                    format!("{a}.wrapping_{name}({b})")
                }
                // In WGSL, dividing by zero is dividing by one.
                (Divide | Modulo, Scalar::U32) => format!("({a} {sign} {b}.max(1))"),
                (Divide | Modulo, Scalar::I32) => return unknown("a signed division"),
                _ => format!("({a} {sign} {b})"),
            },
            (_, TypeInner::Matrix { .. }, _) | (_, _, TypeInner::Matrix { .. }) => {
                return unknown((op, "with a matrix"));
            }
            (Modulo, ..) => return unknown("a remainder of vectors"),
            (Divide, ..) if element != Scalar::F32 => return unknown("a division of integer vectors"),
            (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, ..) => format!("{a}.simd_{name}({b})"),
            // The same shift in every lane is much the cheaper instruction.
            (ShiftLeft | ShiftRight, ..) => match self.arena[right] {
                Expression::Splat { value, .. } => format!("({a} {sign} {})", self.value(value)?),
                _ => return unknown("a shift that differs from lane to lane"),
            },
            _ => match self.fused(op, left, right)? {
                Some(fused) => fused,
                None => format!("({} {sign} {})", self.vector(left)?, self.vector(right)?),
            },
        })
    }

    /// A sum or difference with a product as one multiply-add, which is what a GPU's compiler makes of it.
    fn fused(&self, op: BinaryOperator, left: Id, right: Id) -> Result<Option<String>> {
        let factors = |id: Id| match self.arena[id] {
            Expression::Binary { op: BinaryOperator::Multiply, left, right }
                if self.element_of(id) == Ok(Scalar::F32)
                    && !matches!(self.type_of(left), TypeInner::Matrix { .. }) =>
            {
                Some((left, right))
            }
            _ => None,
        };
        let (sign, method, (a, b), term) = match (op, factors(left), factors(right)) {
            (BinaryOperator::Add, _, Some(factors)) => ("", "mul_add", factors, left),
            (BinaryOperator::Add, Some(factors), _) => ("", "mul_add", factors, right),
            (BinaryOperator::Subtract, _, Some(factors)) => ("-", "mul_add", factors, left),
            (BinaryOperator::Subtract, Some(factors), _) => ("", "mul_sub", factors, right),
            _ => return Ok(None),
        };
        Ok(Some(format!("({sign}{}).{method}({}, {})", self.vector(a)?, self.vector(b)?, self.vector(term)?)))
    }

    /// A call of one of WGSL's built-in functions.
    fn math(&self, function: MathFunction, arguments: &[Id]) -> Result<String> {
        use MathFunction::*;
        let values = self.values(arguments)?;
        let is_vector = self.is_vector(arguments[0]);
        let name = format!("{function:?}").to_lowercase();
        Ok(match (function, values.as_slice()) {
            (Abs | Floor | Sqrt, [x]) => format!("{x}.{name}()"),
            (Round, [x]) => format!("{x}.round_ties_even()"),
            (InverseSqrt, [x]) => format!("{x}.sqrt().recip()"),
            (Min | Max, [x, y]) => format!("{x}.{name}({y})"),
            (Clamp, [x, low, high]) => format!("{x}.max({low}).min({high})"),
            (Saturate, [x]) => format!("{x}.max(0.0f32).min(1.0f32)"),
            (Mix, [x, y, share]) => format!("({x} + ({y} - {x}) * {share})"),
            (Fma, [x, y, z]) if is_vector => format!("{x}.mul_add({y}, {z})"),
            (Dot, [x, y]) if is_vector => format!("({x} * {y}).reduce_sum()"),
            (Transpose, [x]) => format!("transpose({x})"),
            (Exp | Exp2 | Log | Log2 | Sin | Sign, [x]) if is_vector => format!("{name}({x})"),
            (Exp | Exp2 | Log | Log2 | Sin | Sign, [x]) => format!("{name}(f32x4::splat(simd, {x}))[0]"),
            _ => return unknown(function),
        })
    }
}
