//! The copies of a game's agents that go from its thread to the writer's, and back for reuse.

use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::base::lock;
use crate::driver::saving::copy::AgentsCopy;
use crate::{Snapshot, SnapshotError};

pub(super) struct Copies<A>(Arc<Mutex<Returned<A>>>);

struct Returned<A> {
    spare: Option<AgentsCopy<A>>,
    /// Only the game's thread can end an agent that does not encode, so it must find that one itself.
    has_failed: bool,
}

impl<A: Serialize> Copies<A> {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Returned { spare: None, has_failed: false })))
    }

    /// An empty copy, which uses `clone` unless the last one failed to encode.
    pub(super) fn take(&self, clone: Option<fn(&A) -> A>) -> AgentsCopy<A> {
        let mut returned = lock(&self.0);
        let mut copy = returned.spare.take().unwrap_or_default();
        copy.clone = clone.filter(|_| !returned.has_failed);
        copy
    }

    /// Makes a snapshot of `copy`, and keeps its room.
    pub(super) fn encode(
        &self,
        mut copy: AgentsCopy<A>,
        name_clash: &mut Option<SnapshotError>,
    ) -> Result<Snapshot, SnapshotError> {
        let snapshot = copy.encode(name_clash);
        copy.clear();
        *lock(&self.0) = Returned { spare: Some(copy), has_failed: snapshot.is_err() };
        snapshot
    }
}

impl<A> Clone for Copies<A> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
