//! A key of a file, resolved to its name on the agent's board.

use std::any::{TypeId, type_name};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::PortValue;
use crate::base::Name;
use crate::base::codec::{self, CodecError};
use crate::cx::or_halt::raise;
use crate::engine::context::private_keys::PrivateKey;
use crate::xml::document::Port;
use crate::xml::literal::{self, LiteralError};
use crate::xml::script::{AccessError, Variables};
use crate::xml::source::Span;
use crate::xml::value::{Enums, Value, ValueType};
use crate::{Board, Halt};

/// MessagePack's null, which stands for a key that is there and empty.
const EMPTY: [u8; 1] = [0xc0];

#[derive(Debug)]
pub(crate) struct Slot {
    pub(crate) name: Name,
    /// A subtree's literal. It is read until the key is written, so an edit reaches running agents.
    initial: Option<Value>,
    /// Where the call gives that.
    literal_at: Option<Span>,
    /// The type of the first typed port that uses the key.
    pub(crate) port_type: OnceLock<PortType>,
    /// Whether a port writes text to it. One that only reads text takes a value of any type.
    pub(crate) is_written_as_text: AtomicBool,
    /// Whether any port names it, so that it exists before its first write.
    pub(crate) is_named_by_port: AtomicBool,
    pub(crate) enums: Enums,
}

impl Slot {
    /// `literal` is the port of a subtree's call that gives the key a value.
    pub(crate) fn new(name: String, literal: Option<&Port>, enums: &Enums) -> Arc<Self> {
        let (initial, literal_at) = literal.map(|it| (it.initial_value(), it.text.span)).unzip();
        let (name, enums) = (name.into(), enums.clone());
        let (is_written_as_text, is_named_by_port) = Default::default();
        let port_type = OnceLock::new();
        Arc::new(Self {
            name,
            initial,
            literal_at,
            port_type,
            is_written_as_text,
            is_named_by_port,
            enums,
        })
    }

    pub(crate) fn as_private(&self) -> PrivateKey {
        let literal = self.initial.as_ref().map(|value| value.to_string().into());
        PrivateKey { name: self.name.clone(), literal }
    }

    /// Where a subtree's call gives the key a literal that is no `T`, and why it is none.
    pub(crate) fn bad_literal<T: PortValue>(&self) -> Option<(Span, LiteralError)> {
        let parsed = literal::parse::<T>(&self.initial.as_ref()?.to_string(), &self.enums);
        self.literal_at.zip(parsed.err())
    }

    /// The type that its values must have.
    fn required_type(&self) -> Option<&PortType> {
        let is_text = |it: &PortType| it.id == TypeId::of::<String>();
        self.port_type
            .get()
            .filter(|it| !is_text(it) || self.is_written_as_text.load(Ordering::Relaxed))
    }

    pub(crate) fn get(&self, board: &Board) -> Result<Value, AccessError> {
        match board.with_encoded(&self.name, codec::decode::<Option<Value>>) {
            None => self.initial.clone().ok_or(AccessError::Missing),
            Some(Ok(Ok(value))) => value.ok_or(AccessError::Missing),
            Some(_) => Err(AccessError::Opaque),
        }
    }

    /// Writes `value` as the type that the key already has, and returns what was stored.
    pub(crate) fn set(&self, board: &Board, value: Value) -> Result<Value, AccessError> {
        let bytes = match (self.required_type(), self.get(board)) {
            (Some(port_type), _) => (port_type.encode)(&value, &self.enums),
            (None, Ok(old)) => codec::encode(&self.conform(&value, old.value_type())?),
            (None, Err(_)) => codec::encode(&value),
        };
        let bytes = bytes.map_err(refused)?;
        let stored = codec::decode(&bytes).unwrap_or(value);
        board.set_encoded(&self.name, bytes).map_err(refused)?;
        Ok(stored)
    }

    /// Text stays text, and a number stays a number. One that its key's kind of number cannot hold
    /// is left as it is, for the board to refuse if a Rust type is at stake.
    fn conform(&self, value: &Value, to: ValueType) -> Result<Value, AccessError> {
        if to == ValueType::Text {
            return Ok(value.convert(to, &self.enums)?);
        }
        let number = value.to_number(&self.enums).ok_or_else(|| value.mismatch(to))?;
        let converted = number.convert(to, &self.enums).ok();
        Ok(converted.filter(|it| it.as_real() == number.as_real()).unwrap_or(number))
    }

    /// Copies a value of any type from `source`. Gives whether that had one.
    pub(crate) fn copy(&self, board: &Board, source: &Self) -> Result<bool, Halt> {
        let written = match source.get(board) {
            Ok(value) => self.set(board, value).map(drop),
            Err(AccessError::Missing) => return Ok(false),
            Err(opaque) => match board.with_encoded(&source.name, <[u8]>::to_vec) {
                Some(Ok(bytes)) => board.set_encoded(&self.name, bytes).map_err(refused),
                _ => return Err(source.raise(opaque)),
            },
        };
        written.map(|()| true).map_err(|cause| self.raise(cause))
    }

    /// Ends the node that is running with an error about this key.
    pub(crate) fn raise(&self, cause: AccessError) -> Halt {
        raise(PortError { key: self.name.to_string(), cause })
    }

    pub(crate) fn unset(&self, board: &Board) {
        board.unset_local(&self.name);
        if self.initial.is_some() {
            // Or the literal would show again. With the old value gone, no type can refuse this.
            let _ = board.set_encoded(&self.name, EMPTY.into());
        }
    }

    /// A number that changes with each write of the key, unless the key has no value.
    pub(crate) fn stamp(&self, board: &Board) -> Option<u64> {
        board.count_writes(&self.name).or(self.initial.as_ref().map(|_| 0))
    }
}

/// A port could not be read or written. It is the cause of the node's [`Halt::Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("key `{key}`: {cause}")]
pub struct PortError {
    /// The name of the port's key on the board.
    pub key: String,
    cause: AccessError,
}

pub(crate) fn refused(CodecError(cause): CodecError) -> AccessError {
    AccessError::Refused(cause)
}

impl Variables<Arc<Slot>> for &Board {
    fn get(&self, slot: &Arc<Slot>) -> Result<Value, AccessError> {
        slot.get(self)
    }

    fn set(&mut self, slot: &Arc<Slot>, value: Value) -> Result<Value, AccessError> {
        let exists = slot.is_named_by_port.load(Ordering::Relaxed);
        if !exists && slot.get(self) == Err(AccessError::Missing) {
            return Err(AccessError::Missing);
        }
        slot.set(self, value)
    }

    fn create(&mut self, slot: &Arc<Slot>, value: Value) -> Result<Value, AccessError> {
        slot.set(self, value)
    }
}

/// The Rust type of a port.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PortType {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// The saved form of a value, as this type.
    encode: fn(&Value, &Enums) -> Result<Vec<u8>, CodecError>,
}

impl PortType {
    pub(crate) fn of<T: PortValue>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            encode: |value, enums| codec::encode(&coerce::<T>(value, enums)?),
        }
    }
}

/// A script's value as a `T`, read as the same text would be in a port.
pub(super) fn coerce<T: PortValue>(value: &Value, enums: &Enums) -> Result<T, CodecError> {
    literal::parse(&value.to_string(), enums).map_err(CodecError::new)
}
