//! A board in a snapshot.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::entry::Entry;
use super::handle::Board;
use super::shared::SharedBoard;
use super::value::Value;
use crate::base::codec::ids::rename_in;
use crate::base::codec::{CodecError, append_compactly, append_with_length};

/// A board of up to this many keys is saved without allocating, unless their names are long.
const FEW: usize = 8;

/// What one board itself holds, sorted by key. It is part of the snapshot format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedEntries {
    /// In MessagePack.
    pub(crate) values: Vec<(String, Vec<u8>)>,
    /// Of the keys whose writes are counted, whether or not they are set.
    writes: Vec<(String, u64)>,
}

impl SavedEntries {
    /// Stands first among the counts of a board that its stage keeps. No counted key has a count of
    /// zero, and readers that know nothing of kept boards load it to no effect.
    const KEPT: (String, u64) = (String::new(), 0);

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
        let mut bytes = Vec::new();
        self.append_saved(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(CodecError::new)
    }

    /// Appends the postcard form of what [`save`](Self::save) gives, or after an error nothing.
    /// Gives the board's parent, which spares a caller the lock.
    pub(crate) fn append_saved(
        &self,
        out: &mut Vec<u8>,
    ) -> Result<Option<SharedBoard>, CodecError> {
        let (start, mut gaps) = (out.len(), Gaps::new());
        let state = self.state();
        let outlined = match state.entries.only() {
            Some(only) => append_outline(&[only], out, &mut gaps),
            None => {
                let mut entries: SmallVec<[_; FEW]> = state.entries.iter().collect();
                entries.sort_unstable_by_key(|&(name, _)| name);
                append_outline(&entries, out, &mut gaps)
            }
        };
        let parent = state.parent.clone().map(SharedBoard);
        drop(state);
        outlined.and_then(|()| fill(&gaps, out)).inspect_err(|_| out.truncate(start))?;
        Ok(parent)
    }

    /// Writes saved values to this board.
    pub(crate) fn load(&self, saved: SavedEntries) {
        self.locked(|own| {
            for (name, writes) in saved.writes.into_iter().filter(|&(_, writes)| writes > 0) {
                own.entries.get_or_add(&name.into()).set_writes(writes);
            }
            for (name, bytes) in saved.values {
                let name = name.into();
                let entry = own.entries.get_or_add(&name);
                entry.store(Some(Value::encoded(rename_in(bytes))), own.after);
                entry.announce(own.after);
                own.entries.report(&name, own.after);
            }
        });
    }

    /// Makes this board's saved values exactly these, and leaves the transient ones.
    pub(crate) fn replace_saved(&self, saved: &SavedEntries) {
        for (key, _) in self.save().unwrap_or_default().values {
            if saved.values.binary_search_by(|(kept, _)| kept.cmp(&key)).is_err() {
                self.unset_local(&key);
            }
        }
        self.load(saved.clone());
    }
}

/// The values that only user code can encode, each with where its name is in the output. It belongs
/// right after that.
type Gaps = SmallVec<[(Range<usize>, Value); FEW]>;

/// Appends all that can be encoded under the lock.
fn append_outline(
    sorted: &[(&str, &Entry)],
    out: &mut Vec<u8>,
    gaps: &mut Gaps,
) -> Result<(), CodecError> {
    let values = sorted.iter().filter_map(|&(name, entry)| {
        Some((name, entry.value.as_ref().filter(|value| value.is_saved())?))
    });
    append_length(values.clone().count(), out)?;
    for (name, value) in values {
        append_length(name.len(), out)?;
        out.extend_from_slice(name.as_bytes());
        if value.is_plain() {
            append_value(name.as_bytes(), value, out)?;
        } else {
            gaps.push((out.len() - name.len()..out.len(), value.clone()));
        }
    }
    let mut counted = sorted.iter().filter(|(_, entry)| entry.is_counting());
    append_length(counted.clone().count(), out)?;
    counted.try_for_each(|(name, entry)| append_compactly(&(name, entry.writes()), out))
}

/// Lifts the outline off from the first gap's name on, and lays it down again with the values in.
fn fill(gaps: &Gaps, out: &mut Vec<u8>) -> Result<(), CodecError> {
    let Some(base) = gaps.first().map(|(name, _)| name.start) else { return Ok(()) };
    let outline = SmallVec::<[u8; 512]>::from_slice(&out[base..]);
    out.truncate(base);
    let mut copied = 0;
    for (name, value) in gaps {
        let name = name.start - base..name.end - base;
        out.extend_from_slice(&outline[copied..name.end]);
        copied = name.end;
        append_value(&outline[name], value, out)?;
    }
    out.extend_from_slice(&outline[copied..]);
    Ok(())
}

/// Nearly all are one byte, which is not worth a call to postcard.
#[inline]
fn append_length(length: usize, out: &mut Vec<u8>) -> Result<(), CodecError> {
    if length >= 0x80 {
        return append_compactly(&length, out);
    }
    out.push(length as u8);
    Ok(())
}

#[inline]
fn append_value(name: &[u8], value: &Value, out: &mut Vec<u8>) -> Result<(), CodecError> {
    append_with_length(out, |out| value.encode_into(out))
        .map_err(|cause| CodecError(format!("key `{}`: {cause}", String::from_utf8_lossy(name))))
}
