//! What each operator does.

#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use super::error::EvalError;
use super::limits::MAX_TEXT;
use crate::xml::value::{Enums, TOLERANCE, Value, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prefix {
    Negate,
    Complement,
    Not,
}

impl Prefix {
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Complement => "~",
            Self::Not => "!",
        }
    }

    pub(super) fn apply(self, value: &Value) -> Result<Value, EvalError> {
        let real = value.as_real().ok_or(EvalError::Operand(self.symbol()))?;
        Ok(match self {
            Self::Negate => {
                exact(value).and_then(i64::checked_neg).map_or(Value::Real(-real), Value::Int)
            }
            Self::Complement => Value::Int(!whole(value)?),
            Self::Not => Value::Bool(real == 0.0),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Infix {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Add,
    Subtract,
    Join,
    Multiply,
    Divide,
}

impl Infix {
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::BitAnd => "&",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Join => "..",
            Self::Multiply => "*",
            Self::Divide => "/",
        }
    }

    pub(super) fn apply(
        self,
        left: &Value,
        right: &Value,
        enums: &Enums,
    ) -> Result<Value, EvalError> {
        let undefined = || EvalError::Operands {
            operator: self.symbol(),
            left: left.value_type(),
            right: right.value_type(),
        };
        let real = |op: fn(f64, f64) -> f64| {
            let (a, b) = left.as_real().zip(right.as_real()).ok_or_else(undefined)?;
            Ok(Value::Real(op(a, b)))
        };
        // A sum of integers stays one while it fits, so that counters do not turn into reals.
        let int = |op: fn(i64, i64) -> Option<i64>| op(exact(left)?, exact(right)?).map(Value::Int);
        let is_text = |value| matches!(value, &Value::Text(_));
        match self {
            Self::Or => Ok(Value::Bool(left.truth(enums)? | right.truth(enums)?)),
            Self::And => Ok(Value::Bool(left.truth(enums)? & right.truth(enums)?)),
            Self::BitOr => Ok(Value::Int(whole(left)? | whole(right)?)),
            Self::BitXor => Ok(Value::Int(whole(left)? ^ whole(right)?)),
            Self::BitAnd => Ok(Value::Int(whole(left)? & whole(right)?)),
            Self::Add if is_text(left) && is_text(right) => join(left, right),
            Self::Add => int(i64::checked_add).map_or_else(|| real(|a, b| a + b), Ok),
            Self::Subtract => int(i64::checked_sub).map_or_else(|| real(|a, b| a - b), Ok),
            Self::Join if is_text(left) || is_text(right) => join(left, right),
            Self::Join => Err(undefined()),
            Self::Multiply => real(|a, b| a * b),
            Self::Divide => real(|a, b| a / b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Equal,
    NotEqual,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
}

impl Comparison {
    pub(super) fn holds(
        self,
        left: &Value,
        right: &Value,
        enums: &Enums,
    ) -> Result<bool, EvalError> {
        let real = |value: &Value| {
            let real = value.to_number(enums).and_then(|number| number.as_real());
            real.ok_or_else(|| value.mismatch(ValueType::Real))
        };
        let (order, near) = match (left, right) {
            (Value::Text(a), Value::Text(b)) => (Some(a.cmp(b)), false),
            (Value::Int(a), Value::Int(b)) => (Some(a.cmp(b)), false),
            _ => {
                let (a, b) = (real(left)?, real(right)?);
                (a.partial_cmp(&b), (a - b).abs() <= TOLERANCE)
            }
        };
        let equal = near || order.is_some_and(Ordering::is_eq);
        Ok(match self {
            Self::Equal => equal,
            Self::NotEqual => !equal,
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::LessOrEqual => order.is_some_and(Ordering::is_le),
            Self::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Assignment {
    /// `:=`
    Create,
    /// `=`
    Set,
    /// `+=` and its like.
    Update(Infix),
}

/// An integer that has not been through floating point.
fn exact(value: &Value) -> Option<i64> {
    if let Value::Real(_) = value { None } else { value.as_int() }
}

fn whole(value: &Value) -> Result<i64, EvalError> {
    value.as_int().ok_or_else(|| value.mismatch(ValueType::Int).into())
}

fn join(left: &Value, right: &Value) -> Result<Value, EvalError> {
    let text = format!("{left}{right}");
    if text.len() > MAX_TEXT { Err(EvalError::TextTooLong) } else { Ok(Value::Text(text.into())) }
}
