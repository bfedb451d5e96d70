//! Composites that pick one child.

use arborway::{Outcome, StopCause};

use super::run;
use super::scope::{Branch, Scope};
use super::ticker::Ticker;
use crate::generate::FEW;
use crate::generate::spec::{Pace, Rechecks, Spec};
use crate::support::{FAILED, SKIPPED};

pub(super) async fn if_then(children: &[Spec], scope: &Scope) -> Outcome {
    match (run(&children[0], scope).await, children.get(2)) {
        (Ok(()), _) => run(&children[1], scope).await,
        (FAILED, Some(otherwise)) => run(otherwise, scope).await,
        (outcome, _) => outcome,
    }
}

pub(super) fn pick(scope: &Scope) -> usize {
    (0..FEW).filter(|&input| scope.world.input(input)).count()
}

pub(super) async fn switch(rechecks: Rechecks, children: &[Spec], scope: &Scope) -> Outcome {
    loop {
        let picked = pick(scope);
        let Some(child) = children.get(picked) else { return FAILED };
        let (mut branch, mut ticker) = (Branch::new(child, scope), Ticker::new(rechecks.pace));
        ticker.look(scope);
        let has_changed = || (ticker.tick(scope) && pick(scope) != picked).then_some(());
        match branch.run_unless(has_changed).await {
            Ok(outcome) => return outcome,
            Err(()) => branch.stop(StopCause::Reconsidered, rechecks.within).await,
        }
    }
}

fn score(child: usize, scope: &Scope) -> f32 {
    f32::from(scope.world.input(child)) / 2.0
}

/// The earlier child wins a tie.
pub(super) fn best(among: &[usize], scope: &Scope) -> Option<usize> {
    among.iter().copied().min_by(|&a, &b| score(b, scope).total_cmp(&score(a, scope)))
}

pub(super) async fn utility(
    rechecks: Rechecks,
    margin: f32,
    children: &[Spec],
    scope: &Scope,
) -> Outcome {
    let (mut untried, mut all_skipped) = (Vec::from_iter(0..children.len()), true);
    let rescores = !matches!(rechecks.pace, Pace::Default);
    while let Some(picked) = best(&untried, scope) {
        let mut ticker = Ticker::new(rechecks.pace);
        ticker.look(scope);
        let beaten = || {
            let beats = |rival: &usize| score(*rival, scope) > score(picked, scope) + margin;
            (rescores && ticker.tick(scope) && untried.iter().any(beats)).then_some(())
        };
        let mut branch = Branch::new(&children[picked], scope);
        match branch.run_unless(beaten).await {
            Ok(outcome @ (FAILED | SKIPPED)) => {
                all_skipped &= outcome == SKIPPED;
                untried.retain(|&child| child != picked);
            }
            Ok(outcome) => return outcome,
            Err(()) => branch.stop(StopCause::Reconsidered, rechecks.within).await,
        }
    }
    if all_skipped { SKIPPED } else { FAILED }
}
