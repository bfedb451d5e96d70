//! Polling a tree: only its [planned](crate::engine::context::plan) nodes if that will do, and
//! otherwise from the root.

use std::ops::ControlFlow::{self, Break, Continue};
use std::task::Poll;

use crate::Outcome;
use crate::engine::build::erased::TypedNode;
use crate::engine::build::tree::Root;
use crate::engine::context::agent::AgentRef;
use crate::engine::context::plan::{NextPoll, Polled};
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::{Turn, hook};
use crate::engine::walk::entry::{Direct, NodeSlot, Nodes};
use crate::engine::walk::poll;
use crate::model::node_id::NodeId;

/// Why an agent is polled. Each reason takes in those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::driver) enum Due {
    /// It wanted the next frame.
    #[default]
    Frame,
    Timer,
    /// By a waker or by the driver.
    Woken,
}

/// Continues with when to poll the tree again, or breaks with its outcome.
pub(in crate::driver) type TreePoll<T = Outcome> = ControlFlow<T, NextPoll>;

/// An agent's tree, in its turn.
pub(super) struct TreeTurn<'a> {
    pub(super) root: &'a Root,
    pub(super) nodes: Nodes<'a>,
    /// The same as the scope's, which would have to be read again after each call.
    pub(super) agent: AgentRef<'a>,
    pub(super) turn: Turn<'a>,
}

impl TreeTurn<'_> {
    #[inline(always)]
    pub(super) fn poll(&mut self, due: Due) -> TreePoll {
        if let Some(next) = self.poll_planned(due) {
            return Continue(next);
        }
        // Not that it is rare, but a walk is long, and the direct polls are to have the registers.
        std::hint::cold_path();
        match walk(self.root, self.nodes.root(), self.turn) {
            Poll::Ready(outcome) => Break(outcome),
            Poll::Pending => Continue(end_walk(self.turn.scope)),
        }
    }

    /// Polls the nodes that have asked for it, unless the tree must be walked, then or afterwards.
    #[inline(always)]
    fn poll_planned(&mut self, due: Due) -> Option<NextPoll> {
        let (header, plan) = (self.agent.cells.header(), &self.turn.scope.plan);
        let busy = header.busy.get();
        let levels = match due {
            Due::Frame if busy != 0 => busy,
            Due::Timer if self.turn.now < header.walk_at() => busy | header.timed.get(),
            _ => return None,
        };
        self.poll_directly(levels).continue_value()?;
        let look_at = plan.take_look_time();
        Some(match due {
            Due::Frame => NextPoll::Frame,
            _ => NextPoll::new(header.busy.get() != 0, header.walk_at().min(look_at)),
        })
    }

    #[inline(always)]
    fn poll_directly(&mut self, mut levels: u32) -> ControlFlow<()> {
        while levels != 0 {
            let Some(node) = self.nodes.on_level(levels.trailing_zeros() as usize) else {
                return Break(());
            };
            let entry = node.node();
            match entry.rule.poll_directly(node, self.turn) {
                Direct::Stepped(polled) => {
                    let (id, is_news) = (entry.span.start, polled != Polled::Busy);
                    self.turn.plan.go_on_directly(id, polled, is_news, &self.agent)?;
                }
                Direct::Unchanged => {}
                Direct::NeedsWalk => return Break(()),
            }
            levels &= levels - 1;
        }
        // A subtree that was run to its end may have given an order.
        self.turn.hooks.set(0);
        Continue(())
    }
}

#[inline(never)]
fn walk(root: &Root, slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
    // A demand from the leaf that has just been polled is for the next turn.
    if !turn.plan.is_catching_up() {
        begin_walk(turn);
    }
    turn.record_nodes();
    if turn.is_hooked() { poll::poll(slot, turn) } else { root.node.poll(slot, turn) }
}

#[inline(always)]
pub(super) fn begin_walk(turn: Turn<'_>) {
    turn.acting.set(NodeId::ROOT);
    if turn.state().take_full_poll() {
        turn.hooks.update(|hooks| hooks | hook::FULL_POLL);
    }
}

#[inline(never)]
pub(super) fn end_walk(scope: &Scope<'_>) -> NextPoll {
    scope.hooks.set(0);
    scope.plan.finish(scope.agent())
}
