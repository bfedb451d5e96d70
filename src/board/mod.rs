//! The blackboard: typed values that nodes, agents and the game share.

mod drafts;
mod dynamic;
mod entries;
mod key;
mod observer;
mod restored;
mod saved;
mod shared;
mod subscription;

use std::any::type_name;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::drafts::Rewrite;
use self::entries::{Entries, Entry, this_thread};
pub use self::key::{Key, KeyError, KeyValue};
pub use self::observer::KeyObserver;
pub(crate) use self::restored::{Merge, RestoredBoard};
pub(crate) use self::saved::SavedEntries;
pub(crate) use self::shared::OtherStages;
use self::shared::Shared;
pub use self::shared::SharedBoard;
pub(crate) use self::subscription::Subscription;
use crate::base::codec::{CodecError, Stored};
use crate::base::{Name, lock};

/// A handle to a blackboard. Clones are the same board, and work from any thread.
///
/// Each agent has a board of its own, made when it is first used. Its parent may be a
/// [`SharedBoard`], which may have a parent in turn. A key is read from the nearest board that
/// holds it, and written there too; a key that none holds is written to this board.
///
/// A write is readable at once, or by other [shards](crate::ShardedStage) at the merge. It wakes
/// only those who watch that key, and nobody if the value is equal to the old one.
///
/// ```
/// use arborway::prelude::*;
///
/// const ALARM: Key<bool> = Key::new("alarm");
///
/// let army = SharedBoard::new("army");
/// let squad = army.child("squad");
/// army.set(&ALARM, false);
/// squad.set(&ALARM, true);
/// assert_eq!(army.get(&ALARM), Some(true));
/// ```
#[derive(Clone)]
#[doc(alias = "Blackboard")]
pub struct Board(Arc<Inner>);

struct Inner {
    /// `None` for an agent's own board.
    shared: Option<Box<Shared>>,
    entries: Mutex<Entries>,
    /// Counts changes of any key or of the parent, so that watchers can look without the lock.
    version: AtomicU64,
}

impl Board {
    pub(crate) fn new(name: Option<Name>) -> Self {
        let shared = name.map(|name| Box::new(Shared::new(name)));
        Self(Arc::new(Inner { shared, entries: Mutex::default(), version: AtomicU64::new(0) }))
    }

    /// The key's value, or else its default. A value of another type counts as not set.
    pub fn get<T: KeyValue>(&self, key: &Key<T>) -> Option<T> {
        self.try_get(key).unwrap_or_else(|_| key.default_value())
    }

    /// Like [`get`](Self::get), but reports a value of another type.
    pub fn try_get<T: KeyValue>(&self, key: &Key<T>) -> Result<Option<T>, KeyError> {
        let value = self.at_holder(&key.name, |_, entries| read(entries.value(&key.name), key));
        let value = value.map_err(|CodecError(cause)| KeyError {
            key: key.name.to_string(),
            expected: type_name::<T>(),
            cause,
        })?;
        Ok(value.or_else(|| key.default_value()))
    }

    /// Whether this board or an ancestor holds the key. A default does not count.
    pub fn is_set(&self, key: impl AsRef<str>) -> bool {
        let key = key.as_ref();
        self.at_holder(key, |_, entries| entries.value(key).is_some())
    }

    /// Writes to the nearest board that holds the key, or else to this one.
    pub fn set<T: KeyValue>(&self, key: &Key<T>, value: T) {
        self.at_holder(&key.name, |board, entries| {
            board.write(entries.get_or_add(&key.name), key, value);
        });
    }

    /// Writes to this board, hiding any value that an ancestor holds.
    pub fn set_local<T: KeyValue>(&self, key: &Key<T>, value: T) {
        self.write(self.entries().get_or_add(&key.name), key, value);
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
            let (seen, old) = self.at_holder(&key.name, |board, entries| {
                let entry = entries.get_or_add(&key.name).seen_mut();
                let old = read(entry.value.as_mut(), key).ok().flatten();
                ((board.address(), entry.changed_at), old)
            });
            let new = change(old.or_else(|| key.default_value()));
            let written = self.at_holder(&key.name, |board, entries| {
                let entry = entries.get_or_add(&key.name);
                let is_own = entry.seen().changed_by == this_thread();
                // To go round again for a write that `change` made would never end.
                let undisturbed =
                    seen.0 == board.address() && (seen.1 == entry.seen().changed_at || is_own);
                undisturbed.then(|| board.write(entry, key, new.clone()))
            });
            if written.is_some() {
                return new;
            }
        }
    }

    /// Removes the key from the nearest board that holds it.
    pub fn unset(&self, key: impl AsRef<str>) {
        let key = key.as_ref();
        self.at_holder(key, |board, entries| board.remove(entries, key));
    }

    /// Removes every key from this board, so that they read as their defaults again. Ancestors
    /// keep theirs.
    pub fn reset(&self) {
        let keys = self.keys();
        let mut entries = self.entries();
        keys.iter().for_each(|key| self.remove(&mut entries, key));
    }

    /// The names of the keys that this board itself holds, sorted.
    pub fn keys(&self) -> Vec<String> {
        let entries = self.entries();
        let held = entries.iter().filter(|(_, entry)| entry.seen().value.is_some());
        let mut keys: Vec<_> = held.map(|(name, _)| name.to_string()).collect();
        keys.sort_unstable();
        keys
    }

    /// Follows the changes of a key, as it is seen from this board.
    pub fn observe<T: KeyValue>(&self, key: &Key<T>) -> KeyObserver<T> {
        KeyObserver::new(self, key)
    }

    /// The board that this one falls back on.
    pub fn parent(&self) -> Option<SharedBoard> {
        self.entries().parent.clone().map(SharedBoard)
    }

    /// Only for an agent's own board or a new one. Neither is anyone's parent, so no cycle can form.
    pub(crate) fn set_parent(&self, parent: Option<&SharedBoard>) {
        self.reparent(&mut self.entries(), parent);
    }

    fn reparent(&self, entries: &mut Entries, parent: Option<&SharedBoard>) {
        entries.parent = parent.map(|parent| Board::clone(parent));
        self.0.version.fetch_add(1, Ordering::Release);
        entries.iter().for_each(|(_, entry)| wake_watchers(entry));
    }

    /// Tells this board from all others that are alive.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        lock(&self.0.entries)
    }

    fn version(&self) -> u64 {
        self.0.version.load(Ordering::Acquire)
    }

    fn into_entries(self) -> Option<Entries> {
        let entries = Arc::into_inner(self.0)?.entries.into_inner();
        Some(entries.unwrap_or_else(PoisonError::into_inner))
    }

    /// Runs `visit` under the lock of the nearest board that holds `key`, or else of this one.
    fn at_holder<R>(&self, key: &str, visit: impl FnOnce(&Board, &mut Entries) -> R) -> R {
        // This board stays locked while its ancestors are searched. Locks are only ever taken
        // from child to parent, so that cannot deadlock.
        let mut own = self.entries();
        if own.value(key).is_none() {
            let mut next = own.parent.clone();
            while let Some(board) = next {
                let mut entries = board.entries();
                if entries.value(key).is_some() {
                    return visit(&board, &mut entries);
                }
                next = entries.parent.clone();
            }
        }
        visit(self, &mut own)
    }

    fn write<T: KeyValue>(&self, entry: &mut Entry, key: &Key<T>, value: T) {
        if let Some(shard) = self.drafter() {
            return self.draft_write(shard, entry, key, value);
        }
        entry.retype = key.retype;
        entry.writes.count();
        // A change of type is a change, since those who read the old type may be unable to now.
        let old = entry.value.as_mut().and_then(|old| match old {
            Stored::Live(..) => old.as_live(),
            Stored::Encoded(_) => old.revive(key.codec).ok(),
        });
        match old {
            Some(old) if *old == value && !entry.writes.is_counting() => return,
            Some(old) => *old = value,
            None => entry.value = Some(Stored::new(value, key.codec)),
        }
        self.announce(entry);
    }

    fn remove(&self, entries: &mut Entries, key: &str) {
        let Some(entry) = entries.get(key).filter(|it| it.seen().value.is_some()) else { return };
        if let Some(shard) = self.drafter() {
            self.draft(shard, entry, Rewrite { value: None, is_equal: false });
            self.at_merge(shard, key.to_owned().into(), |board, entries, key| {
                board.remove(entries, key)
            });
        } else {
            entry.value = None;
            self.announce(entry);
            entries.tidy(key);
        }
    }

    fn announce(&self, entry: &mut Entry) {
        self.stamp(entry);
        wake_watchers(entry);
    }

    fn stamp(&self, entry: &mut Entry) {
        // The board's version is never reused, even by an entry that is forgotten and made again.
        entry.changed_at = self.0.version.fetch_add(1, Ordering::Release) + 1;
        entry.changed_by = this_thread();
    }
}

fn wake_watchers(entry: &Entry) {
    for (_, watcher) in &entry.watchers {
        watcher.waker.wake_by_ref();
    }
}

/// Copies a value out. Reading never changes what is stored, whatever the key's type.
fn read<T: KeyValue>(stored: Option<&mut Stored>, key: &Key<T>) -> Result<Option<T>, CodecError> {
    let Some(stored) = stored else {
        return Ok(None);
    };
    match stored.as_live::<T>() {
        Some(value) => Ok(Some(value.clone())),
        None => stored.convert(key.codec).map(Some),
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board")
            .field("name", &self.0.shared.as_ref().map(|shared| &shared.name))
            .field("keys", &self.keys())
            .finish_non_exhaustive()
    }
}
