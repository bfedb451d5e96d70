//! Being woken when keys change.

use std::sync::Arc;
use std::task::Waker;

use smallvec::SmallVec;

use super::Board;
use super::entries::Watcher;
use crate::base::Name;
use crate::base::shift::ShardId;

/// A waker listed under some keys, on a board and all its ancestors, until this is dropped.
pub(crate) struct Subscription {
    keys: Arc<[Name]>,
    waker: Waker,
    /// The board, then its ancestors.
    boards: SmallVec<[Board; 2]>,
    /// The waker's place in the list of each key, for each of `boards` in turn.
    places: SmallVec<[usize; 4]>,
    /// The sum of the boards' versions when the keys were last known to be unchanged.
    version: u64,
    /// The sum of the keys' own versions when they were last read.
    keys_version: u64,
}

impl Subscription {
    /// Subscribe before reading, so that a write from another thread cannot fall in between.
    pub(crate) fn new(board: &Board, keys: Arc<[Name]>, waker: &Waker) -> Self {
        let (mut boards, mut places) = (SmallVec::new(), SmallVec::new());
        let (mut version, mut keys_version) = (0, 0);
        let mut next = Some(board.clone());
        while let Some(board) = next {
            let mut entries = board.entries();
            for key in keys.iter() {
                let entry = entries.get_or_add(key);
                if entry.watchers.capacity() == 0 {
                    entry.watchers.reserve_exact(1);
                }
                let watcher = Watcher { waker: waker.clone(), shard: ShardId::current() };
                places.push(entry.watchers.insert(watcher));
                keys_version += entry.seen().changed_at;
            }
            version += board.version();
            next = entries.parent.clone();
            drop(entries);
            boards.push(board);
        }
        Self { keys, waker: waker.clone(), boards, places, version, keys_version }
    }

    /// Whether to [`renew`](Self::renew) and read again. It takes no lock while the boards rest.
    pub(crate) fn is_stale(&mut self, waker: &Waker) -> bool {
        let version = self.current_version();
        if version != self.version && self.current_keys_version() == Some(self.keys_version) {
            self.version = version;
        }
        version != self.version || !self.waker.will_wake(waker)
    }

    /// Notes that the keys are about to be read, and follows a change of parent or of waker.
    pub(crate) fn renew(&mut self, waker: &Waker) {
        self.version = self.current_version();
        match self.current_keys_version() {
            Some(keys_version) if self.waker.will_wake(waker) => self.keys_version = keys_version,
            _ => *self = Self::new(&self.boards[0], Arc::clone(&self.keys), waker),
        }
    }

    fn current_version(&self) -> u64 {
        self.boards.iter().map(Board::version).sum()
    }

    /// `None` if the boards are no longer this line of ancestors.
    fn current_keys_version(&self) -> Option<u64> {
        let mut sum = 0;
        for (depth, board) in self.boards.iter().enumerate() {
            let mut entries = board.entries();
            let expected = self.boards.get(depth + 1).map(Board::address);
            if entries.parent.as_ref().map(Board::address) != expected {
                return None;
            }
            for key in self.keys.iter() {
                sum += entries.get_or_add(key).seen().changed_at;
            }
        }
        Some(sum)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut places = self.places.iter();
        for board in &self.boards {
            let mut entries = board.entries();
            for (key, &place) in self.keys.iter().zip(&mut places) {
                entries.get_or_add(key).watchers.remove(place);
                entries.tidy(key);
            }
        }
    }
}
