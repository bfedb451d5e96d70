//! Keys by name alone, for files and tools, which know no Rust types.

use super::handle::{Board, Reach};
use super::key::KeyError;
use super::value::Value;
use crate::base::Name;
use crate::base::codec::{self, CodecError};
use crate::base::json::readable;

/// # Keys as JSON
impl Board {
    /// The key's value as JSON, unless it is not set or is [transient](crate::Key::transient).
    pub fn get_json(&self, key: &str) -> Option<serde_json::Value> {
        self.with_encoded(key, readable)?.ok()
    }

    /// Writes JSON where [`set`](Self::set) would write.
    ///
    /// A value that was written through a [`Key`](crate::Key) keeps that key's type, and JSON that
    /// does not fit it is refused. After a restore, the type is known again from the first such
    /// write.
    ///
    /// ```
    /// use arborway::prelude::*;
    /// use serde_json::json;
    ///
    /// const AMMO: Key<u8> = Key::new("ammo");
    ///
    /// let squad = SharedBoard::new("squad");
    /// squad.set(&AMMO, 3);
    /// squad.set_json("ammo", &json!(7)).unwrap();
    /// assert!(squad.set_json("ammo", &json!(700)).is_err());
    /// assert_eq!((squad.get(&AMMO), squad.get_json("ammo")), (Some(7), Some(json!(7))));
    /// ```
    pub fn set_json(&self, key: &str, value: &serde_json::Value) -> Result<(), KeyError> {
        let key = Name::from(key.to_owned());
        let written = codec::encode(value).and_then(|bytes| self.set_encoded(&key, bytes));
        written.map_err(|CodecError(cause)| KeyError {
            key: key.into_owned(),
            expected: "value like this",
            cause,
        })
    }

    /// Whether `value` suits the Rust type that the key was written or has been read as. `None` if
    /// the key is not set, or no type is known.
    #[cfg(feature = "inspector")]
    pub(crate) fn check_type(
        &self,
        key: &str,
        value: &serde_json::Value,
    ) -> Option<Result<(), CodecError>> {
        let held = self.at(Reach::Holder, key, |holder| holder.entries.value(key).cloned())?;
        held.check_type(&codec::encode(value).ok()?)
    }

    /// Reads the saved form of the key's value, if it is set.
    pub(crate) fn with_encoded<R>(
        &self,
        key: &str,
        read: impl FnOnce(&[u8]) -> R,
    ) -> Option<Result<R, CodecError>> {
        let value = self.at(Reach::Holder, key, |holder| holder.entries.value(key).cloned())?;
        Some(match value.as_bytes() {
            Some(bytes) => Ok(read(bytes)),
            None => value.to_bytes().map(|bytes| read(&bytes)),
        })
    }

    /// Writes a saved form, which must fit the Rust type of the value that is there.
    pub(crate) fn set_encoded(&self, key: &Name, bytes: Vec<u8>) -> Result<(), CodecError> {
        self.write_encoded(Reach::Holder, key, &Value::encoded(bytes))
    }

    fn write_encoded(&self, reach: Reach, key: &Name, encoded: &Value) -> Result<(), CodecError> {
        loop {
            let found = self.at(reach, key, |holder| holder.find(key));
            let (new, is_equal) = successor(found.value.as_ref(), encoded)?;
            let is_written = self.at(reach, key, |holder| {
                let now = holder.version(key);
                if !found.version.allows_write(now) {
                    return false;
                }
                let (new, is_equal) = (Some(new.clone()), is_equal && now == found.version);
                let entry = holder.entries.get_or_add(key);
                if let Some(shard) = found.drafter {
                    entry.draft(shard, new, is_equal, holder.after);
                    let encoded = encoded.clone();
                    holder.board.at_merge(shard, key.clone(), move |board, key| {
                        board.merge_encoded(key, &encoded);
                    });
                } else {
                    entry.store(new, holder.after);
                    if entry.note_write(is_equal, holder.after) {
                        holder.entries.report(key, holder.after);
                    }
                }
                true
            });
            if is_written {
                return Ok(());
            }
        }
    }

    fn merge_encoded(&self, key: &Name, encoded: &Value) {
        if let Err(cause) = self.write_encoded(Reach::Local, key, encoded) {
            tracing::warn!(target: "arborway", %key, %cause, "an earlier shard changed the key's type, so a write is lost");
        }
    }
}

/// What takes the place of `old` when `encoded` is written, and whether the two are equal.
fn successor(old: Option<&Value>, encoded: &Value) -> Result<(Value, bool), CodecError> {
    let bytes = encoded.as_bytes().expect("it was made from bytes");
    Ok(match old.map(|old| (old, old.as_bytes())) {
        // The old one may have been decoded already.
        Some((old, Some(old_bytes))) if old_bytes == bytes => (old.clone(), true),
        Some((live, None)) => {
            let new = live.decode_alike(bytes)?;
            let is_equal = live.to_bytes() == new.to_bytes();
            (new, is_equal)
        }
        _ => (encoded.clone(), false),
    })
}

#[cfg(feature = "xml")]
impl Board {
    /// How often the key has been written since this was first asked, plus one, if it is set. From
    /// then on, an equal write wakes its watchers too.
    pub(crate) fn count_writes(&self, key: &str) -> Option<u64> {
        self.at(Reach::Holder, key, |holder| {
            let entry = holder.entries.get_mut(key).filter(|entry| entry.seen().is_some())?;
            match holder.board.drafter() {
                _ if entry.is_counting() => {}
                None => entry.set_writes(1),
                Some(shard) => {
                    entry.start_counting_at_merge();
                    holder.board.at_merge(shard, key.to_owned().into(), |_, _| {});
                }
            }
            let drafted = entry.own_draft().map_or(0, |draft| draft.writes);
            Some(entry.writes().max(1).saturating_add(drafted))
        })
    }
}
