//! What the generator's own composites and decorators do, under the rules for users' nodes.

use arborway::{Outcome, StopCause};

use super::run;
use super::scope::{Branch, Scope, next_poll};
use crate::generate::spec::Spec;
use crate::support::FAILED;

pub(super) async fn sequence(children: &[Spec], scope: &Scope) -> Outcome {
    children.iter().skip(1).for_each(|child| abandon_if_placed(child, scope));
    for child in children {
        run(child, scope).await?;
    }
    Ok(())
}

/// A child that was started by hand is stopped, unless the function awaits it in its first poll.
fn abandon_if_placed(child: &Spec, scope: &Scope) {
    if scope.running.is_placed(child) {
        let mut branch = Branch::new(child, scope);
        branch.ask(StopCause::Parent, None);
        branch.poll();
    }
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
    if frames > 0 {
        abandon_if_placed(child, scope);
    }
    scope.wait(frames).await?;
    run(child, scope).await
}

/// Dropping a child's future asks it to stop, and the node ends only after that.
pub(super) async fn timeout(frames: u32, child: &Spec, scope: &Scope) -> Outcome {
    let (mut branch, limit) = (Branch::new(child, scope), scope.after(frames));
    // A future that is dropped in the poll that made it has started no child.
    if frames == 0 {
        abandon_if_placed(child, scope);
        return FAILED;
    }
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
