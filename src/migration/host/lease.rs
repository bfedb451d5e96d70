//! A holder's own view of its lease.
//!
//! 1. The lease's deadline counts from when a request was *sent*. The store counts from when it arrived,
//!    and for longer, so the holder always gives up first.
//! 2. Whoever first sees a deadline pass ends the lease. It needs no task to be running.
//! 3. An ended lease stays ended, whatever reply comes late.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::health::{Health, HealthRecord};
use super::link::ZoneLink;
use super::{HostError, Loss};
use crate::base::lock;
use crate::migration::StoreError;
use crate::migration::store::{Command, OwnerId, Stamp, ZoneState};

#[derive(Debug)]
pub(super) struct Lease {
    pub(super) link: ZoneLink,
    pub(super) owner: OwnerId,
    pub(super) epoch: u64,
    pub(super) ended: CancellationToken,
    pub(super) record: watch::Sender<HealthRecord>,
    deadlines: Mutex<Deadlines>,
    pub(super) wish: Mutex<Wish>,
    loss: OnceLock<Loss>,
}

/// Whether to hand over without being told to quit.
#[derive(Debug, Default)]
pub(super) struct Wish {
    /// Whether the fleet's plan has the zone go to another.
    pub(super) is_planned: bool,
    /// As of the store's last reply.
    has_standby: bool,
    /// The game must get to play between two tries.
    pub(super) not_before: Option<Instant>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Deadlines {
    /// Until when the lease is sure to hold.
    pub(super) trust: Instant,
    /// By when the game must be heard from.
    pub(super) frame: Option<Instant>,
    /// When the first checkpoint after the last durable one was queued.
    pub(super) unsaved_since: Option<Instant>,
    pub(super) max_unsaved: Option<Duration>,
    /// When a task on the game's runtime last ran.
    pub(super) runtime_seen: Instant,
}

impl Deadlines {
    /// What the earliest stands for, if it has passed.
    fn passed(self) -> Option<Loss> {
        let unsaved = self.unsaved_since.zip(self.max_unsaved);
        let unsaved = unsaved.and_then(|(since, limit)| since.checked_add(limit));
        let all = [
            (Some(self.trust), Loss::Expired),
            (self.frame, Loss::Stalled),
            (unsaved, Loss::Unsaved),
        ];
        let set = all.into_iter().filter_map(|(deadline, loss)| Some((deadline?, loss)));
        let (earliest, loss) = set.min_by_key(|&(deadline, _)| deadline)?;
        (Instant::now() >= earliest).then_some(loss)
    }
}

impl Lease {
    /// A lease that the store granted to a request sent at `asked`.
    pub(super) fn new(link: ZoneLink, owner: OwnerId, epoch: u64, asked: Instant) -> Self {
        Self {
            deadlines: Mutex::new(Deadlines {
                trust: asked + link.timing.trust(),
                frame: None,
                unsaved_since: None,
                max_unsaved: None,
                runtime_seen: asked,
            }),
            record: watch::Sender::new(HealthRecord::new(asked)),
            wish: Mutex::default(),
            link,
            owner,
            epoch,
            ended: CancellationToken::new(),
            loss: OnceLock::new(),
        }
    }

    /// If it gives a loss, the tokens have fired.
    pub(super) fn loss(&self) -> Option<Loss> {
        let expiry = || self.deadlines().passed();
        // Another thread may have noted the loss, and not yet have fired them.
        self.loss.get().copied().or_else(expiry).map(|loss| self.end(loss))
    }

    pub(super) fn check(&self) -> Result<(), HostError> {
        self.loss().map_or(Ok(()), |cause| Err(self.error(cause)))
    }

    /// Ends the lease, and gives the first reason that it ended for.
    pub(super) fn end(&self, loss: Loss) -> Loss {
        let mut is_news = false;
        let first = *self.loss.get_or_init(|| {
            is_news = true;
            loss
        });
        if is_news && matches!(loss, Loss::Stalled | Loss::Unsaved) {
            self.link.let_others_go_first();
        }
        self.ended.cancel();
        if is_news && matches!(loss, Loss::Expired | Loss::Stalled | Loss::Unsaved) {
            let unsaved = self.record.borrow().durable_at.elapsed();
            tracing::error!(zone = %self.link.zone, self.epoch, ?unsaved, "giving the zone up: {loss}");
        }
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
        lock(&self.wish).has_standby = state.standby.is_some();
        if !state.is_lease(self.owner, self.epoch) {
            self.end(Loss::Deposed);
        }
        Ok(state)
    }

    pub(super) fn is_wanted(&self) -> bool {
        let Wish { is_planned, has_standby, not_before } = *lock(&self.wish);
        is_planned && has_standby && not_before.is_none_or(|time| time <= Instant::now())
    }

    pub(super) fn health(&self) -> Health {
        let (loss, trusted_until) = (self.loss(), self.deadlines().trust);
        let record = self.record.borrow();
        Health {
            epoch: self.epoch,
            loss,
            lease_left: loss.map_or(trusted_until - Instant::now(), |_| Duration::ZERO),
            failed_renewals: record.failed_renewals,
            durable: record.durable,
            durable_age: record.durable_at.elapsed(),
            failed_checkpoints: record.failed_checkpoints,
            checkpoint_error: record.error.clone(),
            unsaveable_agents: record.unsaveable_agents,
            name_clash: record.name_clash.clone(),
            trial: record.trial.clone(),
        }
    }

    pub(super) fn deadlines(&self) -> Deadlines {
        *lock(&self.deadlines)
    }

    pub(super) fn change_deadlines(&self, change: impl FnOnce(&mut Deadlines)) {
        change(&mut lock(&self.deadlines));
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
    use crate::migration::Zone;
    use crate::migration::store::MemoryStore;

    #[tokio::test(start_paused = true)]
    async fn whoever_sees_a_loss_finds_the_tokens_fired() {
        let (store, zone) = (Arc::new(MemoryStore::new()), Zone::new("forest").unwrap());
        let link = ZoneLink::new(store, zone);
        let lease = Lease::new(link, OwnerId::random(), 1, Instant::now());
        // As far as another thread has got with `end`.
        lease.loss.set(Loss::Deposed).unwrap();
        assert_eq!((lease.loss(), lease.ended.is_cancelled()), (Some(Loss::Deposed), true));
    }
}
