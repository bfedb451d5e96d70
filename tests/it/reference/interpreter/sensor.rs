//! The tests of guards and of `wait_until`, and when they are tried.

use arborway::Outcome;

use super::agent::Watch;
use super::leaves::{tested, verdict};
use super::scope::Scope;
use super::ticker::Ticker;
use crate::generate::spec::{Tag, Test};
use crate::support::{ERROR, FAILED};

/// What a test says now, or `None` if it is taking its time.
pub(super) fn answer(test: Test, tag: Tag, scope: &Scope) -> Option<Outcome> {
    let world = &scope.world;
    if matches!(
        test,
        Test::KeyMatches(..) | Test::EitherKey(..) | Test::Input(_) | Test::Projected(_)
    ) {
        tested(tag, scope);
    }
    match test {
        Test::Key(key, value) | Test::KeyMatches(key, value) => {
            Some(verdict(scope.key(key) == value))
        }
        Test::EitherKey(on, off) => Some(verdict(scope.key(on) || !scope.key(off))),
        Test::Input(input) | Test::Projected(input) => Some(verdict(world.input(input))),
        Test::Slow { gate, answer } => world.input(gate).then(|| verdict(world.input(answer))),
        Test::Broken(input) => Some(if world.input(input) { ERROR } else { FAILED }),
    }
}

/// A test that is tried again and again.
pub(super) struct Sensor {
    test: Test,
    tag: Tag,
    ticker: Ticker,
    /// The keys that it sleeps on. A test with an interval is tried by that instead.
    keys: Vec<usize>,
    watches: Vec<Watch>,
    /// Whether the test is wanted now, or is taking its time.
    pub(super) is_asking: bool,
    /// The frame in which a test that is taking its time last found no answer.
    waited_in: Option<u64>,
    pub(super) last: Option<bool>,
    pub(super) has_just_fired: bool,
}

impl Sensor {
    pub(super) fn new(test: Test, tag: Tag, every: Option<u32>) -> Self {
        let keys = match (test, every) {
            (Test::Key(key, _) | Test::KeyMatches(key, _), None) => vec![key],
            (Test::EitherKey(on, off), None) => vec![on, off],
            _ => Vec::new(),
        };
        let (ticker, watches) = (Ticker::every(every), Vec::new());
        Self {
            test,
            tag,
            ticker,
            keys,
            watches,
            is_asking: false,
            waited_in: None,
            last: None,
            has_just_fired: false,
        }
    }

    /// Its first look is in the next frame.
    pub(super) fn skip_frame(&mut self, scope: &Scope) {
        self.ticker.skip_frame(scope);
    }

    /// Wants a fresh answer, unless the last one is what has brought the composite back here.
    pub(super) fn ask(&mut self, scope: &Scope) {
        if !std::mem::take(&mut self.has_just_fired) {
            self.last = None;
        }
        if !std::mem::replace(&mut self.is_asking, true) {
            self.ticker.look(scope);
            self.waited_in = None;
        }
    }

    /// Tries the test if that is due. Its last answer stands, and an error is no answer.
    pub(super) fn read(&mut self, scope: &Scope) -> Option<Outcome> {
        let is_asleep = !self.watches.is_empty() && !self.watches.iter().any(Watch::has_news);
        if self.is_asking && self.waited_in == Some(scope.frame()) {
            return self.last.map(verdict);
        }
        if self.is_asking || (!is_asleep && self.ticker.tick(scope)) {
            self.watches = self.keys.iter().map(|&key| scope.watch(key)).collect();
            let answer = answer(self.test, self.tag, scope);
            self.waited_in = answer.is_none().then(|| scope.frame());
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
    pub(super) fn rest(&mut self) {
        self.watches.clear();
        self.is_asking = false;
    }
}
