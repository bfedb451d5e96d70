//! An observer of all shards.

use std::sync::{Arc, Mutex};

use crate::Event;
use crate::engine::observe::observers::{Observer, ObserverId};

/// An observer of all shards, and its stand-in on each.
pub(super) struct Relay {
    pub(super) observer: Observer,
    pub(super) taps: Vec<Tap>,
}

/// Keeps one shard's events for the merge.
pub(super) struct Tap {
    pub(super) id: ObserverId,
    pub(super) events: Arc<Mutex<Vec<Event>>>,
}
