//! Polling a tree: only its [planned](crate::engine::context::plan) nodes if that will do, and
//! otherwise from the root.

use std::ops::ControlFlow;
use std::task::Poll;

use super::state::Due;
use crate::Outcome;
use crate::engine::build::erased::TypedNode;
use crate::engine::build::tree::Root;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::turn::{Turn, hook};
use crate::engine::walk::entry::Nodes;
use crate::engine::walk::poll;
use crate::model::node_id::NodeId;

/// Continues with when to poll the tree again, or breaks with its outcome.
pub(super) type TreePoll<T = Outcome> = ControlFlow<T, NextPoll>;

#[inline(always)]
pub(super) fn poll_tree(root: &Root, nodes: &mut Nodes<'_>, turn: Turn<'_>, due: Due) -> TreePoll {
    let header = turn.agent().cells.header();
    let busy = header.busy.get();
    if due == Due::Frame && busy != 0 {
        if poll_directly(nodes, busy, turn).is_continue() {
            turn.plan.take_look_time();
            return ControlFlow::Continue(NextPoll::NEXT_FRAME);
        }
    } else if due == Due::Timer
        && turn.now < header.walk_at()
        && poll_directly(nodes, busy | header.timed.get(), turn).is_continue()
    {
        let timer = Some(header.walk_at().min(turn.plan.take_look_time()));
        return ControlFlow::Continue(NextPoll { is_busy: busy != 0, timer });
    }
    walk(root, nodes, turn)
}

#[inline(always)]
fn poll_directly(nodes: &mut Nodes<'_>, mut levels: u32, turn: Turn<'_>) -> ControlFlow<()> {
    while levels != 0 {
        let Some(node) = nodes.on_level(levels.trailing_zeros() as usize) else {
            return ControlFlow::Break(());
        };
        node.node().rule.poll_directly(node, turn)?;
        levels &= levels - 1;
    }
    // A subtree that was run to its end may have given an order.
    turn.hooks.set(0);
    ControlFlow::Continue(())
}

#[inline(never)]
pub(super) fn walk(root: &Root, nodes: &mut Nodes<'_>, turn: Turn<'_>) -> TreePoll {
    // A demand from the leaf that has just been polled is for the next turn.
    if !turn.plan.is_catching_up() {
        begin_walk(turn);
    }
    let polled = match turn.is_hooked() {
        true => poll::poll(nodes.root(), turn),
        false => root.node.poll(nodes.root(), turn),
    };
    match polled {
        Poll::Ready(outcome) => ControlFlow::Break(outcome),
        Poll::Pending => ControlFlow::Continue(end_walk(turn)),
    }
}

#[inline(always)]
pub(super) fn begin_walk(turn: Turn<'_>) {
    turn.acting.set(NodeId::ROOT);
    if turn.state().take_full_poll() {
        turn.hooks.update(|hooks| hooks | hook::FULL_POLL);
    }
}

#[inline(always)]
pub(super) fn end_walk(turn: Turn<'_>) -> NextPoll {
    turn.hooks.set(0);
    turn.plan.finish(turn.agent())
}
