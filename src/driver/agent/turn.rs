//! One agent's turn, on either driver.

use std::ops::ControlFlow::{Break, Continue};

use super::polling::{Due, TreePoll, TreeTurn};
use super::state::{Agent, TurnStart};
use crate::base::unwind::{Panic, catch};
use crate::base::wakers::Subscriber;
use crate::driver::exit::End;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::{Loan, Scope};
use crate::engine::context::tick::Tick;
use crate::engine::walk::poll;
use crate::model::clock::Clock;
use crate::model::ending::Ending;
use crate::model::node_id::NodeId;
use crate::model::tree_error::Cause;
use crate::{AgentId, Halt, NodeRef, TreeError};

impl Agent {
    /// The turn of an agent that has been neither woken nor told anything, which is most turns.
    /// Unless the tree is pending, the driver must [`close`](Self::close) it.
    #[inline(always)]
    pub(in crate::driver) fn advance_plainly(
        &mut self,
        loan: &mut Loan<'_, '_>,
        who: (AgentId, Subscriber<'_>),
        due: Due,
    ) -> Option<Result<TreePoll, Panic>> {
        let is_plain = due != Due::Woken && self.block.cells().header().is_plain();
        is_plain.then(
            #[inline(always)]
            || {
                self.in_scope(
                    loan,
                    who,
                    #[inline(always)]
                    |mut tree| tree.poll(due),
                )
            },
        )
    }

    /// Gives the agent its turn. If that ends it, `None` is returned and `end` is set. An `End` is
    /// large, and returning one would cost every turn a copy.
    #[inline(never)]
    pub(in crate::driver) fn advance(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
    ) -> Option<NextPoll> {
        if start.due == Due::Woken {
            self.block.cells().header().note_wake();
            self.listen(start.subscriber.waker(), loan.tick().now);
        }
        let is_untold =
            self.instructions().is_none() && self.stop().is_none() && !loan.tick().observes_all;
        let is_plain =
            is_untold && self.controls.as_ref().is_none_or(|it| it.clock == Clock::default());
        self.block.cells().header().set_plain(is_plain);
        if !is_untold || !start.is_frame {
            return self.follow_instructions(loan, start, end);
        }
        self.on_own_clock(
            loan,
            start.due,
            #[inline(always)]
            |agent, loan, own_turn| match *own_turn {
                Continue(due) => agent.turn(
                    loan,
                    start,
                    end,
                    #[inline(always)]
                    |mut tree| tree.poll(due).map_break(End::finished),
                ),
                Break(rests_until) => Some(NextPoll::at(rests_until)),
            },
        )
    }

    /// Has `poll` see to the present tree, within the scope, and closes the run if that ends it.
    #[inline(always)]
    pub(super) fn turn(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
        poll: impl FnOnce(TreeTurn<'_>) -> TreePoll<End>,
    ) -> Option<NextPoll> {
        let polled = self.in_scope(
            loan,
            (start.id, start.subscriber),
            #[inline(always)]
            |tree| poll(tree).map_break(|ended| *end = Some(ended)).continue_value(),
        );
        if let Ok(Some(next)) = polled {
            return Some(next);
        }
        self.close(loan, start, polled.err(), end)
    }

    /// Drops what is left of the run, within the scope, and completes how the tree ended. There is no
    /// next poll.
    #[inline(never)]
    pub(in crate::driver) fn close(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        panic: Option<Panic>,
        end: &mut Option<End>,
    ) -> Option<NextPoll> {
        let outcome = end.as_ref().map_or(Err(Halt::Error), |end| end.outcome);
        let mut culprit = NodeId::ROOT;
        let closed = self.in_scope(loan, (start.id, start.subscriber), |mut tree| {
            let (scope, root) = (tree.turn.scope, tree.nodes.root_node());
            culprit = scope.acting.get();
            // A leaf that panicked never put its state away.
            scope.leaf.leave();
            scope.record_nodes();
            // Each is done even if a destructor or an observer has panicked in the one before.
            let dropped = catch(|| tree.nodes.root().end());
            let reported = catch(|| {
                panic.iter().for_each(|_| scope.report_panic(culprit));
                scope.report_ends(root.span, outcome);
            });
            poll::forget_run(root, scope);
            reset(scope);
            tree.agent.unwatch_all(false);
            if let Some(End { outcome: Err(Halt::Error), error: error @ None, .. }) = end {
                let fault = scope.take_fault(root.span);
                *error =
                    fault.map(|(node, cause)| TreeError::new(tree.agent.node_ref(node), cause));
            }
            scope.forget_faults(root.span);
            dropped.and(reported)
        });
        if let Some(panic) = panic.or(closed.flatten().err()) {
            *end = Some(panicked(NodeRef::new(self.tree().outline(), culprit), panic, loan.tick()));
        }
        None
    }

    /// The agent's last tree is over. Its unread messages are dropped.
    pub(in crate::driver) fn leave(&mut self, end: &mut End, tick: &Tick) {
        if let Some(Err(panic)) = self.state.existing_mailbox().map(|mailbox| mailbox.close())
            && end.ending != Ending::Panicked
        {
            *end = panicked(NodeRef::new(self.tree().outline(), NodeId::ROOT), panic, tick);
        }
    }
}

fn panicked(culprit: NodeRef, panic: Panic, tick: &Tick) -> End {
    End {
        error: Some(TreeError::new(culprit, Cause::of_panic(&panic))),
        panic: tick.passes_panics_on.then_some(panic),
        ..End::new(Ending::Panicked, Err(Halt::Error))
    }
}

/// Leaves the scope as the next agent expects it, however this one's turn went.
pub(super) fn reset(scope: &Scope<'_>) {
    scope.plan.clear();
    scope.hooks.set(0);
    scope.is_silent.set(false);
    scope.request.set(None);
    scope.grace.set(None);
}
