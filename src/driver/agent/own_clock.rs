//! A turn by the agent's own clock, which may be paused, behind, or have an interval.

use std::ops::ControlFlow::{self, Break, Continue};

use super::polling::Due;
use super::state::Agent;
use crate::base::time::Time;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::Loan;
use crate::model::clock::Interval;

/// Continues with why the tree is due, or breaks with until when the agent rests.
pub(super) type OwnTurn = ControlFlow<Time, Due>;

impl Agent {
    /// Runs `turn` by the agent's clock, and lets it choose to rest. The poll that comes back is by
    /// the driver's.
    #[inline(always)]
    pub(super) fn on_own_clock(
        &mut self,
        loan: &mut Loan<'_, '_>,
        due: Due,
        turn: impl FnOnce(&mut Self, &mut Loan<'_, '_>, &mut OwnTurn) -> Option<NextPoll>,
    ) -> Option<NextPoll> {
        let (mut own_turn, tick) = (self.set_clock(loan, due), loan.tick());
        let next = turn(self, loan, &mut own_turn);
        loan.set_clock(tick.now, tick.dt);
        let (mut next, Some(controls)) = (next?, &mut self.controls) else { return next };
        let clock = controls.clock;
        if let (Some(interval), Continue(_)) = (clock.interval(), own_turn) {
            let now = clock.read(tick.now);
            let busy_since = next.is_busy().then_some(now);
            controls.clock.set_interval(Some(Interval { busy_since, ..interval }));
            if next.is_busy() && interval.length > tick.dt && !self.is_urgent() {
                next = NextPoll::at(interval.turn_after(now));
            }
            // A message for a reader that was awake already wakes nobody, and would hurry a later turn.
            if self.state.existing_mailbox().is_some_and(|mailbox| mailbox.status().has_news) {
                next = next.timer().map_or(next, NextPoll::FrameAndAt);
            }
        }
        let by_driver = |time| NextPoll::new(next.is_busy(), clock.to_driver(time, tick.now));
        Some(next.timer().map_or(next, by_driver))
    }

    /// Whether a turn cannot wait for the agent's interval.
    #[inline(always)]
    fn is_urgent(&self) -> bool {
        self.stop().is_some()
            || self.state.wants_full_poll()
            || self.state.in_tables(|tables| Some(!tables.stops.is_empty())) == Some(true)
    }

    #[inline(always)]
    fn set_clock(&self, loan: &mut Loan<'_, '_>, due: Due) -> OwnTurn {
        let Some(controls) = &self.controls else { return Continue(due) };
        let (clock, tick) = (&controls.clock, loan.tick());
        let now = clock.read(tick.now);
        loan.set_clock(now, tick.dt);
        if clock.is_paused() {
            return Break(Time::NEVER);
        }
        let Some(interval) = clock.interval() else { return Continue(due) };
        let has_news = self.state.existing_mailbox().is_some_and(|mailbox| mailbox.take_news());
        let is_urgent = has_news || self.is_urgent();
        let last_frame = Time(now.0.saturating_sub(tick.dt.0));
        // No frame can fall between two turns that are at most a frame apart.
        if !is_urgent
            && interval.length > now.since(last_frame)
            && interval.turn_after(last_frame) > now
        {
            return Break(interval.turn_after(now));
        }
        // An agent that slept was not owed the time, and would leap if it were handed it all.
        let dt = match interval.busy_since {
            Some(last_poll) => now.since(last_poll),
            None if is_urgent => tick.dt,
            None => interval.length.max(tick.dt),
        };
        loan.set_clock(now, dt);
        // Its timer may have been spent on a rest.
        Continue(due.max(Due::Timer))
    }
}
