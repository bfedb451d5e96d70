//! What a node holds to read and write its ports as it runs.

use std::fmt;
use std::sync::Arc;

use super::PortValue;
use super::slot::{Slot, coerce, refused};
use crate::cx::in_tree;
use crate::engine::context::setting::Setting;
use crate::xml::script::AccessError;
use crate::xml::value::Value;
use crate::{Board, Halt, Key};

/// A port that a node reads: a literal from the file, or a key. Made by
/// [`Ports::input`](super::Ports::input).
#[derive(Clone)]
pub struct Input<T>(Arc<InputSource<T>>);

enum InputSource<T> {
    Literal(T),
    Key(Key<T>, Arc<Slot>),
    /// The node is being described, or its file is being refused.
    Nothing,
}

impl<T: PortValue> Input<T> {
    pub(super) fn literal(value: Option<T>) -> Self {
        Self(Arc::new(value.map_or(InputSource::Nothing, InputSource::Literal)))
    }

    pub(crate) fn key(slot: Arc<Slot>) -> Self {
        Self(Arc::new(InputSource::Key(Key::named(slot.name.clone()), slot)))
    }

    /// The port's value now. A key that is not set, or does not convert, is a [`Halt::Error`].
    ///
    /// # Panics
    ///
    /// Outside a running tree, as a [`Cx`](crate::Cx) does.
    pub fn get(&self) -> Result<T, Halt> {
        self.try_get()?.ok_or_else(|| match self.slot() {
            Some(slot) => slot.raise(AccessError::Missing),
            None => Halt::Error,
        })
    }

    /// Like [`get`](Self::get), but a key that is not set is `None`.
    pub fn try_get(&self) -> Result<Option<T>, Halt> {
        match &*self.0 {
            InputSource::Literal(value) => Ok(Some(value.clone())),
            InputSource::Key(key, slot) => in_tree(|scope| read(scope.agent().board(), key, slot))
                .map_err(|cause| slot.raise(cause)),
            InputSource::Nothing => Ok(None),
        }
    }

    /// The port as a node's number. A bad literal has been reported, and is read as the default.
    pub(crate) fn into_setting(self) -> Setting<T>
    where
        T: Default,
    {
        match self.slot() {
            Some(_) => Setting::tuned(move |_, _| self.get()),
            None => Setting::Fixed(self.as_literal().cloned().unwrap_or_default()),
        }
    }

    pub(crate) fn as_literal(&self) -> Option<&T> {
        if let InputSource::Literal(value) = &*self.0 { Some(value) } else { None }
    }

    pub(crate) fn slot(&self) -> Option<&Arc<Slot>> {
        if let InputSource::Key(_, slot) = &*self.0 { Some(slot) } else { None }
    }
}

fn read<T: PortValue>(board: &Board, key: &Key<T>, slot: &Slot) -> Result<Option<T>, AccessError> {
    let misfit = match board.try_get(key) {
        Ok(Some(value)) => return Ok(Some(value)),
        other => other.err(),
    };
    match (slot.get(board), misfit) {
        (Ok(value), _) => coerce(&value, &slot.enums).map(Some).map_err(refused),
        (Err(AccessError::Missing), _) | (Err(_), None) => Ok(None),
        (Err(_), Some(misfit)) => Err(AccessError::Refused(misfit.cause)),
    }
}

/// A port that a node writes. Made by [`Ports::output`](super::Ports::output).
#[derive(Clone)]
pub struct Output<T>(Option<Arc<Key<T>>>);

impl<T: PortValue> Output<T> {
    pub(super) fn new(slot: Option<&Arc<Slot>>) -> Self {
        Self(slot.map(|slot| Arc::new(Key::named(slot.name.clone()))))
    }

    /// Writes the port's key. It does nothing if the file names none.
    ///
    /// # Panics
    ///
    /// Outside a running tree, as a [`Cx`](crate::Cx) does.
    pub fn set(&self, value: T) {
        if let Some(key) = &self.0 {
            in_tree(|scope| scope.agent().set(key, value));
        }
    }
}

impl<T> fmt::Debug for Input<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Output<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Output").field(&self.0).finish()
    }
}

/// A port of no particular type.
#[derive(Clone)]
pub(crate) enum Operand {
    Literal(Value),
    Key(Arc<Slot>),
}

impl Operand {
    pub(crate) fn get(&self, board: &Board) -> Option<Value> {
        match self {
            Self::Literal(value) => Some(value.clone()),
            Self::Key(slot) => slot.get(board).ok(),
        }
    }

    pub(crate) fn slot(&self) -> Option<&Arc<Slot>> {
        if let Self::Key(slot) = self { Some(slot) } else { None }
    }
}
