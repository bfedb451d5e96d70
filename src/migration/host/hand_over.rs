//! The two ways to give up a zone on purpose.

use tokio::time::{self, Instant};

use super::lease::EndOnDrop;
use super::link::no_answer;
use super::{Host, HostError, Loss};
use crate::base::lock;
use crate::migration::Advert;
use crate::migration::store::{Command, ZoneState};

impl Host {
    /// Passes the zone to the standby, as of the last checkpoint queued, and gives its advert.
    ///
    /// Stop the game and queue a checkpoint of its final frame first. This waits until that is
    /// durable and offers it. The lease moves only when the standby has restored it and accepts.
    ///
    /// # Errors
    ///
    /// After [`HostError::Lost`] the zone is gone. After any other error no offer stands and the
    /// lease is kept, so the game can play on, or [`release`](Self::release) the zone.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future may end the lease, since an offer that is out could yet be accepted.
    pub async fn hand_over(&mut self) -> Result<Advert, HostError> {
        let heir = self.try_hand_over().await;
        lock(&self.lease.wish).not_before = Some(Instant::now() + self.timing().lease * 2);
        heir
    }

    async fn try_hand_over(&self) -> Result<Advert, HostError> {
        self.flush().await?;
        let guard = EndOnDrop::new(&self.lease);
        let mut had_heir = None;
        let limit = self.lease.link.timing.hand_over;
        let was_answered = time::timeout(limit, self.offer(&mut had_heir)).await.is_ok();
        let state = self.withdraw().await?;
        guard.disarm();

        let zone = self.zone().clone();
        match state.holder {
            Some(heir) if heir.owner != self.lease.owner => Ok(heir.advert),
            _ => {
                self.lease.check()?;
                Err(match had_heir {
                    Some(false) => HostError::NoHeir { zone },
                    _ => HostError::NotAccepted { zone, refused: was_answered },
                })
            }
        }
    }

    /// Waits until the last checkpoint queued is durable, then frees the zone for whoever wants
    /// it, now or later. Stop the game first.
    ///
    /// # Errors
    ///
    /// If that checkpoint was not confirmed, or the store could not be told, in which case the
    /// lease lapses by itself. The zone is given up either way.
    pub async fn release(self) -> Result<(), HostError> {
        self.leave().await
    }

    pub(in crate::migration) async fn leave(&self) -> Result<(), HostError> {
        let flushed = self.flush().await;
        self.lease.end(Loss::Released);
        let link = &self.lease.link;
        let left = link.apply(&Command::Leave { owner: self.lease.owner }).await;
        flushed.and(left.map(drop).map_err(|cause| link.error(cause)))
    }

    async fn flush(&self) -> Result<(), HostError> {
        self.lease.check()?;
        let Some(last) = self.writer.last() else {
            return Ok(());
        };
        let link = &self.lease.link;
        // Another write may be ahead of it.
        let limit = link.timing.transfer * 2;
        match time::timeout(limit, self.wait_durable(last)).await {
            Ok(outcome) => outcome.map(drop),
            Err(_) => {
                self.lease.check()?;
                Err(self.checkpoint_error().unwrap_or_else(|| link.error(no_answer(limit))))
            }
        }
    }

    /// Makes an offer, notes whether anyone was there for it, and returns once it no longer stands.
    async fn offer(&self, had_heir: &mut Option<bool>) {
        let lease = &self.lease;
        let offer = Command::Offer {
            owner: lease.owner,
            stamp: self.writer.next_stamp(lease),
            // Longer than the offer, so that a seat that empties was left and did not lapse.
            ttl: lease.link.timing.hand_over + lease.link.timing.renewal_period(),
        };
        // A repeat changes nothing, so it serves as both the retry and the poll.
        while self.is_held() {
            if let Ok(state) = lease.apply(&offer).await {
                had_heir.get_or_insert(state.offered || !self.is_held());
                if !state.offered {
                    return;
                }
            }
            lease.link.pause().await;
        }
    }

    /// Settles who has the zone. Until the store answers this, the offer might still be accepted,
    /// or even still be on its way there.
    async fn withdraw(&self) -> Result<ZoneState, HostError> {
        let lease = &self.lease;
        let withdraw =
            Command::Withdraw { owner: lease.owner, stamp: self.writer.next_stamp(lease) };
        // A full store may go on renewing the lease and never take this, so it needs its own limit.
        let deadline = Instant::now() + lease.link.timing.trust();
        loop {
            if let Ok(state) = lease.apply(&withdraw).await {
                return Ok(state);
            }
            if Instant::now() >= deadline {
                lease.end(Loss::Released);
            }
            lease.check()?;
            lease.link.pause().await;
        }
    }
}
