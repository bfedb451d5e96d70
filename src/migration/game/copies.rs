//! The copies of a game's agents that go from its thread to the writer's, and back for reuse.

use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::base::lock;
use crate::driver::saving::copy::AgentsCopy;
use crate::{Snapshot, SnapshotError};

/// While the writer is behind, it holds two copies and the game fills a third. When it catches up,
/// one of them is let go.
const MAX_SPARES: usize = 2;

pub(super) struct Copies<A>(Arc<Mutex<Returned<A>>>);

struct Returned<A> {
    spares: Vec<AgentsCopy<A>>,
    /// Only the game's thread can end an agent that does not encode, so it must find that one itself.
    has_failed: bool,
}

/// A copy whose room goes back for reuse, even if a later checkpoint takes its place in the queue.
pub(super) struct LentCopy<A: Serialize> {
    pub(super) agents: AgentsCopy<A>,
    home: Arc<Mutex<Returned<A>>>,
}

impl<A: Serialize> Copies<A> {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Returned { spares: Vec::new(), has_failed: false })))
    }

    /// An empty copy, which uses `clone` unless the last one failed to encode.
    pub(super) fn lend(&self, clone: Option<fn(&A) -> A>) -> LentCopy<A> {
        let mut returned = lock(&self.0);
        let mut agents = returned.spares.pop().unwrap_or_default();
        agents.clone = clone.filter(|_| !returned.has_failed);
        LentCopy { agents, home: Arc::clone(&self.0) }
    }
}

impl<A: Serialize> LentCopy<A> {
    pub(super) fn encode(
        mut self,
        name_clash: &mut Option<SnapshotError>,
    ) -> Result<Snapshot, SnapshotError> {
        let snapshot = self.agents.encode(name_clash);
        lock(&self.home).has_failed = snapshot.is_err();
        snapshot
    }
}

impl<A: Serialize> Drop for LentCopy<A> {
    fn drop(&mut self) {
        // The user's destructors run outside the lock.
        self.agents.clear();
        let mut returned = lock(&self.home);
        if returned.spares.len() < MAX_SPARES {
            returned.spares.push(std::mem::take(&mut self.agents));
        }
    }
}
