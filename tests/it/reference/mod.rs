//! The crate does what a plain interpreter of its manual does, on generated trees and scripts.
//!
//! `ARBORWAY_CASES` sets how many cases are tried, and `ARBORWAY_SEED` the first.

mod events;
mod interpreter;
mod invariants;
mod play;
mod trace;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use self::interpreter::interpret;
use self::invariants::Atlas;
use self::play::{Mode, Setting};
use self::trace::compare;
use crate::generate::spec::{Chore, Composite, Decorator, Kind, Leaf, Spec, Stepper};
use crate::generate::{Call, Case, Cue, FEW, Size, Trees, seeds};
use crate::support::Driver;

const FRAMES: usize = 24;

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
        let case = match driver {
            Driver::Stage => case(seed, rng),
            Driver::Run => alone(case(seed, rng)),
        };
        // Most are plain, since an observer or a restore takes an agent off the fast paths.
        let mode = match rng.u8(..8) {
            0 => Mode::Observed,
            1 | 2 => Mode::Moving(rng.u64(..) & rng.u64(..) & rng.u64(..)),
            _ => Mode::Plain,
        };
        let setting = Setting { driver, mode };
        if check(&case, setting).is_err() {
            let case = case.shrink(|case| check(case, setting).is_err());
            panic!("{setting:?}\n{case}{}", check(&case, setting).unwrap_err());
        }
    }
}

/// A case with the cues that the interpreter knows, and more stops and panics than are usual.
fn case(seed: u64, rng: &mut Rng) -> Case {
    let trees = if rng.u8(..4) == 0 { 2 } else { 1 };
    let mut case = Case::new(seed, Size { trees, agents: rng.usize(1..=FEW), frames: FRAMES });
    case.keep_cues(|cue| {
        !matches!(cue, Cue::Flush | Cue::To(_, Call::Interval(_) | Call::Order { .. }))
    });
    case.trees
        .iter_mut()
        .filter(|tree| has_wide_parallel(tree))
        .for_each(|tree| tree.edit(&mut demand_nothing));
    let (request, force) = (Cue::To(0, Call::RequestStop), Cue::To(0, Call::ForceStop));
    for (cue, one_in) in [(request, 2), (force, 8), (Cue::Curse, 8)] {
        if rng.u8(..one_in) == 0 {
            case.script[rng.usize(..FRAMES)].push(cue);
        }
    }
    case
}

fn has_wide_parallel(node: &Spec) -> bool {
    node.children.len() > FEW || node.children.iter().any(has_wide_parallel)
}

/// A leaf's demand is met by the next frame. A wide parallel passes over children that sleep, so
/// they take that long, where the interpreter would meet it in the same poll.
fn demand_nothing(node: &mut Spec) {
    match &mut node.kind {
        Kind::Leaf(leaf @ Leaf::Recheck) => *leaf = Leaf::Succeed,
        Kind::Leaf(Leaf::Step(Stepper { chore, .. }) | Leaf::Stroll { chore, .. }) => {
            chore.take_if(|chore| matches!(chore, Chore::Recheck));
        }
        _ => {}
    }
}

/// As much of a case as a run can play: its first agent, and the calls that a run has.
fn alone(mut case: Case) -> Case {
    let first = case.script[0][0];
    case.keep_cues(|cue| match cue {
        Cue::To(_, Call::SetKey(..) | Call::Send(_) | Call::RequestStop | Call::ForceStop) => true,
        _ => matches!(cue, Cue::Input(..) | Cue::Curse),
    });
    case.script[0].insert(0, first);
    case.trees.iter_mut().for_each(|tree| tree.edit(&mut keep_to_frames));
    case
}

/// Takes out what a run may do at any time up to the next frame.
fn keep_to_frames(node: &mut Spec) {
    match &mut node.kind {
        Kind::Leaf(Leaf::Wait { jitter, .. }) => *jitter = 0,
        // A guard that passes between a wide parallel's wakers takes a look that no key asked for.
        Kind::Composite(Composite::Parallel(_)) if node.children.len() > FEW => {
            node.edit(&mut |node| {
                if let Kind::Decorator(Decorator::Guard(guard)) = &mut node.kind {
                    guard.every.get_or_insert(0);
                }
            });
        }
        _ => {}
    }
}

fn check(case: &Case, setting: Setting) -> Result<(), String> {
    let check = || {
        let (trees, atlas) = (Trees::new(&case.trees), Atlas::new(case));
        let expected = interpret(case, setting);
        let case = &Case { script: case.script[..expected.len()].to_vec(), ..case.clone() };
        let played = setting.play(case, &trees);
        invariants::check(&played, &atlas)?;
        events::check(&played.events)?;
        if setting.play(case, &trees) != played {
            return Err("the seed does not repeat its trace".into());
        }
        // A restore drops futures that the interpreter keeps.
        let keeps_futures = !matches!(setting.mode, Mode::Moving(_));
        compare(&expected, &played.frames, |tag| keeps_futures && atlas.is_leaf(tag))
    };
    catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| Err("it panicked".into()))
}
