//! Growing trees in which leaves stay busy for many frames, beneath nodes that keep testing.
//!
//! That is where a driver saves work by not walking the tree, and other random trees seldom stay
//! there for long.

use arborway::node::Stops;
use fastrand::Rng;

use super::spec::{Composite, Decorator, Guard, Kind, Leaf, Spec, Stepper, Test};
use super::{FEW, grow};
use crate::support::RULES;

pub(super) fn node(rng: &mut Rng, depth: u32) -> Spec {
    let Some(depth) = depth.checked_sub(1) else { return Spec::leaf(leaf(rng)) };
    let (composite, first): (_, fn(&mut Rng, u32) -> Spec) = match rng.u8(..15) {
        0..3 => return guarded(&[Stops::Own], rng, depth),
        3..5 => (Composite::Selector, watched),
        5..7 => (Composite::ReactiveSelector(grow::rechecks(rng)), after_a_test),
        7 => (Composite::ReactiveSequence(grow::rechecks(rng)), |rng, _| condition(rng)),
        8..11 => (grow::parallel(rng, 2), node),
        11 => (grow::parallel(rng, 2), watched),
        12 | 13 => return grow::states(rng, test, |rng| node(rng, depth)),
        _ => return Spec::leaf(leaf(rng)),
    };
    let mut children: Vec<_> = (0..rng.usize(1..FEW)).map(|_| first(rng, depth)).collect();
    children.push(node(rng, depth));
    Spec::new(Kind::Composite(composite), children)
}

fn watched(rng: &mut Rng, depth: u32) -> Spec {
    guarded(&RULES, rng, depth)
}

fn guarded(rules: &[Stops], rng: &mut Rng, depth: u32) -> Spec {
    let (test, stops) = (test(rng), grow::pick(rng, rules));
    let (every, within) = (rng.bool().then(|| rng.u32(2..6)), grow::sometimes(rng));
    let guard = Decorator::Guard(Guard { test, stops, every, within });
    Spec::new(Kind::Decorator(guard), vec![node(rng, depth)])
}

fn after_a_test(rng: &mut Rng, depth: u32) -> Spec {
    Spec::new(Kind::Composite(Composite::Sequence), vec![condition(rng), node(rng, depth)])
}

fn condition(rng: &mut Rng) -> Spec {
    Spec::leaf(Leaf::Test(test(rng)))
}

fn test(rng: &mut Rng) -> Test {
    let key = rng.usize(..FEW);
    match rng.u8(..8) {
        0..3 => Test::Input(key),
        3..6 => Test::KeyMatches(key, rng.bool()),
        6 => Test::Key(key, rng.bool()),
        _ => Test::EitherKey(key, rng.usize(..FEW)),
    }
}

fn leaf(rng: &mut Rng) -> Leaf {
    match rng.u8(..8) {
        0..5 => step(rng),
        5 | 6 => Leaf::Stroll { legs: frames(rng), chore: grow::chore(rng) },
        _ => grow::cast(rng),
    }
}

pub(super) fn step(rng: &mut Rng) -> Leaf {
    Leaf::Step(Stepper {
        frames: frames(rng),
        outcome: grow::outcome(rng),
        start_if: None,
        blocked_by: None,
        cancel: grow::sometimes(rng),
        chore: grow::chore(rng),
    })
}

fn frames(rng: &mut Rng) -> u32 {
    rng.u32(4..20)
}
