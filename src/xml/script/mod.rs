//! BehaviorTree.CPP's script language.
//!
//! A script compiles to a flat list of instructions for a stack machine. Only the parser recurses,
//! and only as deep as the script nests, so no length of `1+1+…` can overflow the stack.

mod error;
mod lexer;
mod machine;
mod operator;
mod parser;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use error::SyntaxError;
pub(crate) use error::{AccessError, EvalError};
use machine::Instruction;

use super::diagnostic::{ErrorKind, Report};
use super::document::Key;
use super::source::Text;
use super::value::{Enums, Value};

/// Bytes of source.
const MAX_LENGTH: usize = 64 << 10;
/// Levels of parentheses, prefixes, assignments and `?` arms.
const MAX_NESTING: usize = 64;
/// Bytes in a joined text, which `s += s` would otherwise double without end.
const MAX_TEXT: usize = 64 << 10;

/// A syntax error, and the bytes of the script that it is about.
pub(crate) type Fault = (Range<usize>, SyntaxError);

/// The blackboard, as a script sees it through handles of type `K`.
///
/// An entry with a type keeps it: writes pass the value through [`Value::convert`]. They return
/// what was stored, which is the value of the assignment.
pub(crate) trait Variables<K> {
    fn get(&self, key: &K) -> Result<Value, AccessError>;

    /// Writes an entry that must exist.
    fn set(&mut self, key: &K, value: Value) -> Result<Value, AccessError>;

    /// Writes an entry, creating it if need be.
    fn create(&mut self, key: &K, value: Value) -> Result<Value, AccessError>;
}

/// A compiled script, whose variables are handles of type `K`.
#[derive(Clone, Debug)]
pub(crate) struct Script<K> {
    code: Box<[Instruction]>,
    variables: Box<[Variable<K>]>,
    /// Text that is compared with a number may name one of these.
    enums: Enums,
}

#[derive(Clone, Debug)]
struct Variable<K> {
    name: Box<str>,
    key: K,
}

impl<K> Script<K> {
    /// Compiles `source`. If it parses, `resolve` is called once for each variable.
    pub(crate) fn compile(
        source: &str,
        enums: &Enums,
        mut resolve: impl FnMut(Key<'_>) -> K,
    ) -> Result<Self, Fault> {
        let (code, names) = parser::parse(source, enums)?;
        let variable = |name: &str| Variable { name: name.into(), key: resolve(Key::parse(name)) };
        let variables = names.into_iter().map(variable).collect();
        Ok(Self { code: code.into(), variables, enums: enums.clone() })
    }

    /// Compiles an attribute's value, and reports an error at its place in the file.
    pub(crate) fn compile_attribute(
        source: &Text,
        enums: &Enums,
        resolve: impl FnMut(Key<'_>) -> K,
        report: &mut Report,
    ) -> Option<Self> {
        match Self::compile(source.as_str(), enums, resolve) {
            Ok(script) => Some(script),
            Err((part, error)) => {
                report.error(report.span_within(source, part), ErrorKind::Script(error));
                None
            }
        }
    }

    /// Runs it, and returns the value of its last statement. Writes before an error stand.
    pub(crate) fn eval(&self, variables: &mut impl Variables<K>) -> Result<Value, EvalError> {
        machine::run(self, variables)
    }

    /// Runs it as a condition.
    pub(crate) fn test(&self, variables: &mut impl Variables<K>) -> Result<bool, EvalError> {
        Ok(self.eval(variables)?.truth(&self.enums)?)
    }

    /// Every key that it may read or write.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &K> {
        self.variables.iter().map(|variable| &variable.key)
    }
}
