//! A script that is ready to run.

use super::error::{EvalError, SpannedError};
use super::machine::{self, Instruction};
use super::parser;
use super::variables::{Variable, Variables};
use crate::xml::key::KeyRef;
use crate::xml::value::{Enums, Value};

/// A compiled script, whose variables are handles of type `K`.
#[derive(Clone, Debug)]
pub(crate) struct Script<K> {
    code: Box<[Instruction]>,
    variables: Box<[Variable<K>]>,
    /// Text that is compared with a number may name one of these.
    enums: Enums,
}

impl<K> Script<K> {
    /// Compiles `source`. If it parses, `resolve` is called once for each variable.
    pub(crate) fn compile(
        source: &str,
        enums: &Enums,
        mut resolve: impl FnMut(KeyRef<'_>) -> K,
    ) -> Result<Self, SpannedError> {
        let (code, names) = parser::parse(source, enums)?;
        let variable =
            |name: &str| Variable { name: name.into(), key: resolve(KeyRef::parse(name)) };
        let variables = names.into_iter().map(variable).collect();
        Ok(Self { code: code.into(), variables, enums: enums.clone() })
    }

    /// Runs it, and returns the value of its last statement. Writes before an error stand.
    pub(crate) fn eval(&self, variables: &mut impl Variables<K>) -> Result<Value, EvalError> {
        machine::run(&self.code, &self.variables, &self.enums, variables)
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
