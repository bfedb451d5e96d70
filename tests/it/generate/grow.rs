//! Growing a [`Spec`] at random.

use arborway::node::Stops;
use arborway::{Halt, Outcome};
use fastrand::Rng;

use super::FEW;
use super::spec::{Composite, Decorator, Leaf, Pace, Parallel, Spec, Test};
use crate::support::RULES;

/// Enough children for a parallel to give each a waker of its own.
const WIDE: usize = 66;

impl Spec {
    /// Most roots loop, so that agents last.
    pub(super) fn root(rng: &mut Rng) -> Self {
        let body = composite(rng, 3);
        if rng.u8(..8) == 0 { body } else { Self::Decorated(Decorator::Forever, Box::new(body)) }
    }
}

fn node(rng: &mut Rng, depth: u32) -> Spec {
    match rng.u8(..10) {
        0..4 if depth > 0 => {
            Spec::Decorated(decorator(rng, depth - 1), Box::new(node(rng, depth - 1)))
        }
        4..7 if depth > 0 => composite(rng, depth - 1),
        _ => Spec::Leaf(leaf(rng)),
    }
}

/// A child of a composite that watches guards.
fn branch(rng: &mut Rng, depth: u32) -> Spec {
    let child = node(rng, depth);
    if rng.u8(..3) > 0 {
        return child;
    }
    Spec::Decorated(guard(rng, &RULES), Box::new(child))
}

fn composite(rng: &mut Rng, depth: u32) -> Spec {
    let len = rng.usize(2..=3);
    let (composite, len, watches) = match rng.u8(..16) {
        0 | 1 => (Composite::Sequence, len, true),
        2 | 3 => (Composite::Selector, len, true),
        4 => (Composite::RandomSequence, len, true),
        5 => (Composite::RandomSelector { is_weighted: rng.bool() }, len, true),
        6 | 7 => (
            Composite::Reactive { selects: rng.bool(), pace: pace(rng), within: sometimes(rng) },
            len,
            true,
        ),
        8 => (Composite::Switch { pace: pace(rng), within: sometimes(rng) }, len, false),
        9 => (Composite::Utility { pace: pace(rng), margin: rng.f32() }, FEW, false),
        10 if rng.bool() => (Composite::IfThen, len, false),
        10 => (Composite::WhileDo, 2, false),
        11 => (Composite::OwnSequence, len, false),
        12 => (Composite::OwnJoin, len, false),
        _ => return parallel(rng, depth, len),
    };
    let child = if watches { branch } else { node };
    Spec::Composite(composite, (0..len).map(|_| child(rng, depth)).collect())
}

fn parallel(rng: &mut Rng, depth: u32, len: usize) -> Spec {
    let mut children: Vec<_> = (0..len).map(|_| branch(rng, depth)).collect();
    if rng.u8(..16) == 0 {
        children.resize_with(WIDE, || Spec::Leaf(Leaf::Wait { frames: rng.u32(2..9), jitter: 0 }));
        rng.shuffle(&mut children);
    }
    let successes = Parallel::Successes(rng.usize(1..=children.len()));
    let kinds = [Parallel::Race, Parallel::RaceOk, Parallel::Join, Parallel::TryJoin, successes];
    let composite = Composite::Parallel {
        kind: pick(rng, &kinds),
        fail_at: rarely(rng).then(|| rng.usize(1..=len)),
        waits_for_all: rarely(rng),
        within: sometimes(rng),
    };
    Spec::Composite(composite, children)
}

fn guard(rng: &mut Rng, rules: &[Stops]) -> Decorator {
    Decorator::Guard {
        test: test(rng),
        stops: pick(rng, rules),
        every: sometimes(rng),
        within: sometimes(rng),
    }
}

fn decorator(rng: &mut Rng, depth: u32) -> Decorator {
    let frames = frames(rng);
    match rng.u8(..24) {
        0 => Decorator::Invert,
        1 => Decorator::ForceSuccess,
        2 => Decorator::ForceFailure,
        3 => Decorator::Timeout {
            frames,
            outcome: outcome(rng),
            lets_finish: rarely(rng),
            within: sometimes(rng),
        },
        4 => Decorator::AtLeast { frames, holds_failure: rng.bool() },
        5 => Decorator::Cooldown {
            frames: frames * 2,
            after_child: rng.bool(),
            resets: rng.bool(),
            fails: rng.bool(),
        },
        6 => Decorator::Chance,
        7 => Decorator::Once { then_skips: rng.bool() },
        8 => Decorator::Forever,
        9 => Decorator::Repeat {
            laps: (!rarely(rng)).then_some(frames),
            despite_failure: rng.bool(),
        },
        10 => Decorator::RepeatUntilFailure,
        11 => Decorator::RepeatUntil(test(rng)),
        12 => {
            Decorator::Retry { attempts: (!rarely(rng)).then_some(frames), backoff: rng.u32(..3) }
        }
        13 => Decorator::RunWhile(frames),
        14 => Decorator::Service { service: Box::new(node(rng, depth)), every: sometimes(rng) },
        15 => Decorator::Limit { fails: rarely(rng) },
        16 => Decorator::Finally(Box::new(node(rng, depth))),
        17 => Decorator::OnStop { frames },
        18 => Decorator::OnError(Box::new(node(rng, depth))),
        19 => Decorator::Uninterruptible,
        20 => Decorator::Grace(frames),
        21 => guard(rng, &RULES[..2]),
        22 => Decorator::OwnDelay(frames),
        _ => Decorator::OwnTimeout(frames),
    }
}

fn leaf(rng: &mut Rng) -> Leaf {
    let (frames, few) = (frames(rng), rng.usize(..FEW));
    match rng.u8(..26) {
        0 | 1 => Leaf::Test(test(rng)),
        2 if rng.bool() => Leaf::Succeed,
        2 => Leaf::Fail,
        3 => Leaf::Idle,
        4 => Leaf::Effect(outcome(rng)),
        5 => Leaf::SetKey(few, rng.bool()),
        6 => Leaf::Recall,
        7 if rng.bool() => Leaf::Recheck,
        7 => Leaf::Send,
        8 => Leaf::Receive,
        9 | 10 => Leaf::Wait { frames, jitter: rng.u32(..2) },
        11 if rng.bool() => Leaf::WaitWithInput(few),
        11 => Leaf::WaitFromKey,
        12 => Leaf::WaitUntil { test: test(rng), every: sometimes(rng) },
        13..17 => Leaf::Step {
            frames,
            outcome: outcome(rng),
            start_if: rarely(rng).then_some(few),
            blocked_by: rarely(rng).then(|| rng.usize(..FEW)),
            cancel: rng.bool().then(|| rng.u32(..4)),
        },
        17..21 => Leaf::Cast {
            frames,
            outcome: outcome(rng),
            cleanup: rng.u32(..6),
            is_shielded: rarely(rng),
        },
        21 => Leaf::Patrol { legs: frames },
        22 => Leaf::Deaf,
        23 | 24 => Leaf::Request { frames, succeeds: !rarely(rng) },
        _ => Leaf::Summon { frames },
    }
}

fn test(rng: &mut Rng) -> Test {
    let (a, b) = (rng.usize(..FEW), rng.usize(..FEW));
    match rng.u8(..20) {
        0..7 => Test::Key(a, rng.bool()),
        7..9 => Test::EitherKey(a, b),
        9..16 => Test::Input(a),
        16..19 => Test::Slow { gate: a, answer: b },
        _ => Test::Broken(a),
    }
}

pub(super) fn outcome(rng: &mut Rng) -> Outcome {
    match rng.u8(..20) {
        0..11 => Ok(()),
        11..17 => Err(Halt::Failed),
        17..19 => Err(Halt::Skipped),
        _ => Err(Halt::Error),
    }
}

fn pace(rng: &mut Rng) -> Pace {
    let every = Pace::Every(frames(rng));
    pick(rng, &[Pace::Default, every, Pace::OnDemand])
}

fn frames(rng: &mut Rng) -> u32 {
    rng.u32(..7)
}

fn sometimes(rng: &mut Rng) -> Option<u32> {
    rarely(rng).then(|| rng.u32(..5))
}

fn rarely(rng: &mut Rng) -> bool {
    rng.u8(..4) == 0
}

fn pick<T: Copy>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())]
}
