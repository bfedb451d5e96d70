//! One zone of one store, with a time limit on every call.

use std::sync::Arc;
use std::time::Duration;

use tokio::time;

use super::{HostError, Timing};
use crate::migration::store::{Command, ZoneState};
use crate::migration::{Checkpoint, Store, StoreError, Zone};

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) store: Arc<dyn Store>,
    pub(super) zone: Zone,
    pub(super) timing: Timing,
}

impl Link {
    pub(super) async fn apply(&self, command: &Command) -> Result<ZoneState, StoreError> {
        let limit = match command {
            Command::Write { .. } => self.timing.transfer,
            Command::Renew { .. } => self.timing.renewal_limit(),
            _ => self.timing.trust(),
        };
        within(limit, self.store.apply(&self.zone, command)).await
    }

    pub(super) async fn load(&self) -> Result<Option<Checkpoint>, StoreError> {
        within(self.timing.transfer, self.store.load(&self.zone)).await
    }

    pub(super) async fn pause(&self) {
        time::sleep(self.timing.poll).await;
    }

    pub(super) fn error(&self, cause: StoreError) -> HostError {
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
pub(super) struct Outage(bool);

impl Outage {
    pub(super) fn note(&mut self, zone: &Zone, doing: &str, error: &StoreError) {
        if !std::mem::replace(&mut self.0, true) {
            tracing::warn!(%zone, %error, "cannot {doing}; trying again");
        }
    }

    pub(super) fn end(&mut self) {
        self.0 = false;
    }
}
