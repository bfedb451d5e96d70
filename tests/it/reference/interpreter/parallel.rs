//! Races and joins.

use arborway::{Outcome, StopCause};

use super::guards;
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
    let mut branches: Vec<_> = children.iter().map(|child| Branch::new(child, scope)).collect();
    let mut ends = vec![None; children.len()];

    let (outcome, cause, within) = 'race: loop {
        if scope.is_stopping() {
            break (FAILED, None, None);
        }
        // Children are polled in order, so the earlier wins a tie.
        let mut verdict = judge(rule, &ends);
        for (index, branch) in branches.iter_mut().enumerate() {
            if verdict.is_none() && ends[index].is_none() {
                ends[index] = branch.poll();
                verdict = ends[index].and_then(|_| judge(rule, &ends));
            }
        }
        // Then come the guards of the branches that have ended.
        for (index, child) in children.iter().enumerate() {
            let mut alarms = guards::alarms(child, scope);
            while verdict.is_none()
                && ends[index].is_some()
                && let Some(alarm) = alarms.next()
            {
                if let Some(outcome) = alarm.ends {
                    break 'race (outcome, Some(alarm.cause), alarm.within);
                }
                branches[index] = Branch::new(child, scope);
                ends[index] = branches[index].poll();
                verdict = judge(rule, &ends);
            }
        }
        match verdict {
            Some(ERROR) => break (ERROR, Some(StopCause::Error), rule.within),
            Some(outcome) => break (outcome, Some(StopCause::Race), rule.within),
            None => next_poll!(),
        }
    };

    let unended = branches.into_iter().zip(ends).filter(|(_, end)| end.is_none());
    let mut others: Vec<_> = unended.map(|(branch, _)| branch).collect();
    if let Some(cause) = cause {
        others.iter_mut().for_each(|branch| branch.ask(cause, within));
    }
    end_all(others).await;
    outcome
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
