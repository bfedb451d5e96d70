//! What a node can ask of the scope as it is polled.

use std::cell::Cell;
use std::ops::Deref;
use std::task::Waker;

use super::scope::Scope;
use crate::Mailbox;
use crate::base::time::Time;
use crate::engine::state::agent::AgentState;
use crate::engine::state::records::{Details, Records, with_taken};
use crate::model::node_id::NodeId;

/// Reasons for a walk to stop at every node.
pub(crate) mod hook {
    /// Events are wanted.
    pub(crate) const OBSERVED: u8 = 1;
    /// Something changed that no waker reported, such as an order given by hand.
    pub(crate) const FULL_POLL: u8 = 2;
    /// Events and the game's own lines are logged.
    pub(crate) const TRACED: u8 = 4;
    /// A watchdog is timing the leaves.
    pub(crate) const TIMED: u8 = 8;
    /// A recorder wants the nodes' starts and ends. This one alone leaves direct polls on.
    pub(crate) const RECORDED: u8 = 16;
}

/// The scope, and the waker of whatever is being polled in it.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) waker: &'a Waker,
}

impl<'a> Deref for Turn<'a> {
    type Target = Scope<'a>;

    #[inline(always)]
    fn deref(&self) -> &Scope<'a> {
        self.scope
    }
}

/// Runs `work` with `cell` set to `value`. A panic ends the agent, so nothing is restored then.
#[inline]
pub(crate) fn with_value<V, T>(cell: &Cell<V>, value: V, work: impl FnOnce() -> T) -> T {
    let outer = cell.replace(value);
    let result = work();
    cell.set(outer);
    result
}

impl Scope<'_> {
    #[inline(always)]
    pub(crate) fn state(&self) -> &AgentState {
        self.agent().state
    }

    /// The agent's mailbox, which is made on first need.
    pub(crate) fn mailbox(&self) -> &Mailbox {
        self.tick.mailbox_of(self.agent().id, self.state())
    }

    /// Runs user code that changes data and world, with `node` to blame for a panic.
    #[inline(always)]
    pub(crate) fn lend<A: 'static, W: 'static, T>(
        &self,
        node: NodeId,
        work: impl FnOnce(&mut A, &mut W) -> T,
    ) -> T {
        self.acting.set(node);
        match self.try_lend(work) {
            Ok(result) => result,
            Err(refusal) => refusal.panic::<A, W>(),
        }
    }

    /// Like [`lend`](Self::lend), for code that only reads.
    #[inline(always)]
    pub(crate) fn read<A: 'static, W: 'static, T>(
        &self,
        node: NodeId,
        work: impl FnOnce(&A, &W) -> T,
    ) -> T {
        self.acting.set(node);
        match self.try_read(work) {
            Ok(result) => result,
            Err(refusal) => refusal.panic::<A, W>(),
        }
    }

    /// Asks to be polled no later than the first frame at or after `time`.
    #[inline(always)]
    pub(crate) fn wake_at(&self, time: Time) {
        self.plan.walk_at(time);
    }

    #[inline(always)]
    pub(crate) fn wake_next_frame(&self) {
        self.wake_at(Time::NEXT_FRAME);
    }

    /// Whether `deadline` has come. If not, asks to be woken for it.
    #[inline]
    pub(crate) fn has_reached(&self, deadline: Time) -> bool {
        let reached = self.now >= deadline;
        if !reached {
            self.wake_at(deadline);
        }
        reached
    }

    #[inline]
    pub(crate) fn is_hooked(&self) -> bool {
        self.hooks.get() != 0
    }

    /// Whether a hook must see every poll.
    #[inline]
    pub(crate) fn needs_walks(&self) -> bool {
        self.hooks.get() & !hook::RECORDED != 0
    }

    #[inline]
    pub(crate) fn is_full_poll(&self) -> bool {
        self.hooks.get() & hook::FULL_POLL != 0
    }

    /// Works on the records of the async leaf that is being polled. `work` must not reach them again.
    #[inline]
    pub(crate) fn leaf_records<T>(&self, work: impl FnOnce(&mut Records) -> T) -> T {
        with_taken(&self.agent().cells.records()[self.leaf.records_index()], work)
    }

    /// The same, for those that each of the leaf's later polls must see to.
    pub(crate) fn leaf_details<T>(&self, work: impl FnOnce(&mut Details) -> T) -> T {
        self.leaf.require_care();
        self.leaf_records(|records| work(records.details()))
    }
}
