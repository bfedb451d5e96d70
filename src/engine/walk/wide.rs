//! Polling only those children of a [wide](crate::engine::state::wide) node that are due.

use std::task::Poll;

use super::entry::{NodeMut, NodeSlot};
use crate::base::time::Time;
use crate::engine::context::turn::Turn;
use crate::engine::state::records::with_taken;
use crate::engine::state::wide::Wide;

/// Works on the node's wakers and timers, which are out of its records meanwhile.
fn with_wide<T>(node: &mut NodeMut<'_>, work: impl FnOnce(&mut Wide, &mut NodeMut<'_>) -> T) -> T {
    let swap = |node: &NodeMut<'_>, wide| {
        let records = node.view().records().expect("a wide node has records");
        with_taken(records, |records| std::mem::replace(&mut records.details().wide, wide))
    };
    let mut wide = swap(node, None).unwrap_or_else(|| {
        Box::new(Wide::new(node.view().len(), node.view().running_children().count()))
    });
    let result = work(&mut wide, node);
    swap(node, Some(wide));
    result
}

/// Children have begun or ended behind the node's back. If it is wide, it takes stock on its next poll.
pub(crate) fn forget(node: NodeMut<'_>) {
    if let Some(records) = node.view().records().filter(|_| node.node().is_wide) {
        with_taken(records, |records| records.details().wide = None);
    }
}

#[inline(never)]
pub(super) fn running_count(mut node: NodeMut<'_>) -> usize {
    with_wide(&mut node, |wide, _| wide.running)
}

pub(super) fn note_all_ended(mut node: NodeMut<'_>) {
    with_wide(&mut node, |wide, _| wide.running = 0);
}

/// Runs `work` with a child's waker, and gives too the time for which it asked.
fn as_child<T>(
    wide: &Wide,
    index: usize,
    turn: Turn<'_>,
    work: impl FnOnce(Turn<'_>) -> T,
) -> (T, Time) {
    let others = turn.plan.replace_walk_time(Time::NEVER);
    let result = work(Turn { waker: &wide.wakers.waker(index), ..turn });
    let own = turn.plan.replace_walk_time(others);
    // A child that has ended may still have asked for a frame, for another node's re-check.
    turn.wake_at(own);
    (result, own)
}

/// Polls or stops a child with its own waker, and notes when it wants to be polled next.
#[inline(never)]
pub(super) fn in_own_turn<T>(
    mut node: NodeMut<'_>,
    index: usize,
    turn: Turn<'_>,
    poll: impl FnOnce(NodeSlot<'_>, Turn<'_>) -> Poll<T>,
) -> Poll<T> {
    with_wide(&mut node, |wide, node| {
        wide.due.remove(index);
        wide.wakers.forward_to(turn.waker);
        wide.running -= usize::from(node.view().child(index).is_running());
        let (polled, own) = as_child(wide, index, turn, |turn| poll(node.child(index), turn));
        wide.timers.set_exactly(index, if polled.is_ready() { Time::NEVER } else { own });
        match polled {
            Poll::Ready(_) => wide.ended.insert(index),
            Poll::Pending => wide.running += 1,
        }
        polled
    })
}

#[inline(never)]
pub(super) fn next_due(
    mut node: NodeMut<'_>,
    from: usize,
    all: bool,
    turn: Turn<'_>,
) -> Option<usize> {
    with_wide(&mut node, |Wide { wakers, timers, due, ended, late, .. }, node| {
        if from == 0 {
            wakers.forward_to(turn.waker);
            timers.expire(turn.now, |index| due.insert(index));
            late.drain(..).for_each(|index| due.insert(index));
            if all {
                (0..node.view().len()).for_each(|index| due.insert(index));
            }
        }
        // A child woken by an earlier sibling is polled in this pass, as in a narrow parallel.
        wakers.drain(|index| due.insert(index));
        while let Some(index) = due.pop_first() {
            if !node.view().child(index).is_running() {
                ended.insert(index);
            } else if index < from {
                late.push(index);
            } else {
                return Some(index);
            }
        }
        turn.wake_at(timers.earliest());
        None
    })
}

/// The next child that has ended and whose guards are due a look, in a pass after the running ones.
pub(super) fn next_ended(mut node: NodeMut<'_>, from: usize) -> Option<usize> {
    with_wide(&mut node, |Wide { wakers, due, ended, late, .. }, node| {
        wakers.drain(|index| due.insert(index));
        while let Some(index) = due.pop_first() {
            ended.insert(index);
        }
        while let Some(index) = ended.pop_first() {
            if index >= from && !node.view().child(index).is_running() {
                return Some(index);
            }
            late.push(index);
        }
        None
    })
}

/// Has `watch` see to the guards of a child that has ended, with that child's waker and timer.
pub(super) fn watch_ended<T>(
    mut node: NodeMut<'_>,
    index: usize,
    turn: Turn<'_>,
    watch: impl FnOnce(NodeMut<'_>, Turn<'_>) -> T,
) -> T {
    with_wide(&mut node, |wide, node| {
        let (result, own) = as_child(wide, index, turn, |turn| watch(node.reborrow(), turn));
        wide.timers.set_exactly(index, own.min(wide.timers.get(index)));
        result
    })
}
