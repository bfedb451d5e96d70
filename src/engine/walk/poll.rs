//! Polling and stopping a node through the table, with all that nodes have in common.

use std::task::{Poll, ready};

use super::entry::{Entry, NodeMut, NodeSlot, NodeView};
use crate::base::time::Nanos;
use crate::engine::context::plan::Polled;
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::state::mark::Mark;
use crate::engine::state::tables::{Finding, Target};
use crate::model::node_id::NodeId;
use crate::model::outcome::is_ordinary;
use crate::model::stop::{Order, Request};
use crate::recording::step::Step;
use crate::{Halt, Outcome};

/// What the parent of a node that has ended by itself is told.
#[inline(always)]
pub(crate) fn conclude(entry: &Entry, outcome: Outcome, scope: &Scope<'_>) -> Outcome {
    if is_ordinary(outcome) { outcome } else { scope.settle(entry.span, outcome) }
}

/// Begins a node or carries on with it.
pub(crate) fn poll(slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
    let (entry, is_new) = (slot.node(), slot.is_vacant());
    if is_new && let Some(outcome) = repeat_finding(entry, &turn) {
        return Poll::Ready(outcome);
    }
    let polled = run(slot, turn, is_new);
    if entry.may_be_tried && is_new {
        let ended = if let Poll::Ready(outcome) = polled { Some(outcome) } else { None };
        turn.agent().cells.marks()[entry.marks.start].set(ended.map(Mark::Finished));
    }
    polled
}

/// Ends a node as a re-check found that it would, in place of running it again.
#[inline(always)]
pub(crate) fn repeat_finding(entry: &Entry, scope: &Scope<'_>) -> Option<Outcome> {
    let (outcome, has_run) = scope.take_finding(entry.span.start, |finding| match finding {
        Finding::Probed(outcome) => Some((outcome, false)),
        Finding::Ran(outcome) => Some((outcome, true)),
        Finding::Script(_) | Finding::Picked(_) => None,
    })?;
    if !has_run && scope.is_hooked() {
        scope.entered(entry.span.start, true);
        return Some(scope.ended(entry.span, outcome));
    }
    Some(outcome)
}

#[inline(always)]
fn run(mut slot: NodeSlot<'_>, turn: Turn<'_>, is_new: bool) -> Poll<Outcome> {
    let (entry, mut node) = (slot.node(), slot.reborrow().enter());
    let outcome = if !turn.is_hooked() {
        conclude(entry, ready!(entry.rule.poll(node, turn)), &turn)
    } else if turn.needs_walks() {
        ready!(poll_hooked(&mut node, turn, is_new))
    } else {
        ready!(poll_recorded(node, turn, is_new))
    };
    slot.end();
    Poll::Ready(outcome)
}

/// What [`poll_hooked`] does if a recorder is the only hook, as it may be for a whole crowd.
#[inline(never)]
fn poll_recorded(node: NodeMut<'_>, turn: Turn<'_>, is_new: bool) -> Poll<Outcome> {
    let entry = node.node();
    if is_new {
        turn.record_inline(Step::Started(entry.span.start));
    }
    let outcome = ready!(entry.rule.poll(node, turn));
    turn.record_end(entry.span, outcome);
    Poll::Ready(conclude(entry, outcome, &turn))
}

#[cold]
fn poll_hooked(node: &mut NodeMut<'_>, turn: Turn<'_>, is_new: bool) -> Poll<Outcome> {
    let entry = node.node();
    turn.plan.require_walks();
    if turn.entered(entry.span.start, is_new)
        && let Some(ordered) = obey(node, turn, None)
    {
        return ordered;
    }
    entry.rule.poll(node.reborrow(), turn).map(|outcome| turn.ended(entry.span, outcome))
}

/// Runs a test that ends at once.
#[inline(always)]
pub(crate) fn run_instant_test(entry: &Entry, scope: &Scope<'_>) -> Outcome {
    let (id, is_hooked) = (entry.span.start, scope.is_hooked());
    if is_hooked {
        scope.entered(id, true);
    }
    let outcome = entry.rule.at_once(id, scope).expect("it was bound as ending at once");
    if is_hooked { scope.ended(entry.span, outcome) } else { conclude(entry, outcome, scope) }
}

/// Takes the place of [`poll`] from a stop request until the node has ended. No outcome comes back,
/// so a stopped node cannot steer the one that asked. One that is not running is ready.
pub(crate) fn stop(mut slot: NodeSlot<'_>, turn: Turn<'_>, request: Request) -> Poll<()> {
    let Some(mut node) = slot.reborrow().running() else { return Poll::Ready(()) };
    match turn.needs_walks().then(|| obey(&mut node, turn, Some(request))).flatten() {
        Some(ordered) => ready!(ordered.map(|_| turn.forget_faults(node.node().span))),
        None => ready!(wind_down(&mut node, turn, request)),
    }
    slot.end();
    Poll::Ready(())
}

#[inline(always)]
fn wind_down(node: &mut NodeMut<'_>, turn: Turn<'_>, request: Request) -> Poll<()> {
    let entry = node.node();
    turn.stop_arrived(entry.span.start, request);
    let Poll::Ready(outcome) = entry.rule.stop(node.reborrow(), turn, request) else {
        if turn.has_own_cues() {
            // Whether it sleeps is not known here, and a cleanup may well run on every frame.
            see_to_own_cues(node.view(), turn.scope, Polled::Busy);
        }
        return Poll::Pending;
    };
    dropped(node, entry, outcome, &turn);
    turn.forget_faults(entry.span);
    Poll::Ready(())
}

/// Carries out an order given by hand, if this node has one. `outer` is a request from above.
#[cold]
fn obey(node: &mut NodeMut<'_>, turn: Turn<'_>, outer: Option<Request>) -> Option<Poll<Outcome>> {
    let entry = node.node();
    let outcome = match turn.order_for(entry.span.start)? {
        Order::End(outcome) => outcome,
        Order::Stop(own) => {
            let (target, request) = (Target::Node(entry.span), outer.unwrap_or(own));
            let stop = |request| wind_down(node, turn, request);
            if turn.wind_down(target, request, Nanos::ENDLESS, stop).is_pending() {
                return Some(Poll::Pending);
            }
            Err(Halt::Stopped)
        }
    };
    node.restart();
    dropped(node, entry, outcome, &turn);
    Some(Poll::Ready(turn.settle(entry.span, outcome)))
}

/// The run of `subtree`, which is `node` or lies below it, is over whether or not it had ended.
#[inline(always)]
pub(crate) fn dropped(
    node: &mut NodeMut<'_>,
    subtree: &Entry,
    outcome: Outcome,
    scope: &Scope<'_>,
) {
    scope.report_ends(subtree.span, outcome);
    forget_run(subtree, scope);
    for &test in &subtree.watched_tests {
        node.sensor(test).set(None);
        end_test(node, test);
    }
}

/// Clears what the agent holds, outside its nodes, for the present run of a subtree.
#[inline(always)]
pub(crate) fn forget_run(subtree: &Entry, scope: &Scope<'_>) {
    scope.plan.withdraw(subtree.levels);
    scope.end_own_cues(subtree.span);
    scope.state().in_tables(|tables| {
        tables.forget_run(subtree.span);
        Some(())
    });
    for mark in subtree.marks.clone() {
        scope.agent().cells.marks()[mark].update(|mark| Some(mark?.after_run(scope.now)));
    }
}

/// Follows a walk's poll of a node that may have set cues.
#[inline(never)]
pub(crate) fn see_to_own_cues(node: NodeView<'_>, scope: &Scope<'_>, polled: Polled) {
    let entry = node.node();
    match polled {
        Polled::Ended(_) => scope.end_own_cues(entry.span),
        _ => {
            let end = || entry.rule.expected_end(node);
            scope.settle_own_cues(node.id(), end, polled == Polled::Waiting);
        }
    }
}

/// Drops a test that is under way, and says whether it was.
pub(crate) fn end_test(node: &mut NodeMut<'_>, test: NodeId) -> bool {
    node.test(test).filter(|test| test.view().is_running()).map(NodeSlot::end).is_some()
}
