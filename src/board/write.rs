//! Writing keys.
//!
//! Comparing values is user code. So a write looks at the key under the lock, compares without it,
//! and takes it again to store the value. If another thread got in between, it starts over.

use super::change::Change;
use super::entry::Entry;
use super::handle::{Board, Locked, Reach};
use super::key::Key;
use super::read::Fetched;
use super::value::{KeyValue, Value, is_plain};
use crate::base::current_shard::ShardId;

/// Which board a key was found on, and its last change there.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Version {
    board: usize,
    change: Change,
}

impl Version {
    /// Whether a write that is based on this version may go ahead, now that the key is at `now`.
    pub(super) fn allows_write(self, now: Self) -> bool {
        // To start over for a write that the user's code made on this thread would never end.
        self == now || (self.board == now.board && now.change.is_by_this_thread())
    }
}

/// What a write finds at its first look.
pub(super) struct Found {
    pub(super) version: Version,
    pub(super) value: Option<Value>,
    pub(super) drafter: Option<ShardId>,
    is_counting: bool,
}

enum Look {
    Refused,
    Written,
    Found(Found),
}

/// # Writing
impl Board {
    /// Writes to the nearest board that holds the key, or else to this one.
    pub fn set<T: KeyValue>(&self, key: &Key<T>, value: T) {
        let _ = self.write_if(Reach::Holder, key, value, |_| true);
    }

    /// Writes to this board, hiding any value that an ancestor holds.
    pub fn set_local<T: KeyValue>(&self, key: &Key<T>, value: T) {
        let _ = self.write_if(Reach::Local, key, value, |_| true);
    }

    /// Like [`set`](Self::set), but gives the value back if no board of the line holds the key.
    pub(crate) fn set_if_held<T: KeyValue>(&self, key: &Key<T>, value: T) -> Result<(), T> {
        self.write_if(Reach::Holder, key, value, |holder| holder.entries.value(&key.name).is_some())
    }

    /// Replaces the value with `change(old)` as one atomic step, and returns the new value.
    ///
    /// `change` runs without the lock, so it may read the board. It runs again if another
    /// thread changed the key meanwhile. If it writes the key itself, its result replaces that.
    ///
    /// On a [`ShardedStage`](crate::ShardedStage), an update of a shared key first waits until the
    /// earlier shards have ended their tick.
    ///
    /// ```
    /// use arborway::prelude::*;
    ///
    /// const KILLS: Key<u32> = Key::new("kills");
    ///
    /// let squad = SharedBoard::new("squad");
    /// std::thread::scope(|threads| {
    ///     for _ in 0..4 {
    ///         threads.spawn(|| squad.update(&KILLS, |kills| kills.unwrap_or(0) + 1));
    ///     }
    /// });
    /// assert_eq!(squad.get(&KILLS), Some(4));
    /// ```
    pub fn update<T: KeyValue>(&self, key: &Key<T>, mut change: impl FnMut(Option<T>) -> T) -> T {
        self.catch_up(&key.name);
        loop {
            let (seen, old) = self.at(Reach::Holder, &key.name, |holder| {
                (holder.version(&key.name), Fetched::new(holder.entries.value(&key.name)))
            });
            let new = change(old.read(key).unwrap_or_else(|_| key.default_value()));
            let is_undisturbed = |holder: &Locked<'_>| seen.allows_write(holder.version(&key.name));
            if self.write_if(Reach::Holder, key, new.clone(), is_undisturbed).is_ok() {
                return new;
            }
        }
    }

    /// Removes the key from the nearest board that holds it.
    pub fn unset(&self, key: impl AsRef<str>) {
        let key = key.as_ref();
        self.at(Reach::Holder, key, |mut holder| holder.remove(key));
    }

    /// Removes every key from this board, so that they read as their defaults again. Ancestors
    /// keep theirs.
    pub fn reset(&self) {
        self.locked(|mut own| own.keys().iter().for_each(|key| own.remove(key)));
    }

    /// Removes the key from this board, and from no ancestor.
    pub(crate) fn unset_local(&self, key: &str) {
        self.locked(|mut own| own.remove(key));
    }

    /// Gives the value back unless the board that it would go to meets `condition`.
    #[inline]
    fn write_if<T: KeyValue>(
        &self,
        reach: Reach,
        key: &Key<T>,
        mut value: T,
        condition: impl Fn(&Locked<'_>) -> bool,
    ) -> Result<(), T> {
        loop {
            let look = self.at(reach, &key.name, |mut holder| {
                if !condition(&holder) {
                    Look::Refused
                } else if holder.write_plain(key, &value) {
                    Look::Written
                } else {
                    Look::Found(holder.find(&key.name))
                }
            });
            let written = match look {
                Look::Refused => return Err(value),
                Look::Written => return Ok(()),
                Look::Found(found) => match found.drafter {
                    Some(shard) => self.write_draft(reach, key, value, found, shard),
                    None => self.write_over(reach, key, value, found),
                },
            };
            match written {
                Ok(()) => return Ok(()),
                Err(overtaken) => value = overtaken,
            }
        }
    }

    /// Gives the value back if another thread has changed the key since it was `found`.
    fn write_over<T: KeyValue>(
        &self,
        reach: Reach,
        key: &Key<T>,
        value: T,
        found: Found,
    ) -> Result<(), T> {
        // A change of type is a change, since those who read the old type may be unable to now.
        let old = found.value.filter(|_| !found.is_counting);
        if old.as_ref().and_then(Value::as_live) == Some(&value) {
            return Ok(());
        }
        // An equal write to an encoded value is no change, but from now on its type is known.
        let decoded = old.as_ref().and_then(|old| old.as_decoded(key.storage));
        let mut revived = decoded.filter(|old| **old == value).cloned();
        // Left as the only handle, the board's can be written in place.
        drop(old);

        let mut value = Some(value);
        let is_written = self.at(reach, &key.name, |holder| {
            let now = holder.version(&key.name);
            if !found.version.allows_write(now) {
                return false;
            }
            let entry = holder.entries.get_or_add(&key.name);
            let revived = revived.take_if(|_| now == found.version && !entry.is_counting());
            let is_equal = revived.is_some();
            if let Some(new) =
                revived.map(key.storage.wrap).or_else(|| swap(entry, key, &mut value))
            {
                entry.store(Some(new), holder.after);
            }
            if entry.note_write(is_equal, holder.after) {
                holder.entries.report(&key.name, holder.after);
            }
            true
        });
        value.filter(|_| !is_written).map_or(Ok(()), Err)
    }

    /// Like [`write_over`](Self::write_over), for a shard's write to a shared board.
    fn write_draft<T: KeyValue>(
        &self,
        reach: Reach,
        key: &Key<T>,
        value: T,
        found: Found,
        shard: ShardId,
    ) -> Result<(), T> {
        let is_equal = found.value.is_some_and(|old| old.read(key.storage).as_ref() == Ok(&value));
        let draft = (key.storage.wrap)(value.clone());
        self.at(reach, &key.name, |holder| {
            let now = holder.version(&key.name);
            if !found.version.allows_write(now) {
                return Err(value);
            }
            let is_equal = is_equal && now == found.version;
            let entry = holder.entries.get_or_add(&key.name);
            entry.draft(shard, Some(draft.clone()), is_equal, holder.after);
            let key = key.clone();
            holder.board.at_merge(shard, key.name.clone(), move |board, _| {
                board.set_local(&key, value);
            });
            Ok(())
        })
    }
}

/// Swaps `value` with the entry's if that can be done in place. Otherwise wraps it to be stored.
fn swap<T: KeyValue>(entry: &mut Entry, key: &Key<T>, value: &mut Option<T>) -> Option<Value> {
    if let Some(old) = entry.value.as_mut().and_then(Value::as_unique) {
        std::mem::swap(old, value.as_mut()?);
        return None;
    }
    // As in place, a value of the same type stays saved or transient, whichever key writes it.
    let storage = entry.value.as_ref().and_then(Value::storage).unwrap_or(key.storage);
    value.take().map(storage.wrap)
}

impl Locked<'_> {
    #[inline]
    pub(super) fn version(&self, key: &str) -> Version {
        Version { board: self.board.address(), change: self.entries.change(key) }
    }

    pub(super) fn find(&self, key: &str) -> Found {
        let entry = self.entries.get(key);
        Found {
            version: self.version(key),
            value: entry.and_then(Entry::seen).cloned(),
            drafter: self.board.drafter(),
            is_counting: entry.is_some_and(Entry::is_counting),
        }
    }

    /// Makes the whole write at the first look, if it takes no user code. Says if it did.
    #[inline]
    fn write_plain<T: KeyValue>(&mut self, key: &Key<T>, value: &T) -> bool {
        if is_plain::<T>()
            && self.board.drafter().is_none()
            && let Some(entry) = self.entries.get_mut(&key.name)
        {
            if entry.value.as_ref().and_then(Value::as_live) == Some(value) && !entry.is_counting()
            {
                return true;
            }
            if let Some(old) = entry.value.as_mut().and_then(Value::as_unique::<T>) {
                old.clone_from(value);
                entry.note_write(false, self.after);
                self.entries.report(&key.name, self.after);
                return true;
            }
        }
        false
    }

    fn remove(&mut self, key: &str) {
        let Some(entry) = self.entries.get_mut(key).filter(|it| it.seen().is_some()) else {
            return;
        };
        if let Some(shard) = self.board.drafter() {
            entry.draft(shard, None, false, self.after);
            self.board.at_merge(shard, key.to_owned().into(), |board, key| board.unset_local(key));
        } else {
            entry.store(None, self.after);
            entry.announce(self.after);
            self.entries.report(key, self.after);
            self.entries.tidy(key);
        }
    }
}
