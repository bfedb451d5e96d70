//! Sequences and selectors: plain, random, reactive and resuming.

use std::future::poll_fn;
use std::pin::pin;

use arborway::{Halt, Outcome, StopCause};

use super::dice::Dice;
use super::guards::{self, Alarm};
use super::probe::Probe;
use super::scope::{Branch, Defer, Scope};
use super::ticker::Ticker;
use crate::generate::spec::{Composite, Spec, WEIGHTS};
use crate::support::{ERROR, FAILED, SKIPPED};

/// The outcome after which the next child runs.
pub(super) fn passes(composite: Composite) -> Outcome {
    match composite {
        Composite::Sequence
        | Composite::KeepPlace { .. }
        | Composite::RandomSequence
        | Composite::ReactiveSequence(_) => Ok(()),
        _ => FAILED,
    }
}

pub(super) fn order<'a>(composite: Composite, children: &'a [Spec], dice: &Dice) -> Vec<&'a Spec> {
    let weights = match composite {
        Composite::RandomSelector { is_weighted: true } => WEIGHTS,
        Composite::RandomSelector { .. } | Composite::RandomSequence => [1.0; 3],
        _ => return children.iter().collect(),
    };
    dice.shuffle(&weights[..children.len()]).into_iter().map(|index| &children[index]).collect()
}

pub(super) async fn run(composite: Composite, node: &Spec, scope: &Scope) -> Outcome {
    let Composite::KeepPlace { after_failure } = composite else {
        return run_from(0, |_| {}, composite, &node.children, scope).await;
    };
    let keep = |place| scope.memory(node.tag).place = place;
    let first = scope.memory(node.tag).place;
    let outcome = run_from(first, keep, composite, &node.children, scope).await;
    let stays = scope.is_stopping() || (after_failure && matches!(outcome, FAILED | ERROR));
    if !stays {
        keep(0);
    }
    outcome
}

/// Begins at the place `first`, and tells `note` of each that it waits or ends at.
async fn run_from(
    first: usize,
    note: impl Fn(usize),
    composite: Composite,
    children: &[Spec],
    scope: &Scope,
) -> Outcome {
    let _forgets = Defer(|| children.iter().for_each(|child| guards::forget(child, scope)));
    let (order, passes) = (order(composite, children, &scope.dice), passes(composite));
    let mut rechecker = Rechecker::of(composite);
    let (mut place, mut all_skipped) = (first, !order.is_empty());
    // A child of no weight that is started by hand counts as the last.
    let mut placed = scope.running.placed_among(children).map(|index| &children[index]);
    if let Some(placed) = placed {
        place = order.iter().take_while(|child| child.tag != placed.tag).count();
    } else {
        all_skipped &= first == 0;
    }
    while let Some(child) = placed.take().or_else(|| order.get(place).copied()) {
        let mut branch = Branch::new(child, scope);
        let running = run_child(&mut branch, &order[..place], rechecker.as_mut(), scope);
        match after_each_wait(running, || scope.go_on().map_or((), |()| note(place))).await {
            Ok(SKIPPED) => place += 1,
            Ok(outcome) if outcome == passes => (place, all_skipped) = (place + 1, false),
            Ok(outcome) => {
                scope.go_on()?;
                note(place);
                return outcome;
            }
            Err(objection) => place = pre_empt(branch, objection, &order, scope).await?,
        }
    }
    if all_skipped { SKIPPED } else { passes }
}

/// Awaits `work`, and calls `then` whenever a poll leaves it running.
async fn after_each_wait<F: Future>(work: F, then: impl Fn()) -> F::Output {
    let mut work = pin!(work);
    poll_fn(|task| {
        let polled = work.as_mut().poll(task);
        polled.is_pending().then(&then);
        polled
    })
    .await
}

/// The place of the guard that objects, or `None` for a re-check.
type Objection = (Option<usize>, Alarm);

/// Runs a child to its end, unless a guard or a re-check of the `earlier` ones objects.
async fn run_child(
    branch: &mut Branch<'_>,
    earlier: &[&Spec],
    rechecker: Option<&mut Rechecker>,
    scope: &Scope,
) -> Result<Outcome, Objection> {
    let (mut rechecker, is_placed) =
        (rechecker.filter(|_| !earlier.is_empty()), branch.is_placed());
    if !is_placed {
        if let Some(outcome) = branch.poll() {
            return Ok(outcome);
        }
        rechecker.iter_mut().for_each(|rechecker| rechecker.ticker.move_on(scope));
        as_written(earlier).for_each(|(_, child)| guards::arm(child, scope));
    }
    let object =
        || first_alarm(earlier, scope).or_else(|| rechecker.as_mut()?.check(earlier, scope));
    let watched = async {
        if is_placed { branch.run_unless(object).await } else { branch.go_on_unless(object).await }
    };
    let rest = || earlier.iter().for_each(|child| guards::rest(child, scope));
    let ended = scope.resting_in_a_stop(rest, watched).await;
    if ended.is_err() {
        rest();
    }
    ended
}

/// Guards are read in the order that they are written in, even by a node that shuffles.
fn as_written<'a>(branches: &[&'a Spec]) -> impl Iterator<Item = (usize, &'a Spec)> {
    let mut branches = Vec::from_iter(branches.iter().copied().enumerate());
    branches.sort_by_key(|(_, branch)| branch.tag);
    branches.into_iter()
}

/// If several guards fire together, the earliest wins. An error wins at once.
fn first_alarm(earlier: &[&Spec], scope: &Scope) -> Option<Objection> {
    let mut fired = Vec::new();
    for (place, branch) in as_written(earlier) {
        for alarm in guards::alarms(branch, scope) {
            if alarm.cause == StopCause::Error {
                return Some((Some(place), alarm));
            }
            fired.push((Some(place), alarm));
        }
    }
    fired.into_iter().min_by_key(|(place, _)| *place)
}

/// What makes a node reactive.
struct Rechecker {
    ticker: Ticker,
    within: Option<u32>,
    passes: Outcome,
}

impl Rechecker {
    fn of(composite: Composite) -> Option<Self> {
        let (Composite::ReactiveSequence(rule) | Composite::ReactiveSelector(rule)) = composite
        else {
            return None;
        };
        Some(Self {
            ticker: Ticker::new(rule.pace),
            within: rule.within,
            passes: passes(composite),
        })
    }

    /// Unless every earlier child would still be passed over, the node is to choose afresh.
    fn check(&mut self, earlier: &[&Spec], scope: &Scope) -> Option<Objection> {
        // Only a sequence reruns effects.
        let probe = Probe::new(scope, self.passes.is_ok());
        let is_passed =
            |child| probe.node(child).is_some_and(|it| it == self.passes || it == SKIPPED);
        let objects = self.ticker.tick(scope) && !earlier.iter().copied().all(is_passed);
        let alarm = Alarm { cause: StopCause::Reconsidered, within: self.within, ends: None };
        objects.then_some((None, alarm))
    }
}

/// Stops the running child, and gives the place to carry on from. Guards rest until it has ended.
async fn pre_empt(
    branch: Branch<'_>,
    mut objection: Objection,
    order: &[&Spec],
    scope: &Scope,
) -> Result<usize, Halt> {
    branch.stop(objection.1.cause, objection.1.within).await;
    scope.go_on()?;
    loop {
        let (place, alarm) = objection;
        alarm.ends.unwrap_or(Ok(()))?;
        // A higher guard may have turned true meanwhile.
        if let Some(higher) = first_alarm(&order[..place.unwrap_or(0)], scope) {
            objection = higher;
            continue;
        }
        let later = &order[place.map_or(0, |place| place + 1)..];
        later.iter().for_each(|child| guards::forget(child, scope));
        return Ok(place.unwrap_or(0));
    }
}
