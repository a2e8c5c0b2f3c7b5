//! Statements.

use naga::{Block, Expression, Handle, Statement, SwitchCase, SwitchValue};

use crate::Result;
use crate::expression::Scope;
use crate::translation::{function_name, unknown};

/// The numbers of the labels that `break` and `continue` go to, which grow with each loop or switch within another.
#[derive(Clone, Copy, Default)]
pub struct Labels {
    /// The innermost loop or switch, which `break` leaves.
    whole: usize,
    /// The body of the innermost loop, which `continue` leaves.
    turn: usize,
}

impl Scope<'_> {
    /// The Rust for a list of statements.
    pub fn block(&self, block: &Block, labels: Labels) -> Result<String> {
        block.iter().map(|statement| self.statement(statement, labels)).collect()
    }

    fn statement(&self, statement: &Statement, labels: Labels) -> Result<String> {
        let next = labels.whole + 1;
        Ok(match statement {
            Statement::Emit(range) => {
                let values = range.clone().filter(|&handle| !self.is_pointer(handle));
                values.map(|handle| Ok(self.bind(handle, self.define(handle)?))).collect::<Result<_>>()?
            }
            Statement::Block(inner) => self.block(inner, labels)?,
            // A branch that the shape rules out may use what only a GPU has.
            Statement::If { condition, accept, reject } => match self.value(*condition)?.as_str() {
                "true" => self.block(accept, labels)?,
                "false" => self.block(reject, labels)?,
                condition => format!(
                    "if {condition} {{\n{}}} else {{\n{}}}\n",
                    self.block(accept, labels)?,
                    self.block(reject, labels)?
                ),
            },
            Statement::Loop { body, continuing, break_if: None } => {
                let inner = Labels { whole: next, turn: next };
                let body = self.block(body, inner)?;
                format!("'whole{next}: loop {{\n'turn{next}: {{\n{body}}}\n{}}}\n", self.block(continuing, inner)?)
            }
            Statement::Switch { selector, cases } => {
                let inner = Labels { whole: next, ..labels };
                let arms: String = cases.iter().map(|case| self.arm(case, inner)).collect::<Result<_>>()?;
                format!("'whole{next}: {{ match {} {{\n{arms}}} }}\n", self.value(*selector)?)
            }
            Statement::Break => format!("break 'whole{};\n", labels.whole),
            Statement::Continue => format!("break 'turn{};\n", labels.turn),
            Statement::Return { value: None } => "return;\n".to_owned(),
            Statement::Return { value: Some(value) } => format!("return {};\n", self.value(*value)?),
            Statement::ControlBarrier(_) | Statement::MemoryBarrier(_) => String::new(),
            Statement::WorkGroupUniformLoad { pointer, result } => self.bind(*result, self.load(*pointer)?),
            Statement::Store { pointer, value } => self.store(*pointer, *value)?,
            Statement::Call { function, arguments, result } => {
                let call = self.call(*function, arguments)?;
                match result {
                    Some(result) => self.bind(*result, call),
                    None => call + ";\n",
                }
            }
            other => return unknown(other),
        })
    }

    fn arm(&self, case: &SwitchCase, labels: Labels) -> Result<String> {
        let pattern = match case.value {
            SwitchValue::U32(value) => value.to_string(),
            SwitchValue::I32(value) => value.to_string(),
            SwitchValue::Default => "_".to_owned(),
        };
        Ok(if case.fall_through {
            pattern + " | "
        } else {
            format!("{pattern} => {{\n{}}}\n", self.block(&case.body, labels)?)
        })
    }

    fn store(&self, pointer: Handle<Expression>, value: Handle<Expression>) -> Result<String> {
        let stored = self.value(value)?;
        Ok(match self.buffer_element(pointer)? {
            Some((buffer, index)) if self.is_vector(value) => {
                format!("{buffer}.write({index}, {stored}.to_array());\n")
            }
            Some((buffer, index)) => format!("{buffer}.write({index}, {stored});\n"),
            None => format!("{} = {stored};\n", self.place(pointer)?),
        })
    }

    fn call(&self, function: Handle<naga::Function>, arguments: &[Handle<Expression>]) -> Result<String> {
        let arguments = self.values(arguments)?.join(", ");
        // The three functions of lib/view.wgsl that look across a vector's lanes, however many it has.
        Ok(match self.variant.module.functions[function].name.as_deref() {
            Some("total") => format!("{arguments}.reduce_sum()"),
            Some("highest") => format!("{arguments}.reduce_max()"),
            Some("lane_numbers") => {
                let numbers: Vec<u32> = (0..self.types.lanes).collect();
                format!("{}::load_array(simd, {numbers:?})", self.types.vector(naga::Scalar::U32)?)
            }
            _ => {
                self.called.borrow_mut().insert(function);
                format!("{}(g, {arguments})", function_name(function))
            }
        })
    }
}
