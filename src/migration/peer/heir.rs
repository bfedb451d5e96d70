//! A peer's part in another's term: putting updates together, and telling whether the host is there.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::limits::{MAX_PATCH, MAX_UNDER_WAY, SILENCE};
use super::message::{HeirStatus, HostStatus, Number, Part, Received};
use super::patch::Patch;
use crate::FormatError;
use crate::base::envelope::read_record;
use crate::base::time::{Nanos, Time};
use crate::migration::SaveError;
use crate::migration::compressed::inflate;

/// The host may choose any of those that were under way as its next base. Some that it had given
/// up on may have come too.
const MAX_SAVES: usize = MAX_UNDER_WAY + 4;

#[derive(Default)]
pub(super) struct Heir {
    /// The host's latest.
    host: HostStatus,
    /// When it was last heard. Only this is passed on, or word of it would go round for ever.
    heard_at: Time,
    /// When another heir last heard it playing.
    heard_of_at: Time,
    saves: BTreeMap<Number, Vec<u8>>,
    /// Updates that are later than those.
    partial: BTreeMap<Number, Parts>,
    refused: Option<Number>,
}

/// Only parts that have come take room, whatever their count is said to be.
#[derive(Default)]
struct Parts {
    by_index: BTreeMap<u32, Vec<u8>>,
    first_missing: u32,
}

impl Heir {
    pub(super) fn new((host, silence): (HostStatus, Nanos), now: Time) -> Self {
        Self { host, heard_at: now.before(silence), ..Self::default() }
    }

    fn latest(&self) -> Option<Number> {
        self.saves.last_key_value().map(|(number, _)| *number)
    }

    /// Whether there is no more to wait for from the host.
    pub(super) fn is_host_done(&self, now: Time) -> bool {
        let has_last = self.host.stop.is_some_and(|stop| Some(stop.last) == self.latest());
        has_last || now.since(self.heard_at.max(self.heard_of_at)) >= SILENCE
    }

    pub(super) fn hear_heir(&mut self, status: HeirStatus, now: Time) {
        if status.host.stop.is_none() {
            self.heard_of_at = now.before(status.silence).max(self.heard_of_at);
        }
    }

    /// A host that has left the lobby is not waited for, whatever it goes on sending.
    pub(super) fn hear_host(&mut self, status: HostStatus, now: Time, is_member: bool) {
        if status.sent_at >= self.host.sent_at {
            self.host = status;
        }
        if is_member {
            self.heard_at = now;
        }
    }

    /// If the part completes an update, gives what `open` makes of its save. An update counts only
    /// if that succeeds.
    pub(super) fn add<T>(
        &mut self,
        part: Part<'_>,
        open: impl FnOnce(&[u8]) -> Result<T, SaveError>,
    ) -> Result<Option<T>, SaveError> {
        if Some(part.update) <= self.latest() || Some(part.update) == self.refused {
            return Ok(None);
        }
        self.try_add(part, open).inspect_err(|_| self.refused = Some(part.update))
    }

    fn try_add<T>(
        &mut self,
        part: Part<'_>,
        open: impl FnOnce(&[u8]) -> Result<T, SaveError>,
    ) -> Result<Option<T>, SaveError> {
        let Some(patch) = self.assemble(part)? else { return Ok(None) };
        let base = match patch.base.map(|number| self.saves.get(&number)) {
            Some(Some(base)) => base.as_slice(),
            None => &[],
            // Having none is how an heir asks for the whole.
            Some(None) => {
                self.saves.clear();
                return Ok(None);
            }
        };
        let save = patch.apply(base)?;
        let opened = open(&save)?;
        self.partial.retain(|&number, _| number > part.update);
        self.saves.retain(|&number, _| Some(number) >= patch.base);
        self.saves.insert(part.update, save);
        if self.saves.len() > MAX_SAVES {
            let oldest = self.saves.keys().copied().find(|&number| Some(number) != patch.base);
            self.saves.retain(|&number, _| Some(number) != oldest);
        }
        Ok(Some(opened))
    }

    fn assemble(&mut self, part: Part<'_>) -> Result<Option<Patch>, FormatError> {
        let mut parts = match self.partial.entry(part.update) {
            Entry::Occupied(parts) => parts,
            Entry::Vacant(room) => room.insert_entry(Parts::default()),
        };
        parts.get_mut().add(part);
        if parts.get().first_missing < part.count {
            if self.partial.len() > MAX_UNDER_WAY {
                self.partial.pop_first();
            }
            return Ok(None);
        }
        let compressed = parts.remove().by_index.into_values().collect::<Vec<_>>().concat();
        read_record(&inflate(&compressed, MAX_PATCH)?).map(Some)
    }

    pub(super) fn status(&self, now: Time) -> HeirStatus {
        HeirStatus {
            silence: now.since(self.heard_at),
            host: self.host,
            refused: self.refused,
            has: self.latest(),
            partial: self.partial.last_key_value().map(|(number, it)| (*number, it.received())),
        }
    }
}

impl Parts {
    fn add(&mut self, part: Part<'_>) {
        self.by_index.entry(part.index).or_insert_with(|| part.bytes.0.to_vec());
        while self.by_index.contains_key(&self.first_missing) {
            self.first_missing += 1;
        }
    }

    fn received(&self) -> Received {
        let first_missing = self.first_missing;
        let window = self.by_index.range(first_missing..first_missing + Received::WINDOW);
        let after = window.fold(0, |bits, (index, _)| bits | 1 << (index - first_missing));
        Received { first_missing, after }
    }
}
