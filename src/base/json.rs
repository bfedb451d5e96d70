//! Stored values as JSON, for people to read.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::codec;

/// Shows any stored value. What JSON lacks (NaN, bytes, keys that are not text) becomes text or a
/// list, where `serde_json`'s own `Value` would lose it or refuse.
pub(crate) fn readable(stored: &[u8]) -> Value {
    match codec::decode(stored) {
        Ok(Readable(value)) => value,
        Err(cause) => format!("<unreadable: {cause}>").into(),
    }
}

struct Readable(Value);

impl<'de> Deserialize<'de> for Readable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader).map(Self)
    }
}

struct Reader;

macro_rules! as_is {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )+};
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a stored value")
    }

    as_is!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_str(&str), visit_bytes(&[u8]));

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    /// By way of its shortest decimal form, so that `0.1` does not show as `0.10000000149`.
    fn visit_f32<E: Error>(self, value: f32) -> Result<Value, E> {
        self.visit_f64(value.to_string().parse().unwrap_or(value.into()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value, E> {
        Ok(if value.is_finite() { value.into() } else { value.to_string().into() })
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<Value, S::Error> {
        let items = std::iter::from_fn(|| items.next_element::<Readable>().transpose());
        items.map(|item| Ok(item?.0)).collect()
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<Value, M::Error> {
        let mut map = Map::new();
        while let Some((Readable(key), Readable(value))) = entries.next_entry()? {
            let key = match key {
                Value::String(text) => text,
                // Quoting keys inside keys would double their length at each level.
                other => other.to_string().replace(['"', '\\'], ""),
            };
            map.insert(key, value);
        }
        Ok(map.into())
    }
}
