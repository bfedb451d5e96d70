//! The tests of guards and of `wait_until`, and when they are tried.

use arborway::Outcome;

use super::agent::Watch;
use super::leaves::verdict;
use super::scope::Scope;
use super::ticker::Ticker;
use crate::generate::spec::Test;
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
    /// Whether the test is wanted now, or is taking its time.
    pub(super) is_asking: bool,
    pub(super) last: Option<bool>,
    pub(super) has_just_fired: bool,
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
    pub(super) fn rest(&mut self) {
        self.watches.clear();
        self.is_asking = false;
    }
}
