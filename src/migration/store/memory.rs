//! A store for tests and single processes.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use futures::future::BoxFuture;
use tokio::task::coop;
use tokio::time::Instant;

use super::time::millis;
use super::{Command, Store, StoreError, ZoneState};
use crate::base::lock;
use crate::migration::{Checkpoint, Zone};

/// A [`Store`] in this process's memory. Leases run on tokio's clock, so paused time works.
#[derive(Debug)]
pub struct MemoryStore {
    started: Instant,
    /// Not tokio's lock, which could be handed to a task whose runtime is held up.
    zones: Mutex<Zones>,
}

type Zones = HashMap<Zone, (ZoneState, Option<Checkpoint>)>;

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self { started: Instant::now(), zones: Mutex::default() }
    }

    /// A caller that loops on this store must still let other tasks run.
    async fn zones(&self) -> MutexGuard<'_, Zones> {
        coop::consume_budget().await;
        lock(&self.zones)
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl Store for MemoryStore {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        Box::pin(async move {
            let mut zones = self.zones().await;
            let (state, last) = zones.entry(zone.clone()).or_default();
            if let Some(checkpoint) = state.apply(command, millis(self.started.elapsed())) {
                *last = Some(checkpoint.clone());
            }
            Ok(state.clone())
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        Box::pin(async move {
            let zones = self.zones().await;
            Ok(zones.get(zone).and_then(|(_, last)| last.clone()))
        })
    }
}
