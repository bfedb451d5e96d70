//! Keys by name alone, for files and tools, which know no Rust types.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::drafts::Rewrite;
use super::entries::Entries;
use super::{Board, KeyError};
use crate::base::Name;
use crate::base::codec::{self, Codec, CodecError, Stored};
use crate::base::json::readable;

/// Decodes a saved form as one particular type.
pub(super) type Retype = fn(&[u8]) -> Result<Stored, CodecError>;

pub(super) fn retype<T>(bytes: &[u8]) -> Result<Stored, CodecError>
where
    T: Serialize + DeserializeOwned + Send + 'static,
{
    Ok(Stored::new(codec::decode::<T>(bytes)?, Some(Codec::SERDE)))
}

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

    /// Reads the saved form of the key's value, if it is set.
    pub(crate) fn with_encoded<R>(
        &self,
        key: &str,
        read: impl FnOnce(&[u8]) -> R,
    ) -> Option<Result<R, CodecError>> {
        self.at_holder(key, |_, entries| {
            Some(match entries.value(key)? {
                Stored::Encoded(bytes) => Ok(read(bytes)),
                live => live.to_bytes().unwrap_or_else(|| Err(transient())).map(|it| read(&it)),
            })
        })
    }

    /// Writes a saved form, which must fit the Rust type of the value that is there.
    pub(crate) fn set_encoded(&self, key: &Name, bytes: Vec<u8>) -> Result<(), CodecError> {
        self.at_holder(key, |board, entries| board.write_encoded(entries, key, bytes))
    }

    fn write_encoded(
        &self,
        entries: &mut Entries,
        key: &Name,
        bytes: Vec<u8>,
    ) -> Result<(), CodecError> {
        let entry = entries.get_or_add(key);
        let deferred = self.drafter().map(|shard| (shard, bytes.clone()));
        let (is_equal, new) = match &entry.seen().value {
            None => (false, Stored::Encoded(bytes)),
            Some(Stored::Encoded(old)) => (*old == bytes, Stored::Encoded(bytes)),
            Some(old) => {
                let new = entry.seen().retype.ok_or_else(transient)?(&bytes)?;
                (old.to_bytes() == new.to_bytes(), new)
            }
        };
        if let Some((shard, bytes)) = deferred {
            self.draft(shard, entry, Rewrite { value: Some(new), is_equal });
            self.at_merge(shard, key.clone(), |board, entries, key| {
                if let Err(cause) = board.write_encoded(entries, key, bytes) {
                    tracing::warn!(target: "arborway", %key, %cause, "an earlier shard changed the key's type, so a write is lost");
                }
            });
            return Ok(());
        }
        entry.value = Some(new);
        entry.writes.count();
        if !is_equal || entry.writes.is_counting() {
            self.announce(entry);
        }
        Ok(())
    }
}

#[cfg(feature = "xml")]
impl Board {
    /// How often the key has been written since this was first asked, plus one, if it is set. From
    /// then on, an equal write wakes its watchers too.
    pub(crate) fn count_writes(&self, key: &str) -> Option<u64> {
        self.at_holder(key, |board, entries| {
            let entry = entries.get(key).filter(|entry| entry.seen().value.is_some())?;
            match board.drafter() {
                None => entry.writes.start_counting(),
                Some(shard) if !entry.writes.is_counting() => {
                    entry.drafts.get_or_insert_default().start_counting = true;
                    board.at_merge(shard, key.to_owned().into(), |_, _, _| {});
                }
                Some(_) => {}
            }
            let drafted = entry.drafts.as_ref().and_then(|drafts| Some(drafts.own()?.writes.0));
            Some(entry.writes.0.max(1).saturating_add(drafted.unwrap_or(0)))
        })
    }

    /// Removes the key from this board, and from no ancestor.
    pub(crate) fn unset_local(&self, key: &str) {
        self.remove(&mut self.entries(), key);
    }
}

fn transient() -> CodecError {
    CodecError::new("its value is transient")
}

/// How often a key has been written, equal values included. Zero is a key that nobody counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Writes(u64);

impl Writes {
    pub(super) const UNCOUNTED: Self = Self(0);

    pub(super) fn is_counting(self) -> bool {
        self.0 > 0
    }

    pub(super) fn count(&mut self) {
        self.add(self.is_counting().into());
    }

    pub(super) fn add(&mut self, writes: u64) {
        self.0 = self.0.saturating_add(writes);
    }

    pub(super) fn start_counting(&mut self) {
        self.0 = self.0.max(1);
    }
}
