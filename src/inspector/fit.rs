//! Whether a new value is like the one that a key holds, and how to say that it is not.

use serde_json::{Map, Value};

/// Why a value is not written.
pub(super) struct Misfit {
    /// The rest of a sentence that begins with the key.
    pub(super) reason: String,
    /// Whether it is wrong for sure. One value cannot show all that its type allows.
    pub(super) is_certain: bool,
}

impl Misfit {
    pub(super) fn wrong(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), is_certain: true }
    }

    fn doubtful(held: &str, new: &str) -> Self {
        Self { reason: format!("holds {held}, and might not take {new}"), is_certain: false }
    }

    fn within(self, part: &str) -> Self {
        Self { reason: format!("has {part} that {}", self.reason), ..self }
    }
}

/// Compares `new` with a value of unknown type. A whole number that replaces a fraction is made
/// one, so that the key goes on showing that it takes them.
pub(super) fn conform(new: &mut Value, held: &Value) -> Result<(), Misfit> {
    match (held, &mut *new) {
        (Value::Number(_) | Value::String(_), Value::Number(number)) if is_fraction(held) => {
            *new = number.as_f64().into();
            Ok(())
        }
        (Value::Number(_), Value::Number(number)) if number.is_f64() => {
            Err(Misfit::doubtful("a whole number", "a fraction"))
        }
        (Value::Number(held), Value::Number(new)) if held.is_u64() && !new.is_u64() => {
            Err(Misfit::doubtful("a whole number", "a negative one"))
        }
        (Value::Array(held), Value::Array(new)) => conform_items(new, held),
        (Value::Object(held), Value::Object(new)) => conform_fields(new, held),
        (_, new) if kind(held) == kind(new) => Ok(()),
        // It may be an `Option`, or an enum of which only some variants have data.
        (_, new)
            if held.is_null() || new.is_null() || may_be_variant(held) && may_be_variant(new) =>
        {
            Err(Misfit::doubtful(kind(held), kind(new)))
        }
        (_, new) => Err(other_kind(new, held)),
    }
}

fn conform_items(new: &mut [Value], held: &[Value]) -> Result<(), Misfit> {
    let count = new.len();
    let pairs = new.iter_mut().zip(held.iter().chain(held.last().into_iter().cycle()));
    let parts = pairs.map(|(new, held)| conform(new, held).map_err(|it| it.within("an item")));
    // It may be a tuple or an array.
    let length = (count != held.len()).then(|| {
        Misfit::doubtful(&format!("a list of {}", held.len()), &format!("one of {count}"))
    });
    worst(parts.filter_map(Result::err).chain(length))
}

fn conform_fields(new: &mut Map<String, Value>, held: &Map<String, Value>) -> Result<(), Misfit> {
    // It may be a map or an enum, as well as a struct.
    let is_same = new.len() == held.len() && new.keys().all(|name| held.contains_key(name));
    let names = (!is_same).then(|| Misfit::doubtful("an object", "one with other fields"));
    let parts = new.iter_mut().filter_map(|(name, new)| {
        Some(conform(new, held.get(name)?).err()?.within(&format!("a field `{name}`")))
    });
    worst(parts.chain(names))
}

/// A doubt about one part must not hide that another is wrong.
fn worst(misfits: impl Iterator<Item = Misfit>) -> Result<(), Misfit> {
    misfits.min_by_key(|misfit| !misfit.is_certain).map_or(Ok(()), Err)
}

/// Says in plain words why the key's Rust type has refused `new`. `cause` is serde's message.
pub(super) fn explain(new: &Value, held: &Value, cause: &str) -> Misfit {
    if !held.is_null() && kind(held) != kind(new) {
        return other_kind(new, held);
    }
    Misfit::wrong(match cause.rsplit_once(", expected ") {
        Some((_, expected)) => format!("cannot hold {new}: it needs {}", plain(expected)),
        None => format!("cannot hold {new}: {cause}"),
    })
}

/// What serde says that it expected, without Rust's names for types.
fn plain(expected: &str) -> String {
    let bits = |sign| expected.strip_prefix(sign)?.parse::<u32>().ok().filter(|bits| *bits <= 64);
    match (expected, bits('u'), bits('i')) {
        (_, Some(bits), _) => format!("a whole number from 0 to {}", (1_i128 << bits) - 1),
        (_, _, Some(bits)) => {
            let end = (1_i128 << bits) / 2;
            format!("a whole number from -{end} to {}", end - 1)
        }
        ("usize", ..) => "a whole number that is not negative".into(),
        ("isize", ..) => "a whole number".into(),
        ("f32" | "f64", ..) => "a number".into(),
        ("a boolean", ..) => "true or false".into(),
        ("a string", ..) => "text".into(),
        ("a sequence", ..) => "a list".into(),
        _ => expected
            .replace("a tuple of size", "a list of")
            .replace("an array of length", "a list of")
            .replace("tuple struct", "a list that makes a")
            .replace("struct ", "an object that makes a "),
    }
}

fn other_kind(new: &Value, held: &Value) -> Misfit {
    Misfit::wrong(format!("holds {}, not {}", kind(held), kind(new)))
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

/// Those that JSON lacks are shown as text.
fn is_fraction(held: &Value) -> bool {
    held.is_f64() || matches!(held.as_str(), Some("NaN" | "inf" | "-inf"))
}

fn may_be_variant(value: &Value) -> bool {
    value.is_string() || value.as_object().is_some_and(|fields| fields.len() == 1)
}
