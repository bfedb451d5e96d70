//! Writes MessagePack in the shapes that `serde_json` would choose.
//!
//! `rmp_serde`'s own encoder differs where types that survive JSON can tell: it trusts the lengths
//! that a `Serialize` announces, writes unit structs as lists and all 128-bit integers as bytes,
//! and sets no limit on nesting.

#[cfg(feature = "bevy")]
use std::{panic::Location, sync::LazyLock};

use rmp::Marker;
use rmp::encode::{self, ByteBuf};
use serde::ser::{self, Serialize};

use super::error::{CodecError, MAX_NESTING};
use super::ids::is_writing_id;

/// What `()` and `None` are written as.
pub(crate) const UNIT: &[u8] = &[Marker::Null.to_u8()];

type Done = Result<(), CodecError>;

#[derive(Default)]
pub(super) struct Encoder {
    out: ByteBuf,
    depth: usize,
    /// Whether to refuse a `Some` that would be read as `None`.
    is_exact: bool,
    /// The code that gave it its last `u64`.
    #[cfg(feature = "bevy")]
    caller: Option<&'static Location<'static>>,
}

impl Encoder {
    pub(super) fn append(value: &impl Serialize, is_exact: bool, out: &mut Vec<u8>) -> Done {
        let mut encoder = Self { out: std::mem::take(out).into(), is_exact, ..Self::default() };
        let result = value.serialize(&mut encoder);
        *out = encoder.out.into();
        result
    }

    /// Leaves room for a short header, which is written once the items have been counted.
    #[inline]
    fn open(&mut self, is_map: bool, variant: Option<&str>) -> Result<Items<'_>, CodecError> {
        let outer_depth = self.depth;
        variant.map(|variant| self.open_variant(variant)).transpose()?;
        self.descend()?;
        let header = self.out.as_slice().len();
        self.out.as_mut_vec().push(0);
        Ok(Items { encoder: self, header, outer_depth, is_map, len: 0 })
    }

    fn open_variant(&mut self, variant: &str) -> Done {
        self.descend()?;
        encode::write_map_len(&mut self.out, 1).map_err(CodecError::new)?;
        ser::Serializer::serialize_str(self, variant)
    }

    #[inline]
    fn descend(&mut self) -> Done {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(CodecError::too_deep()) } else { Ok(()) }
    }
}

#[cfg(feature = "bevy")]
impl Encoder {
    /// To serde, an `Entity` is a plain `u64`. What tells it from any other, through references,
    /// boxes and transparent wrappers too, is the line of Bevy's that writes it.
    #[track_caller]
    #[inline]
    fn is_given_entity(&mut self, value: u64) -> bool {
        fn writer_of(value: impl Serialize) -> Option<&'static Location<'static>> {
            let mut encoder = Encoder::default();
            value.serialize(&mut encoder).ok().and(encoder.caller)
        }

        // Neither of these two is in the range, so writing them does not ask for the answer.
        static ENTITY_WRITER: LazyLock<Option<&Location<'_>>> = LazyLock::new(|| {
            let writer = writer_of(bevy_ecs::entity::Entity::PLACEHOLDER);
            assert_ne!(writer, writer_of(0_u64), "saving entities needs source locations");
            writer
        });

        self.caller = Some(Location::caller());
        super::ids::is_in_entity_range(value) && self.caller == *ENTITY_WRITER
    }
}

impl ser::Error for CodecError {
    fn custom<T: std::fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

macro_rules! scalars {
    ($($write:ident: $($method:ident($type:ty)),+;)+) => {$($(
        #[inline]
        fn $method(self, value: $type) -> Done {
            encode::$write(&mut self.out, value.into()).map(drop).map_err(CodecError::new)
        }
    )+)+};
}

impl<'a> ser::Serializer for &'a mut Encoder {
    type Ok = ();
    type Error = CodecError;
    type SerializeSeq = Items<'a>;
    type SerializeTuple = Items<'a>;
    type SerializeTupleStruct = Items<'a>;
    type SerializeTupleVariant = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeStruct = Items<'a>;
    type SerializeStructVariant = Items<'a>;

    scalars! {
        write_bool: serialize_bool(bool);
        write_sint: serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64);
        write_uint: serialize_u8(u8), serialize_u16(u16), serialize_u32(u32);
        write_f32: serialize_f32(f32);
        write_f64: serialize_f64(f64);
        write_bin: serialize_bytes(&[u8]);
    }

    #[inline]
    #[cfg_attr(feature = "bevy", track_caller)]
    fn serialize_u64(self, value: u64) -> Done {
        #[cfg(feature = "bevy")]
        if self.is_given_entity(value) {
            let id = i64::try_from(value).map_err(CodecError::new)?;
            return encode::write_i64(&mut self.out, id).map_err(CodecError::new);
        }
        match i64::try_from(value) {
            Ok(id) if is_writing_id() => encode::write_i64(&mut self.out, id),
            _ => encode::write_uint(&mut self.out, value).map(drop),
        }
        .map_err(CodecError::new)
    }

    /// Inlined, a field's name is copied as a constant.
    #[inline(always)]
    fn serialize_str(self, text: &str) -> Done {
        if text.len() >= 32 {
            return encode::write_str(&mut self.out, text).map_err(CodecError::new);
        }
        let out = self.out.as_mut_vec();
        out.push(Marker::FixStr(text.len() as u8).to_u8());
        out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    fn serialize_i128(self, value: i128) -> Done {
        match i64::try_from(value) {
            Ok(small) => self.serialize_i64(small),
            // The decoder reads the same 16 bytes as either type.
            Err(_) => self.serialize_u128(value as u128),
        }
    }

    fn serialize_u128(self, value: u128) -> Done {
        match u64::try_from(value) {
            Ok(small) => self.serialize_u64(small),
            Err(_) => self.serialize_bytes(&value.to_be_bytes()),
        }
    }

    fn serialize_char(self, value: char) -> Done {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_unit(self) -> Done {
        encode::write_nil(&mut self.out).map_err(CodecError::new)
    }

    fn serialize_none(self) -> Done {
        self.serialize_unit()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        let start = self.out.as_slice().len();
        value.serialize(&mut *self)?;
        if self.is_exact && self.out.as_slice()[start..] == *UNIT {
            return Err(CodecError::new(
                "`Some(())` and `Some(None)` would come back as `None`; use a `bool` or a `Result`",
            ));
        }
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Done {
        self.open_variant(variant)?;
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Items<'a>, CodecError> {
        self.open(false, None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Items<'a>, CodecError> {
        self.open(false, None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Items<'a>, CodecError> {
        self.open(false, None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Items<'a>, CodecError> {
        self.open(false, Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Items<'a>, CodecError> {
        self.open(true, None)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Items<'a>, CodecError> {
        self.open(true, None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Items<'a>, CodecError> {
        self.open(true, Some(variant))
    }
}

/// An open list or map.
pub(super) struct Items<'a> {
    encoder: &'a mut Encoder,
    /// Where its header goes.
    header: usize,
    outer_depth: usize,
    is_map: bool,
    len: usize,
}

impl Items<'_> {
    #[inline]
    fn push<T: Serialize + ?Sized>(&mut self, item: &T) -> Done {
        self.len += 1;
        item.serialize(&mut *self.encoder)
    }

    #[inline]
    fn close(self) -> Done {
        self.encoder.depth = self.outer_depth;
        if self.len >= 16 {
            return self.close_long();
        }
        let marker = if self.is_map { Marker::FixMap } else { Marker::FixArray };
        self.encoder.out.as_mut_vec()[self.header] = marker(self.len as u8).to_u8();
        Ok(())
    }

    fn close_long(self) -> Done {
        let len = u32::try_from(self.len).map_err(|_| CodecError::new("it has too many items"))?;
        let mut header = ByteBuf::new();
        let write = if self.is_map { encode::write_map_len } else { encode::write_array_len };
        write(&mut header, len).map_err(CodecError::new)?;
        self.encoder.out.as_mut_vec().splice(self.header..=self.header, header.into_vec());
        Ok(())
    }
}

macro_rules! items {
    ($($trait:ident::$method:ident($($name:ident)?)),+) => {$(
        impl ser::$trait for Items<'_> {
            type Ok = ();
            type Error = CodecError;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? item: &T) -> Done {
                $(ser::Serializer::serialize_str(&mut *self.encoder, $name)?;)?
                self.push(item)
            }

            #[inline]
            fn end(self) -> Done {
                self.close()
            }
        }
    )+};
}

items!(
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name)
);

impl ser::SerializeMap for Items<'_> {
    type Ok = ();
    type Error = CodecError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        key.serialize(&mut *self.encoder)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.push(value)
    }

    fn end(self) -> Done {
        self.close()
    }
}
