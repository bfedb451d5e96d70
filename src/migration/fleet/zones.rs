//! The zones that one process plays or tries for, each in a task of its own.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::records::{Place, Plan, Status};
use crate::migration::{HostError, Loss, Tenure, Zone};

/// Each must be restored within a hand-over's time.
const MOVES_AT_ONCE: usize = 2;
/// In leases: how long a zone that was failed is left to others, at first and at most.
const FIRST_REST: u32 = 2;
const LONGEST_REST: u32 = 32;
/// In leases: how long a halt outlasts the member that caused it, which may be restarting.
const HALT_LINGERS: u32 = 8;

/// What a zone's task shares with the member.
#[derive(Default)]
pub(super) struct Signals {
    /// Set once the zone is won.
    pub(super) tenure: OnceLock<Tenure>,
    /// Ends the wait for the zone.
    pub(super) give_up: CancellationToken,
    /// The game's own `quit`.
    pub(super) release: CancellationToken,
}

pub(super) type Ended = Result<(), HostError>;
pub(super) type Serve = Box<dyn Fn(Zone, Arc<Signals>) -> BoxFuture<'static, Ended> + Send + Sync>;

pub(super) struct Zones {
    pub(super) status: Status,
    serve: Serve,
    lease: Duration,
    started: Instant,
    /// Dropping it is like a crash.
    tasks: JoinSet<Ended>,
    running: BTreeMap<Zone, Arc<Signals>>,
    task_zones: HashMap<task::Id, Zone>,
    /// Until when each failed zone is left to others.
    failed: BTreeMap<Zone, Instant>,
    rest: u32,
    halted_at: Option<Instant>,
    /// The first zone that it could not release whole.
    pub(super) error: Option<HostError>,
}

impl Zones {
    pub(super) fn new(status: Status, serve: Serve, lease: Duration) -> Self {
        Self {
            status,
            serve,
            lease,
            started: Instant::now(),
            tasks: JoinSet::new(),
            running: BTreeMap::new(),
            task_zones: HashMap::new(),
            failed: BTreeMap::new(),
            rest: FIRST_REST,
            halted_at: None,
            error: None,
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// Brings the status up to date.
    pub(super) fn review(&mut self, is_draining: bool) {
        while let Some(joined) = self.tasks.try_join_next_with_id() {
            self.note_end(joined);
        }
        let now = Instant::now();
        self.failed.retain(|_, until| *until > now);
        let won = self.running.iter().filter(|(_, signals)| signals.tenure.get().is_some());
        let held = won.map(|(zone, _)| zone.clone()).collect();
        let status = &mut self.status;
        if !std::mem::replace(&mut status.held, held).is_superset(&status.held) {
            self.rest = FIRST_REST;
        }
        status.failed = self.failed.keys().cloned().collect();
        (status.is_settled, status.is_draining) = (now >= self.started + self.lease, is_draining);
    }

    fn note_end(&mut self, joined: Result<(task::Id, Ended), JoinError>) {
        let task = joined.as_ref().map_or_else(JoinError::id, |&(task, _)| task);
        let Some(zone) = self.task_zones.remove(&task) else { return };
        let was_released = self.running.remove(&zone).is_some_and(|it| it.release.is_cancelled());
        match joined {
            Ok((_, Ok(()))) => return,
            Ok((_, Err(error))) => {
                tracing::error!(%error, "this process does not play the zone");
                // These are the store's doing, or this machine's as a whole.
                let is_blameless =
                    matches!(error, HostError::Lost { cause: Loss::Expired | Loss::Deposed, .. });
                self.error = self.error.take().or(was_released.then_some(error));
                if is_blameless {
                    return;
                }
            }
            Err(error) => {
                tracing::error!(%zone, %error, "the zone's task has ended");
                let lost = HostError::Lost { zone: zone.clone(), cause: Loss::Released };
                self.error = self.error.take().or(was_released.then_some(lost));
            }
        }
        let is_first = self.failed.is_empty();
        self.failed.insert(zone, Instant::now() + self.lease * self.rest);
        self.rest = (self.rest << u8::from(is_first)).min(LONGEST_REST);
    }

    /// Does its part of the plan.
    pub(super) fn follow(&mut self, plan: &Plan) {
        let Status { id, is_draining, capacity, .. } = self.status;
        let is_mine = |place| matches!(place, Some(Place::At(it) | Place::Move(it)) if it == id);
        let place = |zone: &Zone| plan.0.get(zone).copied();
        if let Some(zone) = self.status.held.iter().find(|zone| place(zone) == Some(Place::Halt)) {
            if !self.is_halted() {
                tracing::error!(%zone, "the drain halts, since another process cannot take this one's zones");
            }
            self.halted_at = Some(Instant::now());
        }

        let mut moves = 0;
        for (zone, signals) in &self.running {
            let (place, tenure) = (place(zone), signals.tenure.get());
            let is_move = matches!(place, Some(Place::Move(_)));
            tenure.inspect(|tenure| tenure.plan_move(is_move && !is_mine(place)));
            match tenure {
                None if is_draining || !is_mine(place) => signals.give_up.cancel(),
                None => moves += usize::from(is_move),
                Some(_) if is_draining && place == Some(Place::Release) && !self.is_halted() => {
                    signals.release.cancel();
                }
                Some(_) => {}
            }
        }

        for (zone, &place) in plan.0.iter().filter(|&(_, &place)| is_mine(Some(place))) {
            let is_move = matches!(place, Place::Move(_));
            let has_room = (self.running.len() as u64) < capacity;
            let is_new = !self.running.contains_key(zone) && !self.failed.contains_key(zone);
            if !is_draining && has_room && is_new && !(is_move && moves >= MOVES_AT_ONCE) {
                moves += usize::from(is_move);
                let signals = self.running.entry(zone.clone()).or_default();
                let task = self.tasks.spawn((self.serve)(zone.clone(), Arc::clone(signals)));
                self.task_zones.insert(task.id(), zone.clone());
            }
        }
    }

    /// With no plan to follow since `in_touch_at`, it lets whoever asks have its zones. The fleet has
    /// given them to others by now.
    pub(super) fn give_way(&self, in_touch_at: Instant) {
        let has_waited = in_touch_at.elapsed() >= self.lease * HALT_LINGERS;
        for signals in self.running.values() {
            signals.give_up.cancel();
            signals.tenure.get().inspect(|tenure| tenure.plan_move(true));
            if self.status.is_draining && has_waited {
                signals.release.cancel();
            }
        }
    }

    fn is_halted(&self) -> bool {
        self.halted_at.is_some_and(|at| at.elapsed() < self.lease * HALT_LINGERS)
    }
}
