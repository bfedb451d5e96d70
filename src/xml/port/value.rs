//! The types that a port can have.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a port can carry: any serde type that a board can hold.
///
/// | Type | As a literal |
/// |---|---|
/// | `bool` | `0`, `1`, or `true` and `false` in lower, Title or UPPER case |
/// | numbers | a numeral; for integers, also a [registered name](crate::xml::Registry::enumerate) |
/// | `String` | the text itself |
/// | lists, tuples, structs | the items or fields in order, split on `;` |
/// | enums | the name of a unit variant |
/// | `Option` | nothing for `None` |
/// | all but `String` | `json:` and then JSON |
pub trait PortValue: crate::KeyValue + Serialize + DeserializeOwned {}

impl<T: crate::KeyValue + Serialize + DeserializeOwned> PortValue for T {}
