//! Guards, and the tests that they keep.

use std::cell::RefMut;

use arborway::node::Stops;
use arborway::{Outcome, StopCause};

use super::agent::Watch;
use super::leaves::verdict;
use super::scope::{Branch, Defer, Scope};
use super::ticker::Ticker;
use crate::generate::spec::{Guard, Spec, Tag, Test};
use crate::support::{ERROR, FAILED};

/// What a test says now, or `None` if it is taking its time.
pub(super) fn answer(test: Test, scope: &Scope) -> Option<Outcome> {
    let world = &scope.world;
    match test {
        Test::Key(key, value) => Some(verdict(scope.key(key) == value)),
        Test::EitherKey(on, off) => Some(verdict(scope.key(on) || !scope.key(off))),
        Test::Input(input) => Some(verdict(world.input(input))),
        Test::Slow { gate, answer } => world.input(gate).then(|| verdict(world.input(answer))),
        Test::Broken(input) => Some(if world.input(input) { ERROR } else { FAILED }),
    }
}

/// A test that is tried again and again.
pub(super) struct Sensor {
    test: Test,
    ticker: Ticker,
    /// The keys that it sleeps on. A test with an interval is tried by that instead.
    keys: Vec<usize>,
    watches: Vec<Watch>,
    is_asking: bool,
    last: Option<bool>,
    has_just_fired: bool,
}

impl Sensor {
    pub(super) fn new(test: Test, every: Option<u32>) -> Self {
        let keys = match (test, every) {
            (Test::Key(key, _), None) => vec![key],
            (Test::EitherKey(on, off), None) => vec![on, off],
            _ => Vec::new(),
        };
        let (ticker, watches) = (Ticker::every(every), Vec::new());
        Self { test, ticker, keys, watches, is_asking: false, last: None, has_just_fired: false }
    }

    /// Wants a fresh answer, unless the last one is what has brought the composite back here.
    pub(super) fn ask(&mut self, scope: &Scope) {
        if !std::mem::take(&mut self.has_just_fired) {
            self.last = None;
        }
        if !std::mem::replace(&mut self.is_asking, true) {
            self.ticker.look(scope);
        }
    }

    /// Tries the test if that is due. Its last answer stands, and an error is no answer.
    pub(super) fn read(&mut self, scope: &Scope) -> Option<Outcome> {
        let is_asleep = !self.watches.is_empty() && !self.watches.iter().any(Watch::has_news);
        if self.is_asking || (!is_asleep && self.ticker.tick(scope)) {
            self.watches = self.keys.iter().map(|&key| scope.watch(key)).collect();
            let answer = answer(self.test, scope);
            self.is_asking = answer.is_none();
            if let Some(answer) = answer {
                // An interval counts from the answer.
                self.ticker.rest(scope);
                if answer == ERROR {
                    return Some(ERROR);
                }
                self.last = Some(answer.is_ok());
            }
        }
        self.last.map(verdict)
    }

    /// Stops watching, and drops a test that is taking its time.
    fn rest(&mut self) {
        self.watches.clear();
        self.is_asking = false;
    }
}

/// A guard that its composite watches shares its sensor with that.
fn sensor(tag: Tag, rule: Guard, scope: &Scope) -> RefMut<'_, Sensor> {
    RefMut::map(scope.sensors.borrow_mut(), |sensors| {
        sensors.entry(tag).or_insert_with(|| Sensor::new(rule.test, rule.every))
    })
}

pub(super) fn last_answer(guard: Tag, scope: &Scope) -> Option<Outcome> {
    scope.sensors.borrow().get(&guard)?.last.map(verdict)
}

pub(super) async fn guard(rule: Guard, tag: Tag, child: &Spec, scope: &Scope) -> Outcome {
    let sensor = || sensor(tag, rule, scope);
    let _rests = Defer(|| match rule.stops_lower() {
        true => sensor().is_asking = false,
        false => _ = scope.sensors.borrow_mut().remove(&tag),
    });
    sensor().ask(scope);
    scope.wait_for(|| sensor().read(scope)).await??;

    let stops_own = matches!(rule.stops, Stops::Own | Stops::Both | Stops::BothAndRestart);
    if !stops_own {
        sensor().rest();
    }
    let mut branch = Branch::new(child, scope);
    match branch.run_unless(|| stops_own.then(|| sensor().read(scope))??.err()).await {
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
            *sensor = Sensor::new(rule.test, rule.every);
        }
    }
}

pub(super) fn rest(branch: &Spec, scope: &Scope) {
    branch.watched_guards().for_each(|(tag, rule)| sensor(tag, rule, scope).rest());
}

/// A guard's last answer lasts for one run of its composite, or until its branch is stopped.
pub(super) fn forget(branch: &Spec, scope: &Scope) {
    branch.watched_guards().for_each(|(tag, _)| _ = scope.sensors.borrow_mut().remove(&tag));
}
