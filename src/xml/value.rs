//! The dynamic values of scripts, and the conversions between them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// How far apart two numbers may be and still be equal.
pub(crate) const TOLERANCE: f64 = f32::EPSILON as f64;

/// Registered enum names, and their values. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Enums(Arc<BTreeMap<Box<str>, i64>>);

impl Enums {
    pub(crate) fn insert(&mut self, name: &str, value: i64) {
        Arc::make_mut(&mut self.0).insert(name.into(), value);
    }

    pub(crate) fn get(&self, name: &str) -> Option<i64> {
        self.0.get(name).copied()
    }
}

/// The type of a value in a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    /// A 64-bit signed integer.
    Int,
    /// A 64-bit float.
    Real,
    /// A string.
    Text,
    /// True or false, which also serve as the numbers 1 and 0.
    Bool,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "an integer",
            Self::Real => "a real number",
            Self::Text => "text",
            Self::Bool => "a boolean",
        })
    }
}

/// A value has no equal in the type that was needed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot convert {value:?} to {to}")]
pub(crate) struct ConvertError {
    /// The value as text, cut short if it is long.
    value: String,
    /// The type that was needed.
    to: ValueType,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Int(i64),
    Real(f64),
    Text(Arc<str>),
    Bool(bool),
}

impl Value {
    /// An untyped literal: an integer if it parses as one, else a real, else text.
    pub(crate) fn infer(text: &str) -> Self {
        Self::numeral(text).unwrap_or_else(|| Self::Text(text.into()))
    }

    fn numeral(text: &str) -> Option<Self> {
        // Rust would also take words such as "nan" and "infinity" for numbers.
        let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real);
        text.parse().ok().map(Self::Int).or_else(real)
    }

    pub(crate) fn value_type(&self) -> ValueType {
        match self {
            Self::Int(_) => ValueType::Int,
            Self::Real(_) => ValueType::Real,
            Self::Text(_) => ValueType::Text,
            Self::Bool(_) => ValueType::Bool,
        }
    }

    /// This as a real, unless it is text.
    pub(crate) fn as_real(&self) -> Option<f64> {
        match *self {
            Self::Int(int) => Some(int as f64),
            Self::Real(real) => Some(real),
            Self::Bool(flag) => Some(flag.into()),
            Self::Text(_) => None,
        }
    }

    /// This as an integer, if it is a whole number in range.
    pub(crate) fn as_int(&self) -> Option<i64> {
        const END: f64 = -(i64::MIN as f64);
        match *self {
            Self::Int(int) => Some(int),
            Self::Real(real) if real.fract() == 0.0 && (-END..END).contains(&real) => {
                Some(real as i64)
            }
            Self::Bool(flag) => Some(flag.into()),
            Self::Real(_) | Self::Text(_) => None,
        }
    }

    /// This as a number, reading text as a boolean, an enum's name or a numeral.
    pub(crate) fn to_number(&self, enums: &Enums) -> Option<Self> {
        let Self::Text(text) = self else {
            return Some(self.clone());
        };
        let text = text.trim();
        Self::numeral(text)
            .or_else(|| boolean(text).map(Self::Bool))
            .or_else(|| enums.get(text).map(Self::Int))
    }

    /// Whether this is true as a condition: a number other than zero, or text that reads as one.
    pub(crate) fn truth(&self, enums: &Enums) -> Result<bool, ConvertError> {
        let real = self.to_number(enums).and_then(|number| number.as_real());
        real.map(|real| real != 0.0).ok_or_else(|| self.mismatch(ValueType::Bool))
    }

    /// What an entry of type `to` holds after this is assigned to it. A fraction is never cut off.
    pub(crate) fn convert(&self, to: ValueType, enums: &Enums) -> Result<Self, ConvertError> {
        let number = || self.to_number(enums);
        let converted = match to {
            ValueType::Int => number().and_then(|it| it.as_int()).map(Self::Int),
            ValueType::Real => number().and_then(|it| it.as_real()).map(Self::Real),
            ValueType::Bool => Some(Self::Bool(self.truth(enums)?)),
            ValueType::Text => Some(Self::Text(self.to_string().into())),
        };
        converted.ok_or_else(|| self.mismatch(to))
    }

    /// Whether a switch takes the two for equal: as text, as integers, or as reals that are near.
    pub(crate) fn matches(&self, other: &Self, enums: &Enums) -> bool {
        match (self.to_number(enums), other.to_number(enums)) {
            (Some(Self::Int(a)), Some(Self::Int(b))) => a == b,
            (Some(a), Some(b)) => {
                a.as_real().zip(b.as_real()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE)
            }
            _ => self == other,
        }
    }

    pub(crate) fn mismatch(&self, to: ValueType) -> ConvertError {
        ConvertError { value: self.to_string().chars().take(64).collect(), to }
    }
}

/// The boolean that `text` spells, if it spells one.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => int.fmt(f),
            Self::Real(real) => real.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Bool(flag) => u8::from(*flag).fmt(f),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Scalar)
    }
}

/// Unlike a derived one, it copies no list only to refuse it.
struct Scalar;

impl Visitor<'_> for Scalar {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a boolean or text")
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, int: i64) -> Result<Value, E> {
        Ok(Value::Int(int))
    }

    fn visit_u64<E: de::Error>(self, int: u64) -> Result<Value, E> {
        Ok(int.try_into().map_or(Value::Real(int as f64), Value::Int))
    }

    fn visit_f64<E: de::Error>(self, real: f64) -> Result<Value, E> {
        Ok(Value::Real(real))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }
}
