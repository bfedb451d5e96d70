//! Guards, and how a composite watches them.

use std::cell::RefMut;

use arborway::node::Stops;
use arborway::{Outcome, StopCause};

use super::leaves::verdict;
use super::scope::{Branch, Defer, Scope};
use super::sensor::Sensor;
use crate::generate::spec::{Guard, Spec, Tag};
use crate::support::{ERROR, FAILED};

/// A guard that its composite watches shares its sensor with that.
fn sensor(tag: Tag, rule: Guard, scope: &Scope) -> RefMut<'_, Sensor> {
    RefMut::map(scope.sensors.borrow_mut(), |sensors| {
        sensors.entry(tag).or_insert_with(|| Sensor::new(rule.test, tag, rule.every))
    })
}

pub(super) fn last_answer(guard: Tag, scope: &Scope) -> Option<Outcome> {
    scope.sensors.borrow().get(&guard)?.last.map(verdict)
}

pub(super) async fn guard(rule: Guard, tag: Tag, child: &Spec, scope: &Scope) -> Outcome {
    let sensor = || sensor(tag, rule, scope);
    // A test that is taking its time is dropped with the guard. Only a watched answer outlives it.
    let _ends = Defer(|| match rule.stops_lower() {
        true => sensor().is_asking = false,
        false => forget_one(tag, scope),
    });
    // A child that was started by hand is let in untested.
    if !scope.running.is_placed(child) {
        sensor().ask(scope);
        scope.wait_for(|| sensor().read(scope)).await??;
    }

    let stops_own = matches!(rule.stops, Stops::Own | Stops::Both | Stops::BothAndRestart);
    if !stops_own {
        sensor().rest();
    }
    let mut branch = Branch::new(child, scope);
    let watched = branch.run_unless(|| stops_own.then(|| sensor().read(scope))??.err());
    match scope.resting_in_a_stop(|| sensor().rest(), watched).await {
        Ok(outcome) => outcome,
        Err(halt) => {
            sensor().rest();
            branch.stop(cause_of(Err(halt)), rule.within).await;
            Err(halt)
        }
    }
}

fn cause_of(answer: Outcome) -> StopCause {
    if answer == ERROR { StopCause::Error } else { StopCause::Guard }
}

/// A guard's demand that its composite stop the lower priorities.
#[derive(Clone, Copy)]
pub(super) struct Alarm {
    pub(super) cause: StopCause,
    pub(super) within: Option<u32>,
    /// How the composite ends, unless it is to carry on from the guard's branch.
    pub(super) ends: Option<Outcome>,
}

/// Reads the guards of a branch that is not running. One fires when its test turns true.
pub(super) fn alarms(branch: &Spec, scope: &Scope) -> impl Iterator<Item = Alarm> {
    branch.watched_guards().filter_map(|(tag, rule)| {
        let mut sensor = sensor(tag, rule, scope);
        let (before, now) = (sensor.last, sensor.read(scope)?);
        sensor.has_just_fired = before == Some(false) && now.is_ok();
        let restarts = matches!(rule.stops, Stops::LowerAndRestart | Stops::BothAndRestart);
        let ends = match now {
            ERROR => Some(ERROR),
            _ if sensor.has_just_fired => (!restarts).then_some(FAILED),
            _ => return None,
        };
        Some(Alarm { cause: cause_of(now), within: rule.within, ends })
    })
}

/// A later sibling has begun. A guard that was not reached, or has not looked since it let its child
/// in, takes the reading that a change will be measured against.
pub(super) fn arm(branch: &Spec, scope: &Scope) {
    for (tag, rule) in branch.watched_guards() {
        let mut sensor = sensor(tag, rule, scope);
        if sensor.last != Some(false) && sensor.read(scope) == Some(ERROR) {
            *sensor = Sensor::new(rule.test, tag, rule.every);
        }
    }
}

pub(super) fn rest(branch: &Spec, scope: &Scope) {
    branch.watched_guards().for_each(|(tag, rule)| sensor(tag, rule, scope).rest());
}

/// A guard's last answer lasts for one run of its composite, or until its branch is stopped.
pub(super) fn forget(branch: &Spec, scope: &Scope) {
    branch.watched_guards().for_each(|(tag, _)| forget_one(tag, scope));
}

pub(super) fn forget_one(guard: Tag, scope: &Scope) {
    scope.sensors.borrow_mut().remove(&guard);
}
