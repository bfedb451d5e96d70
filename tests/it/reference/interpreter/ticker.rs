//! When a node looks again: at its pace or on demand, and at most once a frame.

use std::time::Duration;

use super::scope::Scope;
use crate::generate::spec::Pace;

pub(super) struct Ticker {
    pace: Pace,
    /// The frame of the last look.
    last: Option<u64>,
    next: Duration,
    /// How many of the agent's demands it has met.
    demands: u32,
}

impl Ticker {
    /// Its first look is due.
    pub(super) fn new(pace: Pace) -> Self {
        Self { pace, last: None, next: Duration::ZERO, demands: 0 }
    }

    pub(super) fn every(frames: Option<u32>) -> Self {
        Self::new(frames.map_or(Pace::Default, Pace::Every))
    }

    /// Whether to look now.
    pub(super) fn tick(&mut self, scope: &Scope) -> bool {
        let is_wanted = scope.now() >= self.next || self.demands != scope.demands.get();
        let is_due = is_wanted && self.last != Some(scope.frame());
        if is_due {
            self.look(scope);
        }
        is_due
    }

    /// A look meets all demands so far.
    pub(super) fn look(&mut self, scope: &Scope) {
        self.rest(scope);
        self.demands = scope.demands.get();
    }

    pub(super) fn skip_frame(&mut self, scope: &Scope) {
        self.last = Some(scope.frame());
    }

    /// Counts the interval from now.
    pub(super) fn rest(&mut self, scope: &Scope) {
        self.last = Some(scope.frame());
        self.next = match self.pace {
            Pace::Default => scope.now(),
            Pace::Every(frames) => scope.after(frames),
            Pace::OnDemand => Duration::MAX,
        };
    }

    /// Moving on to another child puts off neither a look that is planned, nor one that a leaf has
    /// just demanded.
    pub(super) fn move_on(&mut self, scope: &Scope) {
        let planned = Some(self.next).filter(|next| *next > scope.now());
        self.look(scope);
        self.next = planned.unwrap_or(self.next);
        self.demands -= u32::from(scope.has_just_demanded.get());
    }
}
