//! Growing a [`Spec`] at random.

use arborway::node::Stops;
use arborway::{Halt, Outcome};
use fastrand::Rng;

use super::spec::{
    Cast, Chore, Composite, Cooldown, Decorator, Goal, Guard, Kind, Leaf, Pace, Parallel, Rechecks,
    Repeat, Spec, States, Stepper, Test, Timeout, Transition, Trigger,
};
use super::{FEW, busy, typed};
use crate::support::RULES;

/// Enough children for a parallel to give each a waker of its own.
const WIDE: usize = 66;

impl Spec {
    /// Most roots loop, so that agents last.
    pub(super) fn root(rng: &mut Rng) -> Self {
        match rng.u8(..16) {
            0..3 => typed::grow(rng),
            3 => composite(rng, 3),
            4..10 => Self::new(Kind::Decorator(Decorator::Forever), vec![busy::node(rng, 3)]),
            _ => Self::new(Kind::Decorator(Decorator::Forever), vec![composite(rng, 3)]),
        }
    }
}

pub(super) fn node(rng: &mut Rng, depth: u32) -> Spec {
    match rng.u8(..40) {
        0..16 if depth > 0 => decorated(node(rng, depth - 1), rng, depth - 1),
        16..27 if depth > 0 => composite(rng, depth - 1),
        27 if depth > 2 => typed::grow(rng),
        _ => Spec::leaf(leaf(rng)),
    }
}

/// A child of a composite that watches guards, which it does through decorators.
fn branch(rng: &mut Rng, depth: u32) -> Spec {
    let mut branch = node(rng, depth);
    while rng.u8(..4) == 0 {
        branch = Spec::new(Kind::Decorator(guard(test(rng), &RULES, rng)), vec![branch]);
        if rarely(rng) {
            branch = decorated(branch, rng, 0);
        }
    }
    branch
}

fn composite(rng: &mut Rng, depth: u32) -> Spec {
    let len = rng.usize(2..=3);
    // Now and then a list is shorter than anyone would write it.
    let any_len = if rng.u8(..16) == 0 { len - 2 } else { len };
    let (composite, len, watches) = match rng.u8(..19) {
        0 | 1 => (Composite::Sequence, any_len, true),
        2 | 3 => (Composite::Selector, any_len, true),
        4 => (Composite::RandomSequence, any_len, true),
        5 => (Composite::RandomSelector { is_weighted: rng.bool() }, any_len, true),
        6 => (Composite::ReactiveSequence(rechecks(rng)), any_len, true),
        7 => (Composite::ReactiveSelector(rechecks(rng)), any_len, true),
        8 => (Composite::Switch(rechecks(rng)), any_len, false),
        9 => {
            let margin = f32::from(rng.u8(..3)) / 4.0;
            (Composite::Utility { rechecks: rechecks(rng), margin }, FEW, false)
        }
        10 if rng.bool() => (Composite::IfThen, len, false),
        10 => (Composite::WhileDo, 2, false),
        11 => (Composite::OwnSequence, any_len, false),
        12 => (Composite::OwnJoin, any_len, false),
        13 => (Composite::KeepPlace { after_failure: rng.bool() }, any_len, true),
        14 | 15 => return states(rng, test, |rng| node(rng, depth)),
        _ if rng.u8(..32) == 0 => return wide_parallel(rng, depth, len),
        _ => (parallel(rng, any_len), any_len, true),
    };
    let child = if watches { branch } else { node };
    Spec::new(Kind::Composite(composite), (0..len).map(|_| child(rng, depth)).collect())
}

pub(super) fn states(
    rng: &mut Rng,
    test: fn(&mut Rng) -> Test,
    body: impl Fn(&mut Rng) -> Spec,
) -> Spec {
    let transitions = std::array::from_fn(|_| {
        let on = match rng.u8(..12) {
            0..5 => Trigger::Test(test(rng)),
            5 | 6 => Trigger::Mail,
            7..10 => Trigger::Outcome(Ok(())),
            _ => Trigger::Outcome(Err(pick(rng, &[Halt::Failed, Halt::Skipped, Halt::Error]))),
        };
        let (from, to) = ((!rarely(rng)).then(|| rng.usize(..FEW)), rng.usize(..FEW));
        (rng.u8(..8) > 0).then_some(Transition { from, to, on })
    });
    let rule = States { transitions, every: sometimes(rng), within: sometimes(rng) };
    let len = rng.usize(2..=FEW);
    let state = |_| Spec::new(Kind::Composite(Composite::State), vec![body(rng)]);
    Spec::new(Kind::Composite(Composite::States(rule)), (0..len).map(state).collect())
}

fn wide_parallel(rng: &mut Rng, depth: u32, branches: usize) -> Spec {
    let mut children: Vec<_> = (0..branches).map(|_| branch(rng, depth)).collect();
    children.resize_with(WIDE, || Spec::leaf(Leaf::Wait { frames: rng.u32(2..9), jitter: 0 }));
    rng.shuffle(&mut children);
    Spec::new(Kind::Composite(parallel(rng, WIDE)), children)
}

pub(super) fn parallel(rng: &mut Rng, len: usize) -> Composite {
    let successes = if len > 0 { Goal::Successes(rng.usize(1..=len)) } else { Goal::Race };
    Composite::Parallel(Parallel {
        goal: pick(rng, &[Goal::Race, Goal::RaceOk, Goal::Join, Goal::TryJoin, successes]),
        fail_at: (len > 0 && rarely(rng)).then(|| rng.usize(1..=len.min(FEW))),
        waits_for_all: rarely(rng),
        within: sometimes(rng),
    })
}

pub(super) fn rechecks(rng: &mut Rng) -> Rechecks {
    let every = Pace::Every(frames(rng));
    Rechecks { pace: pick(rng, &[Pace::Default, every, Pace::OnDemand]), within: sometimes(rng) }
}

fn decorated(child: Spec, rng: &mut Rng, depth: u32) -> Spec {
    let decorator = decorator(rng);
    let second = match decorator {
        Decorator::RepeatUntil if !rarely(rng) => Some(Spec::leaf(Leaf::Test(test(rng)))),
        Decorator::RepeatUntil
        | Decorator::Service { .. }
        | Decorator::Finally
        | Decorator::OnError => Some(node(rng, depth)),
        _ => None,
    };
    Spec::new(Kind::Decorator(decorator), [child].into_iter().chain(second).collect())
}

fn decorator(rng: &mut Rng) -> Decorator {
    let frames = frames(rng);
    match rng.u8(..25) {
        0 => Decorator::Invert,
        1 => Decorator::ForceSuccess,
        2 => Decorator::ForceFailure,
        3 => timeout(rng),
        4 => Decorator::AtLeast { frames, holds_failure: rng.bool() },
        5 => cooldown(rng),
        6 => Decorator::Chance,
        7 => Decorator::Once { then_skips: rng.bool() },
        8 => Decorator::Forever,
        9 => repeat(rng),
        10 => Decorator::RepeatUntilFailure,
        11 => Decorator::RepeatUntil,
        12 => {
            Decorator::Retry { attempts: (!rarely(rng)).then_some(frames), backoff: rng.u32(..3) }
        }
        13 => Decorator::RunWhile(frames),
        14 => Decorator::Service { every: sometimes(rng) },
        15 => Decorator::Limit { fails: rarely(rng) },
        16 => Decorator::Finally,
        17 => Decorator::OnStop { frames },
        18 => Decorator::OnError,
        19 => Decorator::Uninterruptible,
        20 => Decorator::Grace(frames),
        21 => guard(test(rng), &RULES[..2], rng),
        22 => Decorator::OwnDelay(frames),
        23 => Decorator::FreshMemory,
        _ => Decorator::OwnTimeout(frames),
    }
}

pub(super) fn timeout(rng: &mut Rng) -> Decorator {
    Decorator::Timeout(Timeout {
        frames: frames(rng),
        outcome: outcome(rng),
        lets_finish: rarely(rng),
        within: sometimes(rng),
    })
}

pub(super) fn cooldown(rng: &mut Rng) -> Decorator {
    Decorator::Cooldown(Cooldown {
        frames: frames(rng) * 2,
        after_child: rng.bool(),
        resets: rng.bool(),
        fails: rng.bool(),
    })
}

pub(super) fn repeat(rng: &mut Rng) -> Decorator {
    let laps = (!rarely(rng)).then(|| frames(rng));
    Decorator::Repeat(Repeat { laps, despite_failure: rng.bool() })
}

pub(super) fn guard(test: Test, rules: &[Stops], rng: &mut Rng) -> Decorator {
    let stops = pick(rng, rules);
    Decorator::Guard(Guard { test, stops, every: sometimes(rng), within: sometimes(rng) })
}

fn leaf(rng: &mut Rng) -> Leaf {
    let (frames, few) = (frames(rng), rng.usize(..FEW));
    match rng.u8(..26) {
        0 | 1 => Leaf::Test(test(rng)),
        2 if rng.bool() => Leaf::Succeed,
        2 => Leaf::Fail,
        3 => Leaf::Idle,
        4 => effect(rng),
        5 => Leaf::SetKey(few, rng.bool()),
        6 => Leaf::Recall,
        7 if rng.bool() => Leaf::Recheck,
        7 => Leaf::Send,
        8 if rarely(rng) => Leaf::ReceiveAll,
        8 => Leaf::Receive,
        9 | 10 => wait(rng),
        11 if rng.bool() => Leaf::WaitWithInput(few),
        11 => Leaf::WaitFromKey,
        12 => Leaf::WaitUntil { test: test(rng), every: sometimes(rng) },
        13..17 => step(rng),
        17..21 => cast(rng),
        21 if rng.bool() => Leaf::Stroll { legs: frames, chore: chore(rng) },
        21 => Leaf::Patrol { legs: frames },
        22 if rng.bool() => Leaf::Vigil { cleanup: frames },
        22 => Leaf::Deaf,
        23 | 24 => Leaf::Request { frames, succeeds: !rarely(rng) },
        _ => Leaf::Summon { frames },
    }
}

pub(super) fn effect(rng: &mut Rng) -> Leaf {
    Leaf::Effect(outcome(rng))
}

pub(super) fn wait(rng: &mut Rng) -> Leaf {
    Leaf::Wait { frames: frames(rng), jitter: rng.u32(..2) }
}

pub(super) fn step(rng: &mut Rng) -> Leaf {
    Leaf::Step(Stepper {
        frames: frames(rng),
        outcome: outcome(rng),
        start_if: rarely(rng).then(|| rng.usize(..FEW)),
        blocked_by: rarely(rng).then(|| rng.usize(..FEW)),
        cancel: rng.bool().then(|| rng.u32(..4)),
        chore: chore(rng),
    })
}

pub(super) fn chore(rng: &mut Rng) -> Option<Chore> {
    rarely(rng).then(|| if rarely(rng) { Chore::Recheck } else { Chore::Toggle(rng.usize(..FEW)) })
}

pub(super) fn cast(rng: &mut Rng) -> Leaf {
    Leaf::Cast(Cast {
        frames: frames(rng),
        outcome: outcome(rng),
        cleanup: rng.u32(..6),
        is_shielded: rarely(rng),
    })
}

fn test(rng: &mut Rng) -> Test {
    let (a, b) = (rng.usize(..FEW), rng.usize(..FEW));
    match rng.u8(..20) {
        0..3 => Test::Key(a, rng.bool()),
        3..7 => Test::KeyMatches(a, rng.bool()),
        7..9 => Test::EitherKey(a, b),
        9..15 => Test::Input(a),
        15 => Test::Projected(a),
        16..19 => Test::Slow { gate: a, answer: b },
        _ => Test::Broken(a),
    }
}

pub(super) fn outcome(rng: &mut Rng) -> Outcome {
    match rng.u8(..40) {
        0..22 => Ok(()),
        22..33 => Err(Halt::Failed),
        33..37 => Err(Halt::Skipped),
        37 => Err(Halt::Stopped),
        _ => Err(Halt::Error),
    }
}

fn frames(rng: &mut Rng) -> u32 {
    rng.u32(..7)
}

pub(super) fn sometimes(rng: &mut Rng) -> Option<u32> {
    rarely(rng).then(|| frames(rng))
}

fn rarely(rng: &mut Rng) -> bool {
    rng.u8(..4) == 0
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())]
}
