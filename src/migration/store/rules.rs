//! The lease rules, as a pure state machine. `redis/rules.lua` is their port to Redis.
//!
//! 1. Each change of holder starts a new epoch.
//! 2. A lease changes hands only when it lapses, is released, or is offered and accepted.
//! 3. A lapsed lease is gone, whether or not another has taken its place.
//! 4. A holder's fenced commands take effect in the order of their stamps, or not at all.
//! 5. An offer is made to one standby and stands only while both seats do, and until the next
//!    fenced command.

use std::time::Duration;

use super::time::millis;
use super::{Command, OwnerId, Saved, Seat, Stamp, ZoneState};
use crate::migration::Checkpoint;

impl ZoneState {
    /// Carries out `command` at `now`, in milliseconds on the store's clock.
    ///
    /// Returns the checkpoint of an accepted [`Command::Write`], which must be stored in the same
    /// atomic step as this state.
    #[must_use]
    pub fn apply<'a>(&mut self, command: &'a Command, now: u64) -> Option<&'a Checkpoint> {
        self.vacate(|seat| seat.expires <= now);
        let after = |ttl: Duration| now.saturating_add(millis(ttl));
        match *command {
            Command::Inspect => {}
            Command::Claim { owner, ref advert, ttl } => {
                self.claim(Seat::new(owner, advert.clone(), after(ttl)));
            }
            Command::Renew { owner, epoch, ttl } => {
                if self.is_lease(owner, epoch) {
                    extend(&mut self.holder, after(ttl));
                }
            }
            Command::Write { owner, ref checkpoint } => {
                if self.pass_fence(owner, checkpoint.stamp()) {
                    self.saved = Some(Saved::new(checkpoint.stamp(), checkpoint.frame()));
                    self.offered = false;
                    return Some(checkpoint);
                }
            }
            Command::Offer { owner, stamp, ttl } => {
                if self.pass_fence(owner, stamp) {
                    self.offered = self.standby.is_some();
                    extend(&mut self.standby, after(ttl));
                }
            }
            Command::Withdraw { owner, stamp } => {
                if self.pass_fence(owner, stamp) && self.offered {
                    self.standby = None;
                    self.offered = false;
                }
            }
            Command::Accept { owner, offer, ttl } => {
                if self.offered && self.stamp == offer && self.is_standby(owner) {
                    let heir = self.standby.take();
                    self.begin_epoch(heir);
                }
                if self.is_holder(owner) {
                    extend(&mut self.holder, after(ttl));
                }
            }
            Command::Leave { owner } => self.vacate(|seat| seat.owner == owner),
        }
        None
    }

    fn claim(&mut self, seat: Seat) {
        if self.holder.is_none() {
            self.vacate(|other| other.owner == seat.owner);
            self.begin_epoch(Some(seat));
        } else if self.is_holder(seat.owner) {
            extend(&mut self.holder, seat.expires);
        } else if self.standby.is_none() {
            self.standby = Some(seat);
        } else if self.is_standby(seat.owner) && !self.offered {
            extend(&mut self.standby, seat.expires);
        }
    }

    fn begin_epoch(&mut self, holder: Option<Seat>) {
        self.stamp = Stamp::new(self.stamp.epoch.saturating_add(1), 0);
        self.holder = holder;
        self.offered = false;
    }

    fn pass_fence(&mut self, owner: OwnerId, stamp: Stamp) -> bool {
        let passes = self.is_lease(owner, stamp.epoch) && stamp > self.stamp;
        if passes {
            self.stamp = stamp;
        }
        passes
    }

    fn vacate(&mut self, leaves: impl Fn(&Seat) -> bool) {
        self.holder.take_if(|seat| leaves(seat));
        self.standby.take_if(|seat| leaves(seat));
        self.offered &= self.holder.is_some() && self.standby.is_some();
    }
}

fn extend(seat: &mut Option<Seat>, expires: u64) {
    if let Some(seat) = seat {
        seat.expires = expires;
    }
}
