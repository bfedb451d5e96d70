//! Races and joins.

use arborway::{Outcome, StopCause};

use super::guards::{self, Alarm};
use super::scope::{Branch, Defer, Scope, next_poll};
use crate::generate::spec::{Goal, Parallel, Spec};
use crate::support::{ERROR, FAILED, SKIPPED};

/// The parallel's outcome if it is decided, given how each child has ended so far.
pub(super) fn judge(rule: Parallel, ends: &[Option<Outcome>]) -> Option<Outcome> {
    let count = |end| ends.iter().filter(|other| **other == end).count();
    let (successes, failures) = (count(Some(Ok(()))), count(Some(FAILED)));
    let (skips, undecided) = (count(Some(SKIPPED)), count(None));
    let (needed, fail_at) = match rule.goal {
        Goal::Race => (1, rule.fail_at.or(Some(1))),
        Goal::RaceOk => (1, rule.fail_at),
        Goal::Join | Goal::TryJoin => (ends.len() - skips, rule.fail_at),
        Goal::Successes(count) => (count, rule.fail_at),
    };
    let waits_for_all = rule.waits_for_all || matches!(rule.goal, Goal::Join);
    let only_skips = skips > 0 && successes + failures == 0;
    if ends.contains(&Some(ERROR)) {
        Some(ERROR)
    } else if undecided > 0 && (waits_for_all || only_skips) {
        None
    } else if only_skips {
        Some(SKIPPED)
    } else if successes + undecided < needed || fail_at.is_some_and(|most| failures >= most) {
        Some(FAILED)
    } else {
        (successes >= needed).then_some(Ok(()))
    }
}

pub(super) async fn run(rule: Parallel, children: &[Spec], scope: &Scope) -> Outcome {
    let _forgets = Defer(|| children.iter().for_each(|child| guards::forget(child, scope)));
    let branches = children.iter().map(|child| Branch::new(child, scope)).collect();
    let mut race = Race { rule, branches, ends: vec![None; children.len()] };
    let decision =
        scope.wait_for(|| race.poll_children().or_else(|| race.read_guards(children, scope))).await;

    let ended = children.iter().zip(&race.ends).filter(|(_, end)| end.is_some());
    ended.for_each(|(child, _)| guards::rest(child, scope));
    let unended = race.branches.into_iter().zip(race.ends).filter(|(_, end)| end.is_none());
    let mut others: Vec<_> = unended.map(|(branch, _)| branch).collect();
    if let Ok(Decision { cause, within, .. }) = decision {
        others.iter_mut().for_each(|branch| branch.ask(cause, within));
    }
    end_all(others).await;
    decision?.outcome
}

struct Race<'a> {
    rule: Parallel,
    branches: Vec<Branch<'a>>,
    ends: Vec<Option<Outcome>>,
}

/// How the node ends, and how it asks the children that are left to stop.
#[derive(Clone, Copy)]
struct Decision {
    outcome: Outcome,
    cause: StopCause,
    within: Option<u32>,
}

impl<'a> Race<'a> {
    fn decide(&self) -> Option<Decision> {
        let outcome = judge(self.rule, &self.ends)?;
        let cause = if outcome == ERROR { StopCause::Error } else { StopCause::Race };
        Some(Decision { outcome, cause, within: self.rule.within })
    }

    fn poll_child(&mut self, index: usize) -> Option<Decision> {
        if self.ends[index].is_some() {
            return None;
        }
        self.ends[index] = Some(self.branches[index].poll()?);
        self.decide()
    }

    /// In order, so the earlier wins a tie and keeps the later from starting.
    fn poll_children(&mut self) -> Option<Decision> {
        self.decide().or_else(|| (0..self.ends.len()).find_map(|index| self.poll_child(index)))
    }

    /// A guard watches once its own branch has ended. It stops all the others, or reruns that one.
    fn read_guards(&mut self, children: &'a [Spec], scope: &Scope) -> Option<Decision> {
        for (index, child) in children.iter().enumerate() {
            let mut alarms = guards::alarms(child, scope);
            while let Some(Alarm { cause, within, ends }) =
                self.ends[index].and_then(|_| alarms.next())
            {
                if let Some(outcome) = ends {
                    return Some(Decision { outcome, cause, within });
                }
                (self.branches[index], self.ends[index]) = (Branch::new(child, scope), None);
                if let Some(decision) = self.poll_child(index) {
                    return Some(decision);
                }
            }
        }
        None
    }
}

pub(super) async fn end_all(mut branches: Vec<Branch<'_>>) {
    loop {
        branches.retain_mut(|branch| branch.poll().is_none());
        if branches.is_empty() {
            return;
        }
        next_poll!();
    }
}
