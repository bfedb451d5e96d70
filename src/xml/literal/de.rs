//! A serde format whose input is the text of one port.

use serde::de::value::SeqDeserializer;
use serde::de::{
    DeserializeOwned, Deserializer, Error, Expected, IntoDeserializer, Unexpected, Visitor,
};

use super::LiteralError;
use crate::xml::value::{Enums, Value, boolean};

type Result<T> = std::result::Result<T, LiteralError>;
type Names = &'static [&'static str];

/// Parses a literal, by the rules of [`PortValue`](crate::xml::PortValue).
pub(crate) fn parse<T: DeserializeOwned>(text: &str, enums: &Enums) -> Result<T> {
    T::deserialize(Literal::new(text, enums))
}

#[derive(Clone, Copy)]
struct Literal<'a> {
    text: &'a str,
    enums: &'a Enums,
    /// An item has no `;` left to split on, so a recursive type would descend into it for ever.
    is_item: bool,
}

impl<'de> Literal<'de> {
    fn new(text: &'de str, enums: &'de Enums) -> Self {
        Self { text, enums, is_item: false }
    }

    fn word(self) -> &'de str {
        self.text.trim()
    }

    fn mismatch(self, expected: &dyn Expected) -> LiteralError {
        Error::invalid_value(Unexpected::Str(self.text), expected)
    }

    fn needs_json<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let expected: &dyn Expected = &visitor;
        Err(Error::custom(format_args!("{expected} must be written as JSON, after `json:`")))
    }

    fn any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match Value::infer(self.text) {
            Value::Int(int) => visitor.visit_i64(int),
            Value::Real(real) => visitor.visit_f64(real),
            _ => visitor.visit_borrowed_str(self.text),
        }
    }

    fn boolean<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let flag = boolean(self.word()).ok_or_else(|| self.mismatch(&"true, false, 1 or 0"))?;
        visitor.visit_bool(flag)
    }

    /// The visitor checks the range of its own type.
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let word = self.word();
        if let Some(int) = word.parse().ok().or_else(|| self.enums.get(word)) {
            visitor.visit_i64(int)
        } else if let Ok(int) = word.parse() {
            visitor.visit_u64(int)
        } else if let Ok(int) = word.parse() {
            visitor.visit_i128(int)
        } else if let Ok(int) = word.parse() {
            visitor.visit_u128(int)
        } else {
            Err(self.mismatch(&"an integer"))
        }
    }

    fn real<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.word().parse().map_err(|_| self.mismatch(&"a number"))?)
    }

    fn option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.text.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.word().is_empty() { visitor.visit_unit() } else { Err(self.mismatch(&"nothing")) }
    }

    fn list<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_item {
            return self.needs_json(visitor);
        }
        let items =
            self.text.split_terminator(';').map(|text| Self { text, is_item: true, ..self });
        SeqDeserializer::new(items).deserialize_any(visitor)
    }

    fn variant<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self.word().into_deserializer())
    }
}

/// Defines methods that defer to JSON after its prefix, and otherwise to a method of [`Literal`].
macro_rules! json_or {
    ($($plain:ident: $($method:ident($($arg:ident: $ty:ty),*)),+;)+) => {$($(
        fn $method<V: Visitor<'de>>(self, $($arg: $ty,)* visitor: V) -> Result<V::Value> {
            let Some(json) = self.text.trim_start().strip_prefix("json:") else {
                return self.$plain(visitor);
            };
            let mut json = serde_json::Deserializer::from_str(json);
            let value = json.$method($($arg,)* visitor).map_err(Error::custom)?;
            json.end().map_err(Error::custom)?;
            Ok(value)
        }
    )+)+};
}

impl<'de> Deserializer<'de> for Literal<'de> {
    type Error = LiteralError;

    json_or! {
        any: deserialize_any(), deserialize_ignored_any();
        boolean: deserialize_bool();
        integer: deserialize_i8(), deserialize_i16(), deserialize_i32(), deserialize_i64(),
            deserialize_i128(), deserialize_u8(), deserialize_u16(), deserialize_u32(),
            deserialize_u64(), deserialize_u128();
        real: deserialize_f32(), deserialize_f64();
        option: deserialize_option();
        unit: deserialize_unit(), deserialize_unit_struct(name: &'static str);
        list: deserialize_seq(), deserialize_bytes(), deserialize_byte_buf(),
            deserialize_tuple(len: usize),
            deserialize_tuple_struct(name: &'static str, len: usize),
            deserialize_struct(name: &'static str, fields: Names);
        variant: deserialize_enum(name: &'static str, variants: Names);
        needs_json: deserialize_map();
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.text)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }
}

impl<'de> IntoDeserializer<'de, LiteralError> for Literal<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
