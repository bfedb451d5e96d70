//! From a value back to the text of a port.

use serde::Serialize;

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
