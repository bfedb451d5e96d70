//! How a composite watches the guards of branches that are not running.

use std::sync::Arc;

use super::Protocol;
use super::scope::{Scope, Turn};
use super::sensor::{Sensor, Test};
use super::stop::{Request, StopCause};
use crate::model::label::NodeId;

/// A guard that stops lower priorities, as its composite knows it.
#[derive(Clone)]
pub(crate) struct Watcher {
    pub(crate) test: Arc<Test>,
    /// Which of the composite's children holds the guard.
    pub(crate) branch: usize,
    pub(crate) restarts: bool,
}

impl Watcher {
    pub(super) fn new(test: Arc<Test>, restarts: bool) -> Self {
        Self { test, branch: 0, restarts }
    }

    pub(crate) fn guard(&self) -> NodeId {
        self.test.guard
    }

    /// Reads the test. If it has turned true or ended with an error, returns the request to make.
    pub(crate) fn check(&self, turn: Turn<'_>) -> Option<Request> {
        let cause = turn.with_sensor(self.guard(), |sensor| {
            let before = sensor.answer;
            let Ok(answer) = sensor.read(&self.test, turn) else {
                return Some(StopCause::Error);
            };
            sensor.has_fired = (before, answer) == (Some(false), Some(true));
            sensor.has_fired.then_some(StopCause::Guard)
        })?;
        Some(Request::new(cause, self.guard()))
    }

    /// The guard's branch is over. Takes the reading that later ones are compared with, unless the
    /// guard has left a false one. An error is left for the next check to find.
    pub(crate) fn arm(&self, turn: Turn<'_>) {
        turn.with_sensor(self.guard(), |sensor| {
            if sensor.answer != Some(false) && sensor.read(&self.test, turn).is_err() {
                turn.forget_faults(self.test.node.label().span);
                *sensor = Sensor::default();
            }
        });
    }

    pub(crate) fn sleep(&self, turn: Turn<'_>) {
        self.with_existing(&turn, |sensor| sensor.sleep(&self.test, turn));
    }

    fn rest(&self, scope: &Scope<'_>) {
        self.with_existing(scope, |sensor| sensor.rest(&self.test, scope));
    }

    /// Forgets the last answer too, so that the next one is not taken for a change.
    pub(crate) fn reset(&self, scope: &Scope<'_>) {
        self.rest(scope);
        self.with_existing(scope, |sensor| *sensor = Sensor::default());
    }

    fn with_existing(&self, scope: &Scope<'_>, work: impl FnOnce(&mut Sensor)) {
        let exists = scope.in_ledger(|ledger| ledger.sensors.get(self.guard()).map(|_| ()));
        if exists.is_some() {
            scope.with_sensor(self.guard(), work);
        }
    }
}

/// The watcher that made `request`.
pub(crate) fn asker(watchers: &[Watcher], request: Request) -> Option<&Watcher> {
    let found = watchers.binary_search_by_key(&request.by?, Watcher::guard);
    found.ok().map(|index| &watchers[index])
}

/// Stops watching. A guard in a running branch rests when the stop reaches it, which beneath a mask
/// it never does.
pub(crate) fn rest(watchers: &[Watcher], is_running: impl Fn(usize) -> bool, scope: &Scope<'_>) {
    let idle = watchers.iter().filter(|watcher| !is_running(watcher.branch));
    idle.for_each(|watcher| watcher.rest(scope));
}
