//! Finding the ids of agents and of Bevy's entities in users' values, so that they can be replaced
//! when an agent changes stage.
//!
//! An id is written as MessagePack's 64-bit signed integer, which no other number that is not
//! negative ever is. It reads as the same number, and another fits in its place.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use rmp::Marker;
use serde::Serializer;

thread_local! {
    // Ids are written and loaded from within serde's calls, which pass nothing along.
    static IS_WRITING_ID: Cell<bool> = const { Cell::new(false) };
    static RENAMING: RefCell<Option<Renaming>> = const { RefCell::new(None) };
}

/// Set in an entity's id, whose low half counts down from the top, and in no agent's.
pub(crate) const ENTITY_BIT: u32 = 1 << 31;

pub(super) fn is_in_entity_range(id: u64) -> bool {
    id & u64::from(ENTITY_BIT) != 0
}

/// To any other serializer than the crate's own, this is a plain `u64`.
pub(crate) fn serialize_id<S: Serializer>(id: u64, serializer: S) -> Result<S::Ok, S::Error> {
    struct Done;

    impl Drop for Done {
        fn drop(&mut self) {
            IS_WRITING_ID.set(false);
        }
    }

    IS_WRITING_ID.set(true);
    let _done = Done;
    serializer.serialize_u64(id)
}

#[inline]
pub(super) fn is_writing_id() -> bool {
    IS_WRITING_ID.get()
}

/// The ids that take the place of saved ones.
#[derive(Default)]
pub(crate) struct Renaming {
    new_ids: HashMap<u64, u64>,
    next_spare: Option<u64>,
    /// The same by their hashes, as far as that has been needed, and the pairs that it lacks.
    new_hashes: HashMap<u32, u32>,
    unhashed: Vec<(u64, u64)>,
    /// One that is not here stays as it is, and is added.
    new_entities: HashMap<u64, u64>,
}

impl Renaming {
    /// The first id that is not among `pairs` is given `spare`, the next the one below, and so on.
    /// With `None` they stay as they are.
    pub(crate) fn new(pairs: Vec<(u64, u64)>, spare: Option<u64>) -> Self {
        let new_ids = pairs.iter().copied().collect();
        Self { new_ids, next_spare: spare, unhashed: pairs, ..Self::default() }
    }

    pub(crate) fn with_entities(self, new_entities: HashMap<u64, u64>) -> Self {
        Self { new_entities, ..self }
    }

    /// Applies it to all that `load` passes through [`rename`] and [`rename_in`].
    pub(crate) fn during<T>(self, load: impl FnOnce() -> T) -> T {
        struct Outer(Option<Renaming>);

        impl Drop for Outer {
            fn drop(&mut self) {
                RENAMING.set(self.0.take());
            }
        }

        let _outer = Outer(RENAMING.replace(Some(self)));
        load()
    }

    fn new_id(&mut self, old: u64) -> u64 {
        if is_in_entity_range(old) {
            return *self.new_entities.entry(old).or_insert(old);
        }
        *self.new_ids.entry(old).or_insert_with(|| {
            let new =
                self.next_spare.as_mut().map_or(old, |next| std::mem::replace(next, *next - 1));
            self.unhashed.push((old, new));
            new
        })
    }
}

/// Runs `load` with no id changed, and gives those of the entities in all that it loads.
#[cfg(feature = "bevy")]
pub(crate) fn entities_in<E>(load: impl FnOnce() -> Result<(), E>) -> Result<Vec<u64>, E> {
    Renaming::default().during(|| {
        load()?;
        Ok(RENAMING.take().into_iter().flat_map(|it| it.new_entities.into_keys()).collect())
    })
}

#[inline]
pub(crate) fn is_renaming() -> bool {
    RENAMING.with_borrow(Option::is_some)
}

/// Like [`rename`], for the `hash` of an id that has been met. All calls give the same `hash`.
pub(crate) fn rename_hashed(old: u32, hash: fn(u64) -> u32) -> u32 {
    RENAMING.with_borrow_mut(|renaming| {
        let Some(Renaming { new_hashes, unhashed, .. }) = renaming else { return old };
        new_hashes.extend(unhashed.drain(..).map(|(old, new)| (hash(old), hash(new))));
        new_hashes.get(&old).copied().unwrap_or(old)
    })
}

/// The id to use for one that has just been loaded.
pub(crate) fn rename(id: u64) -> u64 {
    RENAMING.with_borrow_mut(|renaming| renaming.as_mut().map_or(id, |it| it.new_id(id)))
}

/// Renames the ids in a value that has just been loaded. Call it once for each.
#[inline]
pub(crate) fn rename_in(mut value: Vec<u8>) -> Vec<u8> {
    if is_renaming() {
        let mut rest = &mut value[..];
        while rename_next(&mut rest).is_some() {}
    }
    value
}

/// Steps over one marker and its bytes. The items of a list or a map simply follow it.
fn rename_next(rest: &mut &mut [u8]) -> Option<()> {
    let marker = Marker::from_u8(*rest.split_off_first_mut()?);
    let mut length = |size| {
        let digits = rest.split_off_mut(..size)?;
        Some(digits.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)))
    };
    let size = match marker {
        Marker::U8 | Marker::I8 => 1,
        Marker::U16 | Marker::I16 | Marker::Array16 | Marker::Map16 => 2,
        Marker::U32 | Marker::I32 | Marker::F32 | Marker::Array32 | Marker::Map32 => 4,
        Marker::U64 | Marker::I64 | Marker::F64 => 8,
        Marker::FixStr(size) => size.into(),
        Marker::Str8 | Marker::Bin8 => length(1)?,
        Marker::Str16 | Marker::Bin16 => length(2)?,
        Marker::Str32 | Marker::Bin32 => length(4)?,
        // The encoder writes no extension types.
        _ => 0,
    };
    let bytes = rest.split_off_mut(..size)?;
    if marker == Marker::I64
        && let Ok(id) = u64::try_from(i64::from_be_bytes((*bytes).try_into().ok()?))
    {
        bytes.copy_from_slice(&rename(id).to_be_bytes());
    }
    Some(())
}
