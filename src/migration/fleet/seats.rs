//! The leases and records of a fleet in its store.

use std::collections::BTreeMap;
use std::time::Duration;

use super::records::Plan;
use crate::migration::host::{Record, ZoneLink, own_zone};
use crate::migration::store::{Command, Stamp, ZoneState};
use crate::migration::{Advert, Checkpoint, Host, StoreError, Zone};

/// The most processes that a fleet can have.
pub(super) const MAX_SEATS: usize = 1024;

/// A process whose runtime has stood still for this many leases leaves the fleet.
const STALL_LEASES: u32 = 8;

pub(super) fn planner_zone() -> Zone {
    own_zone("fleet", "plan")
}

pub(super) fn seat_link(planner: &ZoneLink, number: usize) -> ZoneLink {
    planner.for_zone(own_zone("fleet", number))
}

/// Takes the lowest seat that is free, so that the planner finds them all together.
pub(super) async fn take_seat(planner: &ZoneLink, advert: &Advert) -> Result<Host, StoreError> {
    let mut failures = 0;
    for number in 0..MAX_SEATS {
        let link = seat_link(planner, number);
        let claim = async {
            let is_free = link.apply(&Command::Inspect).await?.holder.is_none();
            if is_free { link.claim(advert).await } else { Ok(None) }
        };
        match claim.await {
            Ok(Some(seat)) => return Ok(seat),
            Ok(None) => failures = 0,
            // In a cluster, the next may be on a server that is up.
            Err(error) if error.is_transient() && failures + 1 < GAP => failures += 1,
            Err(error) => return Err(error),
        }
    }
    let cause = format!("all its {MAX_SEATS} seats are taken").into();
    Err(StoreError::Full { place: "the fleet".into(), cause })
}

/// After this many seats in a row that were never taken, there are no more.
pub(super) const GAP: usize = 4;

/// A lease whose holder writes a record whenever that changes.
pub(super) struct Publisher<R> {
    host: Host,
    last: Option<R>,
}

impl<R: Record + Clone + PartialEq + Send + 'static> Publisher<R> {
    pub(super) fn new(host: Host) -> Self {
        // Others must not go on trusting a record that cannot be brought up to date.
        let lease = host.timing().lease;
        host.limit_unsaved(|_| lease * 2);
        Self { host, last: None }
    }

    fn longest_stall(&self) -> Duration {
        self.host.timing().lease * STALL_LEASES
    }

    /// Says whether the lease is held, and keeps it for a while if it is.
    pub(super) fn keep(&self) -> bool {
        self.host.expect_frame_within(Some(self.longest_stall()));
        self.host.is_held()
    }

    pub(super) fn has_published(&self) -> bool {
        self.host.durable().is_some()
    }

    pub(super) fn publish(&mut self, record: &R) {
        if self.last.as_ref() != Some(record) {
            let record = self.last.insert(record.clone()).clone();
            self.host.checkpoint_with(0, move || record.to_payload());
        }
    }

    /// If that fails, the lease lapses by itself.
    pub(super) async fn leave(self) {
        let _ = self.host.release().await;
    }
}

/// Another's record, which is loaded only when it has changed.
pub(super) struct Mirror<R> {
    pub(super) link: ZoneLink,
    pub(super) last: Option<(Stamp, R)>,
}

impl<R: Record> Mirror<R> {
    pub(super) fn new(link: ZoneLink) -> Self {
        Self { link, last: None }
    }

    pub(super) async fn refresh(&mut self) -> Result<ZoneState, StoreError> {
        let state = self.link.apply(&Command::Inspect).await?;
        if state.saved_stamp() != self.last.as_ref().map(|&(stamp, _)| stamp) {
            let read = |last| Ok((Checkpoint::stamp(&last), R::read(&self.link.zone, &last)?));
            match self.link.load().await.and_then(|last| last.map(read).transpose()) {
                // Its next holder writes it anew.
                Err(error @ StoreError::Unreadable { .. }) => {
                    tracing::warn!(%error, "a record of the fleet is passed over");
                    self.last = None;
                }
                last => self.last = last?,
            }
        }
        Ok(state)
    }
}

impl Mirror<Plan> {
    pub(super) fn plan(&self) -> &Plan {
        static NONE: Plan = Plan(BTreeMap::new());
        self.last.as_ref().map_or(&NONE, |(_, plan)| plan)
    }
}
