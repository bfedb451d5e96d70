//! How a composite watches the guards of branches that are not running.

use super::test::Test;
use crate::engine::state::sensor::{Phase, Sensor};
use crate::engine::walk::active::Active;
use crate::model::node_id::NodeId;
use crate::model::stop::{Request, StopCause};

/// A guard that stops lower priorities, as its composite knows it.
#[derive(Clone)]
pub(crate) struct Watcher {
    pub(crate) test: Test,
    /// Which of the composite's children holds the guard.
    pub(crate) branch: usize,
    pub(crate) restarts: bool,
}

impl Watcher {
    pub(crate) fn guard(&self) -> NodeId {
        self.test.guard
    }

    /// Reads the test. If it has turned true or ended with an error, returns the request to make.
    pub(crate) fn check(&self, node: &mut Active<'_>) -> Option<Request> {
        let cause = self.test.with_sensor(node, |sensor, node| {
            let before = sensor.answer;
            let Ok(answer) = self.test.read(sensor, node) else {
                return Some(StopCause::Error);
            };
            let has_fired = (before, answer) == (Some(false), Some(true));
            sensor.phase.replace(Phase::FIRED, has_fired);
            has_fired.then_some(StopCause::Guard)
        })?;
        Some(Request::new(cause, self.guard()))
    }

    /// The guard's branch is over. Takes the reading that later ones are compared with, unless the
    /// guard has left a false one. An error is left for the next check to find.
    pub(crate) fn arm(&self, node: &mut Active<'_>) {
        self.test.with_sensor(node, |sensor, node| {
            if sensor.answer != Some(false) && self.test.read(sensor, node).is_err() {
                node.forget_faults(node.block.find_node(self.guard()).span);
                *sensor = Sensor::default();
            }
        });
    }

    pub(crate) fn sleep(&self, node: &Active<'_>) {
        if let Some(sensor) = node.block.sensor(self.test.id).get() {
            self.test.sleep(sensor, node);
        }
    }

    fn rest(&self, node: &mut Active<'_>) {
        if node.block.sensor(self.test.id).get().is_some() {
            self.test.with_sensor(node, |sensor, node| self.test.rest(sensor, node));
        }
    }

    /// Forgets the last answer too, so that the next one is not taken for a change.
    pub(crate) fn reset(&self, node: &mut Active<'_>) {
        self.rest(node);
        node.block.sensor(self.test.id).update(|sensor| sensor.map(|_| Sensor::default()));
    }
}

/// The watcher that made `request`.
pub(crate) fn asker(watchers: &[Watcher], request: Request) -> Option<&Watcher> {
    let found = watchers.binary_search_by_key(&request.by?, Watcher::guard);
    found.ok().map(|index| &watchers[index])
}

/// Stops watching. A guard in a running branch rests when the stop reaches it, which beneath a mask
/// it never does.
#[inline]
pub(crate) fn rest(watchers: &[Watcher], node: &mut Active<'_>) {
    for watcher in watchers {
        if !node.is_running(watcher.branch) {
            watcher.rest(node);
        }
    }
}
