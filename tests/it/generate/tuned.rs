//! Building some nodes with their numbers in closures. Nothing can tell them from the plain ones.

use std::time::Duration;

use arborway::prelude::*;

use super::World;
use super::leaves::Branch;
use super::spec::{
    CHANCE, Composite, Decorator, Goal, Kind, LONGEST_BACKOFF, Leaf, Pace, Parallel, Rechecks,
    Repeat, Spec, WEIGHTS,
};
use crate::support::FRAME;

fn given<T: Clone + Send + Sync>(value: T) -> impl Fn(&u32, &World) -> T + Clone + Send + Sync {
    move |_, _| value.clone()
}

/// `None` is no limit.
fn length(
    frames: impl Into<Option<u32>>,
) -> impl Fn(&u32, &World) -> Duration + Send + Sync + 'static {
    given(frames.into().map_or(Duration::MAX, |frames| FRAME * frames))
}

/// One node in three, if it has numbers.
pub(super) fn node(spec: &Spec, children: &[Branch]) -> Option<Branch> {
    match spec.kind {
        _ if !spec.tag.is_multiple_of(3) => None,
        Kind::Leaf(Leaf::Wait { frames, jitter }) => {
            Some(wait(FRAME * frames).jitter_with(length(jitter)).boxed())
        }
        Kind::Leaf(Leaf::WaitUntil { test, every: every @ Some(_) }) => {
            Some(wait_until(test.build(spec.tag)).every_with(length(every)).boxed())
        }
        Kind::Leaf(_) => None,
        Kind::Decorator(kind) => decorator(kind, spec, children),
        Kind::Composite(kind) => composite(kind, spec, children.to_vec()),
    }
}

fn decorator(kind: Decorator, spec: &Spec, children: &[Branch]) -> Option<Branch> {
    let child = children[0].clone();
    Some(match kind {
        Decorator::Timeout(rule) => {
            let node = child.timeout_with(length(rule.frames)).ends_with(rule.outcome);
            with!(node, let_finish if rule.lets_finish)
                .stop_within_with(length(rule.within))
                .boxed()
        }
        Decorator::AtLeast { frames, holds_failure } => {
            with!(child.at_least_with(length(frames)), hold_failure if holds_failure).boxed()
        }
        Decorator::Cooldown(rule) => with!(
            child.cooldown_with(length(rule.frames)),
            after_child if rule.after_child,
            reset_on_failure if rule.resets,
            fail_while_cooling if rule.fails
        )
        .boxed(),
        Decorator::Chance => child.chance_with(given(CHANCE)).boxed(),
        Decorator::Repeat(Repeat { laps: Some(laps), despite_failure }) => {
            with!(child.repeat_with(given(laps)), despite_failure if despite_failure).boxed()
        }
        Decorator::Retry { attempts: Some(attempts), backoff } => {
            let rests = (FRAME * backoff, FRAME * LONGEST_BACKOFF);
            child.retry_with(given(attempts)).backoff_with(given(rests)).boxed()
        }
        Decorator::Service { every: every @ Some(_) } => {
            child.service(children[1].clone()).every_with(length(every)).boxed()
        }
        Decorator::Grace(frames) => child.grace_with(length(frames)).boxed(),
        Decorator::Guard(rule) => {
            let node = guard(rule.test.build(spec.tag), child).stops(rule.stops);
            node.every_with(length(rule.every?)).stop_within_with(length(rule.within)).boxed()
        }
        _ => return None,
    })
}

fn composite(kind: Composite, spec: &Spec, children: Vec<Branch>) -> Option<Branch> {
    Some(match kind {
        Composite::RandomSelector { is_weighted: true } => {
            let weights = WEIGHTS[..children.len()].to_vec();
            random_selector(children).weights_with(given(weights)).boxed()
        }
        Composite::ReactiveSelector(Rechecks { pace: Pace::Every(every), within }) => {
            let node = reactive_selector(children).every_with(length(every));
            node.stop_within_with(length(within)).boxed()
        }
        Composite::Parallel(rule @ Parallel { goal: Goal::Successes(count), .. }) => {
            let node =
                with!(parallel_with(given(count), children), wait_for_all if rule.waits_for_all);
            let node = node.stop_within_with(length(rule.within));
            match rule.fail_at {
                Some(count) => node.fail_at_with(given(count)).boxed(),
                None => node.boxed(),
            }
        }
        Composite::States(rule) => {
            let node = rule.build(spec.tag, children).every_with(length(rule.every?));
            node.stop_within_with(length(rule.within)).boxed()
        }
        _ => return None,
    })
}
