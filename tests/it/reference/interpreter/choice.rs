//! Composites that pick one child.

use arborway::{Outcome, StopCause};

use super::leaves::tested;
use super::run;
use super::scope::{Branch, Scope};
use super::ticker::Ticker;
use crate::generate::FEW;
use crate::generate::spec::{Pace, Rechecks, Spec, Tag};
use crate::support::{FAILED, SKIPPED};

pub(super) async fn if_then(children: &[Spec], scope: &Scope) -> Outcome {
    if let Some(branch @ 1..) = scope.running.placed_among(children) {
        return run(&children[branch], scope).await;
    }
    match (run(&children[0], scope).await, children.get(2)) {
        (Ok(()), _) => run(&children[1], scope).await,
        (FAILED, Some(otherwise)) => run(otherwise, scope).await,
        (outcome, _) => outcome,
    }
}

pub(super) fn pick(tag: Tag, scope: &Scope) -> usize {
    tested(tag, scope);
    (0..FEW).filter(|&input| scope.world.input(input)).count()
}

pub(super) async fn switch(rechecks: Rechecks, node: &Spec, scope: &Scope) -> Outcome {
    let (tag, children) = (node.tag, &node.children);
    loop {
        let picked = scope.running.placed_among(children).unwrap_or_else(|| pick(tag, scope));
        let Some(child) = children.get(picked) else { return FAILED };
        let (mut branch, mut ticker) = begin(child, rechecks, scope);
        let has_changed = || (ticker.tick(scope) && pick(tag, scope) != picked).then_some(());
        match branch.run_unless(has_changed).await {
            Ok(outcome) => return outcome,
            Err(()) => branch.stop(StopCause::Reconsidered, rechecks.within).await,
        }
        scope.go_on()?;
    }
}

/// A choice counts as a look. One that was made by hand does not, so it is checked at once.
fn begin<'a>(child: &'a Spec, rechecks: Rechecks, scope: &Scope) -> (Branch<'a>, Ticker) {
    let (branch, mut ticker) = (Branch::new(child, scope), Ticker::new(rechecks.pace));
    if !branch.is_placed() {
        ticker.look(scope);
    }
    (branch, ticker)
}

fn score(child: usize, scope: &Scope) -> f32 {
    f32::from(scope.world.input(child)) / 2.0
}

/// The earlier child wins a tie.
pub(super) fn best(tag: Tag, among: &[usize], scope: &Scope) -> Option<usize> {
    tested(tag, scope);
    among.iter().copied().min_by(|&a, &b| score(b, scope).total_cmp(&score(a, scope)))
}

pub(super) async fn utility(
    rechecks: Rechecks,
    margin: f32,
    node: &Spec,
    scope: &Scope,
) -> Outcome {
    let (tag, children) = (node.tag, &node.children);
    let (mut untried, mut all_skipped) = (Vec::from_iter(0..children.len()), true);
    let rescores = !matches!(rechecks.pace, Pace::Default);
    while let Some(picked) =
        scope.running.placed_among(children).or_else(|| best(tag, &untried, scope))
    {
        let (mut branch, mut ticker) = begin(&children[picked], rechecks, scope);
        let beaten = || {
            let rival = (rescores && ticker.tick(scope)).then(|| best(tag, &untried, scope))??;
            (score(rival, scope) > score(picked, scope) + margin).then_some(())
        };
        match branch.run_unless(beaten).await {
            Ok(outcome @ (FAILED | SKIPPED)) => {
                all_skipped &= outcome == SKIPPED;
                untried.retain(|&child| child != picked);
            }
            Ok(outcome) => return outcome,
            Err(()) => branch.stop(StopCause::Reconsidered, rechecks.within).await,
        }
        scope.go_on()?;
    }
    if all_skipped { SKIPPED } else { FAILED }
}
