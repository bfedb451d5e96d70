//! The one member that reads every status and writes the plan.

use futures::future::join_all;
use tokio::time::Instant;

use super::plan::plan;
use super::records::{Plan, Status};
use super::seats::{GAP, MAX_SEATS, Mirror, Publisher, seat_link};
use crate::migration::Host;
use crate::migration::host::ZoneLink;

/// In leases: how long a seat that cannot be read holds up the release of a draining member's zones.
const LONGEST_DOUBT: u32 = 8;

pub(super) struct Planner {
    pub(super) lease: Publisher<Plan>,
    link: ZoneLink,
    seats: Vec<Seat>,
    plan: Plan,
    /// What that was made from.
    basis: Option<(Vec<Status>, bool)>,
    /// When every seat was last known.
    complete_at: Instant,
}

struct Seat {
    status: Mirror<Status>,
    /// The epoch of its lease, if that is held.
    epoch: Option<u64>,
    is_used: bool,
    read_at: Option<Instant>,
}

impl Planner {
    /// It carries on from the `last` plan, so that moves under way are not called off.
    pub(super) fn new(host: Host, link: ZoneLink, last: Plan) -> Self {
        Self {
            lease: Publisher::new(host),
            link,
            seats: Vec::new(),
            plan: last,
            basis: None,
            complete_at: Instant::now(),
        }
    }

    /// Reads the seats, and writes the plan if it has changed.
    pub(super) async fn step(&mut self) {
        let mut read = 0;
        loop {
            join_all(self.seats[read..].iter_mut().map(Seat::refresh)).await;
            read = self.seats.len();
            let used = self.seats.iter().rposition(|seat| seat.is_used).map_or(0, |last| last + 1);
            let more = read..(used + GAP).min(MAX_SEATS);
            if more.is_empty() {
                break;
            }
            self.seats.extend(more.map(|number| Seat::new(seat_link(&self.link, number))));
        }

        let (mut members, mut is_complete) = (Vec::<&Status>::new(), true);
        for seat in &self.seats {
            // For that long, a seat that cannot be read is taken to be as it was.
            let is_known = seat.read_at.is_some_and(|at| at.elapsed() < self.link.timing.lease);
            let status = seat.current().filter(|_| is_known);
            is_complete &= is_known && status.is_some() == seat.epoch.is_some();
            members.extend(status);
        }
        if is_complete {
            self.complete_at = Instant::now();
        }
        is_complete |= self.complete_at.elapsed() >= self.link.timing.lease * LONGEST_DOUBT;
        // A member that has lost a seat may have taken another before the first has lapsed.
        members.sort_by_key(|member| (member.id, !member.is_draining));
        members.dedup_by_key(|member| member.id);
        let is_same = |(known, was_complete): &(Vec<Status>, bool)| {
            known.iter().eq(members.iter().copied()) && *was_complete == is_complete
        };
        if !self.basis.as_ref().is_some_and(is_same) {
            let members: Vec<_> = members.into_iter().cloned().collect();
            self.plan = plan(&members, is_complete, &self.plan);
            self.basis = Some((members, is_complete));
            self.lease.publish(&self.plan);
        }
    }
}

impl Seat {
    fn new(link: ZoneLink) -> Self {
        Self { status: Mirror::new(link), epoch: None, is_used: false, read_at: None }
    }

    async fn refresh(&mut self) {
        if let Ok(state) = self.status.refresh().await {
            self.epoch = state.holder.map(|_| state.stamp.epoch);
            (self.is_used, self.read_at) = (state.stamp.epoch > 0, Some(Instant::now()));
        }
    }

    /// The status of its present holder, once that has written one.
    fn current(&self) -> Option<&Status> {
        let (stamp, status) = self.status.last.as_ref()?;
        (Some(stamp.epoch) == self.epoch).then_some(status)
    }
}
