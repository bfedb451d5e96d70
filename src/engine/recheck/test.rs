//! Running a guard's test again and again.

use std::ops::ControlFlow;
use std::task::Poll;

use super::pace::Pace;
use crate::base::time::Nanos;
use crate::engine::context::plan::{Levels, Polled};
use crate::engine::context::setting::Setting;
use crate::engine::state::sensor::{Phase, Sensor};
use crate::engine::walk::active::Active;
use crate::engine::walk::entry::Entry;
use crate::engine::walk::poll;
use crate::model::node_id::NodeId;
use crate::recording::step::Step;
use crate::{Halt, Outcome};

/// A guard's test, as the guard and the composite that watches it know it.
#[derive(Clone)]
pub(crate) struct Test {
    /// Overrides the pace that the test would be given.
    pub(crate) interval: Option<Setting<Nanos>>,
    /// The most grace that a stop in this guard's name allows.
    pub(crate) within: Setting<Nanos>,
    /// These are set when it is bound.
    pub(crate) id: NodeId,
    pub(crate) guard: NodeId,
    pub(crate) pace: Pace,
    pub(crate) is_instant: bool,
}

impl Default for Test {
    fn default() -> Self {
        Self {
            interval: None,
            within: Setting::ENDLESS,
            id: NodeId::ROOT,
            guard: NodeId::ROOT,
            pace: Pace::EVERY_FRAME,
            is_instant: false,
        }
    }
}

impl Test {
    /// Works on the agent's sensor for this test.
    #[inline(always)]
    pub(crate) fn with_sensor<T>(
        &self,
        node: &mut Active<'_>,
        work: impl FnOnce(&mut Sensor, &mut Active<'_>) -> T,
    ) -> T {
        let cell = node.block.sensor(self.id);
        let mut sensor = cell.get().unwrap_or_default();
        let result = work(&mut sensor, node);
        cell.set(Some(sensor));
        result
    }

    #[inline(always)]
    fn run(&self, entry: &Entry, node: &mut Active<'_>) -> Poll<Outcome> {
        let turn = node.turn;
        if self.is_instant {
            return Poll::Ready(poll::run_instant_test(entry, &turn));
        }
        poll::poll(node.block.test(self.id).expect("its sensor is kept"), turn)
    }

    /// Begins a run of the test now, unless one is under way, to decide whether a branch starts.
    pub(crate) fn ask(&self, sensor: &mut Sensor, node: &Active<'_>) {
        if !sensor.phase.replace(Phase::FIRED, false) {
            sensor.answer = None;
        }
        if !sensor.phase.replace(Phase::ASKING, true) {
            self.pace.note_look(&mut sensor.look, node.turn);
        }
    }

    /// Runs the test if it is due or under way, and returns the answer that stands. The only
    /// `Err` is a [`Halt::Error`], of the test or of its interval.
    pub(crate) fn read(
        &self,
        sensor: &mut Sensor,
        node: &mut Active<'_>,
    ) -> Result<Option<bool>, Halt> {
        let (turn, was_asking) = (node.turn, sensor.phase.is(Phase::ASKING));
        if !was_asking {
            self.pace.check(sensor.look, turn)?;
        }
        let polled = match turn.plan.take_repeat(self.id) {
            Some(Polled::Ended(outcome)) => Poll::Ready(outcome),
            Some(_) => Poll::Pending,
            None if !was_asking && !self.pace.take_look(&mut sensor.look, turn) => {
                return Ok(sensor.answer);
            }
            None if turn.plan.is_catching_up() => {
                turn.plan.passes_over(
                    node.block.find_node(self.id).span,
                    Levels::NONE,
                    turn.agent(),
                );
                Poll::Pending
            }
            None => turn.quietly(|| {
                let entry = node.block.find_node(self.id);
                let found =
                    (was_asking && self.is_instant).then(|| poll::repeat_finding(entry, &turn));
                found.flatten().map_or_else(|| self.run(entry, node), Poll::Ready)
            }),
        };
        sensor.phase.replace(Phase::ASKING, polled.is_pending());
        if let Poll::Ready(outcome) = polled {
            if was_asking && !self.is_instant {
                // The interval runs from the answer, or a slow test would never rest.
                self.pace.note_answer(&mut sensor.look, turn);
            }
            if outcome == Err(Halt::Error) {
                return Err(Halt::Error);
            }
            let answer = outcome.is_ok();
            if sensor.answer.replace(answer) != Some(answer) && turn.records_nodes() {
                turn.record(Step::Answered(self.id, answer));
            }
        }
        Ok(sensor.answer)
    }

    /// Runs the test alone, if it is due. Breaks unless its answer is the same as before.
    #[inline(always)]
    pub(crate) fn read_directly(&self, node: &mut Active<'_>) -> ControlFlow<()> {
        if !matches!(self.pace, Pace::Every(_)) {
            return ControlFlow::Continue(());
        }
        let (cell, entry) = node.block.find_test(self.id);
        // A test that is under way has a waker or a timer of its own.
        let Some(mut sensor) = cell.get().filter(|sensor| !sensor.phase.is(Phase::ASKING)) else {
            return ControlFlow::Continue(());
        };
        if !self.pace.take_look_directly(&mut sensor.look, node.turn) {
            return ControlFlow::Continue(());
        }
        cell.set(Some(sensor));
        let polled = self.run(entry, node);
        let is_same = match (polled, sensor.answer) {
            (Poll::Ready(Ok(())), Some(true)) => true,
            (Poll::Ready(Err(halt)), Some(false)) => halt != Halt::Error,
            _ => false,
        };
        let polled = if let Poll::Ready(outcome) = polled {
            Polled::Ended(outcome)
        } else {
            Polled::Waiting
        };
        node.go_on_directly(self.id, polled, !is_same)?;
        if !self.is_instant {
            node.plan.forget_subtree();
        }
        ControlFlow::Continue(())
    }

    /// Asks to be polled for the next reading.
    #[inline]
    pub(crate) fn sleep(&self, sensor: Sensor, node: &Active<'_>) {
        if !sensor.phase.is(Phase::ASKING) {
            self.pace.sleep(sensor.look, node.level(), node.turn);
        }
    }

    /// Stops reading. A test that is no longer polled is dropped, since it might hold a lock that
    /// a cleanup needs.
    pub(crate) fn rest(&self, sensor: &mut Sensor, node: &mut Active<'_>) {
        sensor.look.forget_keys();
        if sensor.phase.replace(Phase::ASKING, false) {
            node.acting.set(self.id);
            if poll::end_test(&mut node.block, self.id) {
                poll::forget_run(node.block.find_node(self.id), node);
            }
        }
    }
}
