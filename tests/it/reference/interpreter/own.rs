//! What the generator's own composites and decorators do, under the rules for users' nodes.

use arborway::{Outcome, StopCause};

use super::leaves::verdict;
use super::run;
use super::scope::{Branch, Scope, next_poll};
use crate::generate::spec::Spec;
use crate::support::FAILED;

pub(super) async fn sequence(children: &[Spec], scope: &Scope) -> Outcome {
    for child in children {
        run(child, scope).await?;
    }
    Ok(())
}

pub(super) async fn join(children: &[Spec], scope: &Scope) -> Outcome {
    let mut branches: Vec<_> = children.iter().map(|child| Branch::new(child, scope)).collect();
    let mut ends = vec![None; children.len()];
    loop {
        for (branch, end) in branches.iter_mut().zip(&mut ends) {
            *end = end.or_else(|| branch.poll());
        }
        if !ends.contains(&None) {
            return ends.into_iter().flatten().collect();
        }
        next_poll!();
    }
}

pub(super) async fn delay(frames: u32, child: &Spec, scope: &Scope) -> Outcome {
    scope.wait(frames).await?;
    run(child, scope).await
}

/// Dropping a child's future asks it to stop, and the node ends only after that.
pub(super) async fn timeout(frames: u32, child: &Spec, scope: &Scope) -> Outcome {
    let (mut branch, limit) = (Branch::new(child, scope), scope.after(frames));
    // A future that is dropped in the poll that made it has started no child.
    verdict(frames > 0)?;
    loop {
        if let Some(outcome) = branch.poll() {
            return outcome;
        }
        if scope.now() >= limit || scope.is_stopping() {
            break;
        }
        next_poll!();
    }
    branch.stop(StopCause::Parent, None).await;
    FAILED
}
