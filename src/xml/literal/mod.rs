//! The text of a port as a value of the port's type.

mod de;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::task::Poll;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::value::Enums;
use crate::{Halt, Outcome};

/// Parses a literal, by the rules of [`PortValue`](super::PortValue).
pub(crate) fn parse<T: DeserializeOwned>(text: &str, enums: &Enums) -> Result<T, LiteralError> {
    T::deserialize(de::Literal::new(text, enums))
}

/// The literal for `value`, unless that is nothing at all.
pub(crate) fn spell(value: &impl Serialize) -> Option<String> {
    // By way of text, where an `f32` keeps its short form.
    let json = serde_json::to_string(value).ok()?;
    match serde_json::from_str(&json).ok()? {
        serde_json::Value::Null => None,
        serde_json::Value::String(text) => Some(text),
        serde_json::Value::Bool(_) | serde_json::Value::Number(_) => Some(json),
        _ => Some(format!("json:{json}")),
    }
}

pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// A node's status, as ports such as `else` and `if_empty` spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Status {
    Running,
    Success,
    Failure,
    Skipped,
}

impl From<Status> for Poll<Outcome> {
    fn from(status: Status) -> Self {
        match status {
            Status::Running => Self::Pending,
            Status::Success => Self::Ready(Ok(())),
            Status::Failure => Self::Ready(Err(Halt::Failed)),
            Status::Skipped => Self::Ready(Err(Halt::Skipped)),
        }
    }
}

/// A literal is not of the type that its port needs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LiteralError(String);

impl serde::de::Error for LiteralError {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string())
    }
}
