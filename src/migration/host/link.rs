//! One zone of one store, with a time limit on every call.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{self, Instant};

use super::store_use::StoreUse;
use super::{HostError, Timing};
use crate::base::lock;
use crate::migration::store::{Command, ZoneState};
use crate::migration::{Checkpoint, Store, StoreError, Zone};

#[derive(Clone, Debug)]
pub(in crate::migration) struct ZoneLink {
    pub(super) store: Arc<dyn Store>,
    pub(in crate::migration) zone: Zone,
    pub(in crate::migration) timing: Timing,
    /// Set from when the zone is waited for until its lease is over.
    store_use: Option<Arc<StoreUse>>,
    /// Until when the zone is left to others.
    rests_until: Arc<Mutex<Option<Instant>>>,
}

/// Up to this many zones on one store poll at the full rate. More share the same load.
const FULL_RATE_ZONES: u32 = 4;

impl ZoneLink {
    pub(in crate::migration) fn new(store: Arc<dyn Store>, zone: Zone) -> Self {
        Self {
            store,
            zone,
            timing: Timing::default(),
            store_use: None,
            rests_until: Arc::default(),
        }
    }

    /// Another zone of the same store, with the same timing.
    pub(in crate::migration) fn for_zone(&self, zone: Zone) -> Self {
        Self { timing: self.timing, ..Self::new(Arc::clone(&self.store), zone) }
    }

    /// A copy that counts among the store's users.
    pub(super) fn in_use(&self) -> Self {
        Self { store_use: Some(Arc::new(StoreUse::new(&self.store))), ..self.clone() }
    }

    pub(in crate::migration) async fn apply(
        &self,
        command: &Command,
    ) -> Result<ZoneState, StoreError> {
        let limit = match command {
            Command::Write { .. } => self.timing.transfer,
            Command::Renew { .. } => self.timing.renewal_limit(),
            _ => self.timing.trust(),
        };
        within(limit, self.store.apply(&self.zone, command)).await
    }

    pub(in crate::migration) async fn load(&self) -> Result<Option<Checkpoint>, StoreError> {
        within(self.timing.transfer, self.store.load(&self.zone)).await
    }

    /// The time between two polls or tries.
    pub(in crate::migration) fn interval(&self) -> Duration {
        let zones = self.store_use.as_deref().map_or(1, StoreUse::zones);
        let shared = self.timing.poll * zones / FULL_RATE_ZONES;
        shared.min(self.timing.slowest_poll()).max(self.timing.poll)
    }

    pub(super) async fn pause(&self) {
        time::sleep(self.interval()).await;
    }

    /// This process has failed the zone. Its lease takes one period to lapse, and others get a second.
    pub(super) fn let_others_go_first(&self) {
        *lock(&self.rests_until) = Some(Instant::now() + self.timing.lease * 2);
    }

    pub(super) fn rests_until(&self) -> Option<Instant> {
        lock(&self.rests_until).filter(|&until| until > Instant::now())
    }

    pub(super) async fn wait_for_turn(&self) {
        if let Some(until) = self.rests_until() {
            time::sleep_until(until).await;
        }
    }

    pub(in crate::migration) fn error(&self, cause: StoreError) -> HostError {
        HostError::Store { zone: self.zone.clone(), cause: Arc::new(cause) }
    }
}

async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, StoreError>>,
) -> Result<T, StoreError> {
    time::timeout(limit, call).await.unwrap_or_else(|_| Err(no_answer(limit)))
}

pub(super) fn no_answer(limit: Duration) -> StoreError {
    StoreError::Unavailable {
        place: "the store".into(),
        cause: format!("no answer in {limit:?}").into(),
    }
}

/// Logs the first of a run of failures, so that a retry loop does not flood the log.
#[derive(Default)]
pub(in crate::migration) struct OutageLog(bool);

impl OutageLog {
    pub(in crate::migration) fn note(&mut self, zone: &Zone, doing: &str, error: &StoreError) {
        if !std::mem::replace(&mut self.0, true) {
            tracing::warn!(%zone, %error, "cannot {doing}; trying again");
        }
    }

    pub(in crate::migration) fn end(&mut self) {
        self.0 = false;
    }
}
