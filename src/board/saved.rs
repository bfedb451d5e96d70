//! A board in a snapshot.

use serde::{Deserialize, Serialize};

use super::Board;
use super::dynamic::Writes;
use crate::base::codec::{CodecError, Stored};

/// What one board itself holds, sorted by key. It is part of the snapshot format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedEntries {
    /// In MessagePack.
    pub(crate) values: Vec<(String, Vec<u8>)>,
    /// Of the keys whose writes are counted, whether or not they are set.
    writes: Vec<(String, Writes)>,
}

impl SavedEntries {
    /// Stands first among the counts of a board that its stage keeps. No counted key has a count of
    /// zero, and readers that know nothing of kept boards load it to no effect.
    const KEPT: (String, Writes) = (String::new(), Writes::UNCOUNTED);

    pub(crate) fn mark_kept(&mut self) {
        self.writes.insert(0, Self::KEPT);
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.writes.first() == Some(&Self::KEPT)
    }
}

impl Board {
    /// Errors name the key.
    pub(crate) fn save(&self) -> Result<SavedEntries, CodecError> {
        let mut saved = SavedEntries::default();
        for (name, entry) in self.entries().iter() {
            if let Some(bytes) = entry.value.as_ref().and_then(Stored::to_bytes) {
                let bytes = bytes.map_err(|cause| CodecError(format!("key `{name}`: {cause}")))?;
                saved.values.push((name.to_string(), bytes));
            }
            if entry.writes.is_counting() {
                saved.writes.push((name.to_string(), entry.writes));
            }
        }
        saved.values.sort_unstable();
        saved.writes.sort_unstable();
        Ok(saved)
    }

    /// Writes saved values to this board.
    pub(crate) fn load(&self, saved: SavedEntries) {
        let mut entries = self.entries();
        for (name, writes) in saved.writes.into_iter().filter(|(_, writes)| writes.is_counting()) {
            entries.get_or_add(&name.into()).writes = writes;
        }
        for (name, bytes) in saved.values {
            let entry = entries.get_or_add(&name.into());
            entry.value = Some(Stored::Encoded(bytes));
            self.announce(entry);
        }
    }

    /// Makes this board's saved values exactly these, and leaves the transient ones.
    pub(crate) fn replace_saved(&self, saved: &SavedEntries) {
        for (key, _) in self.save().unwrap_or_default().values {
            if saved.values.binary_search_by(|(kept, _)| kept.cmp(&key)).is_err() {
                self.remove(&mut self.entries(), &key);
            }
        }
        self.load(saved.clone());
    }
}
