//! The turn of an agent that has been told something: to stop, to switch, or to be observed.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::task::Poll;

use super::polling::{Due, TreePoll, TreeTurn, begin_walk, end_walk};
use super::silent::make_silent_changes;
use super::state::{Agent, TurnStart};
use super::turn::reset;
use crate::base::time::{Nanos, Time};
use crate::driver::exit::End;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::Loan;
use crate::engine::state::tables::Target;
use crate::engine::walk::poll;
use crate::model::ending::Ending;
use crate::model::node_id::NodeId;
use crate::model::stop::{Request, Silent, Stop};
use crate::model::tree_error::Cause;
use crate::recording::step::Beginning;
use crate::{Halt, SnapshotError, TreeError};

impl Agent {
    #[inline(never)]
    pub(super) fn follow_instructions(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
    ) -> Option<NextPoll> {
        if let Some(mapping) = self.instructions_mut().and_then(|it| it.reload.take()) {
            self.reload(&mapping, loan, start, end)?;
        }
        let next = loop {
            if let Some(next) = self.observed_turn(loan, start, end) {
                break next;
            }
            self.carry_on(end)?;
            self.record_tree(start.id, loan.tick(), Beginning::Switched);
            if !start.is_frame {
                break NextPoll::Frame;
            }
            self.listen_to_script(start.subscriber.waker(), loan.tick().now);
        };
        if let Some(controls) = &mut self.controls {
            controls.instructions.take_if(|instructions| instructions.is_blank());
        }
        Some(next)
    }

    /// Gives the present tree its turn, after what the agent has been told.
    pub(super) fn instructed_turn(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
        hooks: u8,
    ) -> Option<NextPoll> {
        self.on_own_clock(loan, start.due, |agent, loan, own_turn| {
            let stop = agent.stop();
            let told = agent.instructions_mut().map_or_else(Told::default, |it| Told {
                within: it.within.take(),
                silent: mem::take(&mut it.silent),
                unsaveable: it.unsaveable.take(),
            });
            // No tree begins in a flush, unless a node that it was silently started in has an order.
            if !start.is_frame
                && stop.is_none()
                && !agent.block.root().is_running()
                && !agent.state.has_orders()
            {
                *own_turn = Break(own_turn.break_value().unwrap_or(Time::NEXT_FRAME));
            }
            agent.turn(loan, start, end, |mut tree| {
                tree.turn.hooks.set(hooks);
                tree.turn.record_nodes();
                if let Some(polled) = obey(&mut tree, stop, own_turn.is_break(), told) {
                    return polled;
                }
                // Direct polls record no nodes, and a walk sees to it itself.
                tree.turn.stop_recording_nodes();
                match *own_turn {
                    Continue(_) if tree.turn.is_hooked() => tree.poll(Due::Woken),
                    Continue(due) => tree.poll(due),
                    Break(rests_until) => {
                        reset(&tree.turn);
                        Continue(NextPoll::at(rests_until))
                    }
                }
                .map_break(End::finished)
            })
        })
    }
}

/// The instructions that last for one turn.
#[derive(Default)]
struct Told {
    within: Option<Nanos>,
    silent: Vec<Silent>,
    unsaveable: Option<Box<SnapshotError>>,
}

/// Carries out what the agent has been told. `None` leaves the turn to its tree.
fn obey(
    tree: &mut TreeTurn<'_>,
    stop: Option<Stop>,
    rests: bool,
    told: Told,
) -> Option<TreePoll<End>> {
    let (nodes, turn) = (&mut tree.nodes, tree.turn);
    let stopped = |ending| Break(End::new(ending, Err(Halt::Stopped)));
    turn.acting.set(NodeId::ROOT);
    // An agent that is about to be dropped anyway leaves as it was told to.
    if let Some(cause) =
        told.unsaveable.filter(|_| !matches!(stop, Some(Stop::Force | Stop::Suspend)))
    {
        let error = TreeError::new(turn.agent().node_ref(NodeId::ROOT), Cause::given(*cause));
        return Some(Break(End {
            error: Some(error),
            ..End::new(Ending::Unsaveable, Err(Halt::Error))
        }));
    }
    make_silent_changes(nodes, turn, &told.silent);
    // A pause holds a switch up, and no other stop.
    Some(match stop.filter(|&stop| stop != Stop::SWITCH || !rests)? {
        Stop::Force => stopped(Ending::Forced),
        Stop::Suspend => {
            turn.is_silent.set(true);
            Break(End::new(Ending::Suspended, Err(Halt::Suspended)))
        }
        Stop::Request(cause) => {
            begin_walk(turn);
            if nodes.root().is_vacant() {
                return Some(stopped(Ending::Stopped));
            }
            let (request, within) =
                (Request::new(cause, None), told.within.unwrap_or(Nanos::ENDLESS));
            let stop = |request| poll::stop(nodes.root(), turn, request);
            match turn.wind_down(Target::Tree, request, within, stop) {
                Poll::Ready(true) => stopped(Ending::Stopped),
                Poll::Ready(false) => stopped(Ending::GraceExpired),
                Poll::Pending => Continue(end_walk(&turn)),
            }
        }
    })
}
