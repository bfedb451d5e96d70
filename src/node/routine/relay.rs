//! The steps that are polled with a waker of a combinator's own, as in `FuturesUnordered`.
//!
//! Such a step is polled only once it is woken. It may end only when it is [called](Relay::call_next),
//! and the oldest is called first. So ties do not depend on the order of wakes, which a move changes.

use std::collections::{BTreeMap, BTreeSet};
use std::task::Waker;

use super::line::StepId;
use crate::base::time::Time;

#[derive(Default)]
pub(super) struct Relay {
    steps: BTreeMap<StepId, Relayed>,
    /// Those that may have something to do.
    due: BTreeSet<StepId>,
    alarms: BTreeSet<(Time, StepId)>,
    called: Option<StepId>,
}

struct Relayed {
    waker: Waker,
    /// The routine's progress when the step last had a turn.
    tried_at: Option<u32>,
    alarm: Time,
}

impl Relay {
    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn has(&self, step: StepId) -> bool {
        self.steps.contains_key(&step)
    }

    pub(super) fn is_calling(&self) -> bool {
        self.called.is_some()
    }

    pub(super) fn insert(&mut self, step: StepId, waker: &Waker) {
        let new = || Relayed { waker: waker.clone(), tried_at: None, alarm: Time::NEVER };
        self.steps.entry(step).or_insert_with(new).waker.clone_from(waker);
    }

    pub(super) fn remove(&mut self, step: StepId) {
        self.set_alarm(step, Time::NEVER);
        self.steps.remove(&step);
        self.due.remove(&step);
    }

    /// Whether it is the step's turn. If not, it will get one.
    pub(super) fn admit(&mut self, step: StepId, may_end: bool, progress: u32) -> bool {
        let Some(relayed) = self.steps.get_mut(&step) else { return false };
        if self.called.take_if(|called| *called == step).is_some() && may_end {
            relayed.tried_at = Some(progress);
            return true;
        }
        // One that wakes itself must not hold up the frame.
        if relayed.tried_at == Some(progress) {
            self.set_alarm(step, Time::NEXT_FRAME);
        } else {
            self.due.insert(step);
        }
        false
    }

    /// Says whether the step is one of these.
    pub(super) fn set_alarm(&mut self, step: StepId, time: Time) -> bool {
        let Some(relayed) = self.steps.get_mut(&step) else { return false };
        self.alarms.remove(&(std::mem::replace(&mut relayed.alarm, time), step));
        self.alarms.extend((time != Time::NEVER).then_some((time, step)));
        true
    }

    pub(super) fn earliest_alarm(&self) -> Time {
        self.alarms.first().map_or(Time::NEVER, |&(time, _)| time)
    }

    pub(super) fn ring_alarms(&mut self, now: Time) {
        while let Some(&(_, step)) = self.alarms.first().filter(|&&(time, _)| time <= now) {
            self.set_alarm(step, Time::NEVER);
            self.due.insert(step);
        }
    }

    pub(super) fn make_due(&mut self, step: StepId) {
        self.due.extend(self.has(step).then_some(step));
    }

    pub(super) fn make_all_due(&mut self) {
        self.due.extend(self.steps.keys());
    }

    /// Wakes the oldest step that is due, for its turn. Says whether there was one.
    pub(super) fn call_next(&mut self) -> bool {
        self.called = self.due.pop_first();
        self.called.inspect(|&step| self.wake(step)).is_some()
    }

    pub(super) fn wake(&self, step: StepId) {
        self.steps.get(&step).inspect(|relayed| relayed.waker.wake_by_ref());
    }
}
