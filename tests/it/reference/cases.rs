//! The generator's cases, fitted to each driver.

use fastrand::Rng;

use super::play::Mode;
use crate::generate::spec::{
    Chore, Composite, Decorator, Guard, Kind, Leaf, Spec, Stepper, Test, Trigger,
};
use crate::generate::{Call, Case, Cue, FEW, Size};

const FRAMES: usize = 24;

/// Each kind of call takes an agent off the fast paths, so each is left out of many cases.
pub(super) fn for_a_stage(seed: u64, mode: Mode, rng: &mut Rng) -> Case {
    let mut case = case(seed, rng);
    // Some have only what leaves an agent on them, and more writes for its guards to see.
    if rng.u8(..3) == 0 {
        case.keep_cues(|cue| match cue {
            Cue::To(_, call) => matches!(call, Call::SetKey(..) | Call::Send(_) | Call::Recheck),
            _ => true,
        });
        for cues in &mut case.script {
            let write = Call::SetKey(rng.usize(..FEW), rng.bool());
            cues.extend(rng.bool().then(|| Cue::To(rng.usize(..FEW), write)));
        }
        return case;
    }
    if rng.bool() {
        case.keep_cues(|cue| !matches!(cue, Cue::To(_, Call::Order { .. })));
    }
    if rng.bool() {
        case.keep_cues(|cue| !matches!(cue, Cue::To(_, Call::Interval(_))));
    } else {
        case.script[rng.usize(..4)].push(Cue::To(0, Call::Interval(rng.u32(2..5))));
    }
    // A snapshot holds no tokens.
    if rng.u8(..4) == 0 && !matches!(mode, Mode::Moving(_)) {
        add_tokens(&mut case, rng);
    }
    if rng.bool() {
        add_flushes(&mut case, rng);
    }
    case
}

fn add_tokens(case: &mut Case, rng: &mut Rng) {
    for _ in 0..rng.usize(1..=FEW) {
        let call = if rng.u8(..4) == 0 { Call::ForceStopOnToken } else { Call::RequestStopOnToken };
        case.script[rng.usize(..FRAMES / 2)].push(Cue::To(rng.usize(..FEW), call));
    }
    if rng.bool() {
        case.script[rng.usize(..FRAMES)].push(Cue::CancelTokens);
    }
}

/// A flush does something only after a call, where few of the random ones fall.
fn add_flushes(case: &mut Case, rng: &mut Rng) {
    for cues in &mut case.script {
        for place in (0..cues.len()).rev() {
            if matches!(cues[place], Cue::To(..)) && rng.bool() {
                cues.insert(place + 1, Cue::Flush);
            }
        }
    }
}

/// A case with more stops and panics than are usual.
fn case(seed: u64, rng: &mut Rng) -> Case {
    let trees = if rng.u8(..4) == 0 { 2 } else { 1 };
    let mut case = Case::new(seed, Size { trees, agents: rng.usize(1..=FEW), frames: FRAMES });
    case.trees.iter_mut().filter(|tree| has_wide_parallel(tree)).for_each(|tree| {
        tree.edit(&mut demand_nothing);
        tree.edit(&mut hide_key_tests);
    });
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

/// Beneath a wide parallel, a test on keys may run once more than its keys ask for.
fn hide_key_tests(node: &mut Spec) {
    let hide = |test: &mut Test| match *test {
        Test::KeyMatches(key, value) => *test = Test::Key(key, value),
        Test::EitherKey(key, _) => *test = Test::Key(key, true),
        _ => {}
    };
    if let Kind::Decorator(Decorator::Guard(Guard { test, .. }))
    | Kind::Leaf(Leaf::WaitUntil { test, .. }) = &mut node.kind
    {
        hide(test);
    }
    if let Kind::Composite(Composite::States(rule)) = &mut node.kind {
        for transition in rule.transitions.iter_mut().flatten() {
            if let Trigger::Test(test) = &mut transition.on {
                hide(test);
            }
        }
    }
}

/// As much of a case as a run can play: its first agent, and the calls that a run has.
pub(super) fn for_a_run(seed: u64, rng: &mut Rng) -> Case {
    let mut case = case(seed, rng);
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
