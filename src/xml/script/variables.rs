//! How a script reaches the blackboard.

use super::error::{AccessError, EvalError};
use crate::xml::value::Value;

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

#[derive(Clone, Debug)]
pub(super) struct Variable<K> {
    pub(super) name: Box<str>,
    pub(super) key: K,
}

impl<K> Variable<K> {
    pub(super) fn access(
        &self,
        with: impl FnOnce(&K) -> Result<Value, AccessError>,
    ) -> Result<Value, EvalError> {
        with(&self.key).map_err(|cause| EvalError::Variable { name: self.name.to_string(), cause })
    }
}
