//! A holder's own view of its lease.
//!
//! 1. The deadline counts from when a request was *sent*. The store counts from when it arrived,
//!    and for longer, so the holder always gives up first.
//! 2. Whoever first sees the deadline pass ends the lease. It needs no task to be running.
//! 3. An ended lease stays ended, whatever reply comes late.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;

use super::link::{Link, Outage};
use super::{HostError, Loss};
use crate::base::lock;
use crate::migration::StoreError;
use crate::migration::store::{Command, OwnerId, Stamp, ZoneState};

#[derive(Debug)]
pub(super) struct Lease {
    pub(super) link: Link,
    pub(super) owner: OwnerId,
    pub(super) epoch: u64,
    pub(super) ended: CancellationToken,
    deadline: Mutex<Instant>,
    loss: OnceLock<Loss>,
}

impl Lease {
    /// A lease that the store granted to a request sent at `asked`.
    pub(super) fn new(link: Link, owner: OwnerId, epoch: u64, asked: Instant) -> Self {
        Self {
            deadline: Mutex::new(asked + link.timing.trust()),
            link,
            owner,
            epoch,
            ended: CancellationToken::new(),
            loss: OnceLock::new(),
        }
    }

    /// If it gives a loss, the tokens have fired.
    pub(super) fn loss(&self) -> Option<Loss> {
        let expiry = || (Instant::now() >= *self.deadline()).then_some(Loss::Expired);
        // Another thread may have noted the loss, and not yet have fired them.
        self.loss.get().copied().or_else(expiry).map(|loss| self.end(loss))
    }

    pub(super) fn check(&self) -> Result<(), HostError> {
        self.loss().map_or(Ok(()), |cause| Err(self.error(cause)))
    }

    /// Ends the lease, and gives the first reason that it ended for.
    pub(super) fn end(&self, loss: Loss) -> Loss {
        let first = *self.loss.get_or_init(|| loss);
        self.ended.cancel();
        first
    }

    pub(super) fn error(&self, cause: Loss) -> HostError {
        HostError::Lost { zone: self.link.zone.clone(), cause }
    }

    pub(super) fn stamp(&self, serial: u64) -> Stamp {
        Stamp::new(self.epoch, serial)
    }

    /// Sends `command`, and ends the lease if the reply shows that it is gone.
    pub(super) async fn apply(&self, command: &Command) -> Result<ZoneState, StoreError> {
        let state = self.link.apply(command).await?;
        if !state.is_lease(self.owner, self.epoch) {
            self.end(Loss::Deposed);
        }
        Ok(state)
    }

    /// Renews the lease until it ends, and ends it on time if that fails.
    pub(super) async fn keep(&self) {
        let mut outage = Outage::default();
        while self.loss().is_none() {
            let deadline = *self.deadline();
            let renewal = time::timeout_at(deadline, self.renew(deadline, &mut outage));
            self.ended.run_until_cancelled(renewal).await;
        }
        tracing::info!(zone = %self.link.zone, self.epoch, loss = ?self.loss(), "lease ended");
    }

    async fn renew(&self, deadline: Instant, outage: &mut Outage) {
        let timing = self.link.timing;
        time::sleep_until(deadline - timing.trust() + timing.renewal_period()).await;
        if self.loss().is_some() {
            // After a freeze, renewing a lease that nobody will use would only delay the standby.
            return;
        }
        let command = Command::Renew { owner: self.owner, epoch: self.epoch, ttl: timing.lease };
        let asked = Instant::now();
        match self.apply(&command).await {
            Ok(_) if self.loss().is_some() => {}
            Ok(_) => {
                *self.deadline() = asked + timing.trust();
                outage.end();
            }
            Err(error) => {
                outage.note(&self.link.zone, "renew the lease", &error);
                self.link.pause().await;
            }
        }
    }

    fn deadline(&self) -> MutexGuard<'_, Instant> {
        lock(&self.deadline)
    }
}

/// Gives up a lease when dropped, unless it is disarmed.
pub(super) struct EndOnDrop(Option<Arc<Lease>>);

impl EndOnDrop {
    pub(super) fn new(lease: &Arc<Lease>) -> Self {
        Self(Some(Arc::clone(lease)))
    }

    pub(super) fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        if let Some(lease) = &self.0 {
            lease.end(Loss::Released);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::migration::store::MemoryStore;
    use crate::migration::{Timing, Zone};

    #[tokio::test(start_paused = true)]
    async fn whoever_sees_a_loss_finds_the_tokens_fired() {
        let (store, zone) = (Arc::new(MemoryStore::new()), Zone::new("forest").unwrap());
        let link = Link { store, zone, timing: Timing::default() };
        let lease = Lease::new(link, OwnerId::random(), 1, Instant::now());
        // As far as another thread has got with `end`.
        lease.loss.set(Loss::Deposed).unwrap();
        assert_eq!((lease.loss(), lease.ended.is_cancelled()), (Some(Loss::Deposed), true));
    }
}
