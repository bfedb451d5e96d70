//! The crate does what a plain interpreter of its manual does, on generated trees and scripts.
//!
//! `ARBORWAY_CASES` sets how many cases are tried, and `ARBORWAY_SEED` the first.

mod cases;
mod events;
mod interpreter;
mod invariants;
mod play;
mod stories;
mod trace;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use self::interpreter::interpret;
use self::invariants::Atlas;
use self::play::{Mode, Setting};
use self::trace::compare;
use crate::generate::{Case, Trees, seeds};
use crate::support::Driver;

#[test]
fn stages_do_what_the_interpreter_does() {
    try_cases(Driver::Stage);
}

#[test]
fn runs_do_what_the_interpreter_does() {
    try_cases(Driver::Run);
}

fn try_cases(driver: Driver) {
    for seed in seeds(1000) {
        let rng = &mut Rng::with_seed(!seed);
        // Most are plain, since an observer or a restore takes an agent off the fast paths.
        let mode = match rng.u8(..8) {
            0 => Mode::Observed,
            1 | 2 => Mode::Moving(rng.u64(..) & rng.u64(..) & rng.u64(..)),
            _ => Mode::Plain,
        };
        let case = match driver {
            Driver::Stage => cases::for_a_stage(seed, mode, rng),
            Driver::Run => cases::for_a_run(seed, rng),
        };
        // The small budget has room for little more than the agents.
        let budget = [None, None, None, None, Some(12 << 10), Some(1 << 20)][rng.usize(..6)];
        let setting = Setting {
            driver,
            mode,
            budget: if mode == Mode::Observed { Some(1 << 20) } else { budget },
        };
        if check(&case, setting).is_err() {
            let case = case.shrink(|case| check(case, setting).is_err());
            panic!("{setting:?}\n{case}{}", check(&case, setting).unwrap_err());
        }
    }
}

fn check(case: &Case, setting: Setting) -> Result<(), String> {
    let check = || {
        let (trees, atlas) = (Trees::new(&case.trees), Atlas::new(case));
        let mut expected = interpret(case, setting, &[]);
        let case = &Case { script: case.script[..expected.len()].to_vec(), ..case.clone() };
        let played = setting.play(case, &trees);
        if played.polls.iter().any(|&polls| polls > 1) {
            expected = interpret(case, setting, &played.polls);
        }
        invariants::check(&played, &atlas)?;
        events::check(&played.events)?;
        played.false_story.clone().map_or(Ok(()), Err)?;
        if setting.play(case, &trees) != played {
            return Err("the seed does not repeat its trace".into());
        }
        // A restore drops futures that the interpreter keeps.
        let keeps_futures = !matches!(setting.mode, Mode::Moving(_));
        compare(&expected, &played.frames, |tag| keeps_futures && atlas.is_leaf(tag))
    };
    catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| Err("it panicked".into()))
}
