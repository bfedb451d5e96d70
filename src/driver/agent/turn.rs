//! One agent's turn, on either driver.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::task::Poll;

use super::controls::Instructions;
use super::polling::{TreePoll, begin_walk, end_walk, poll_tree, walk};
use super::state::{Advanced, Agent, Due, TurnStart};
use crate::base::time::{Nanos, Time};
use crate::base::unwind::Panic;
use crate::driver::exit::{End, Ending};
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::{Loan, Scope};
use crate::engine::context::tick::Tick;
use crate::engine::context::turn::{Turn, with_value};
use crate::engine::state::tables::Target;
use crate::engine::walk::entry::{NodeMut, Nodes};
use crate::engine::walk::poll;
use crate::engine::walk::saving::{SavedNode, load};
use crate::model::clock::{Clock, Interval};
use crate::model::node_id::NodeId;
use crate::model::stop::{Order, Request, Silent, Stop};
use crate::model::tree_error::Cause;
use crate::{Halt, NodeRef, Outcome, SnapshotError, TreeError};

impl Agent {
    /// Gives the agent its turn. If that ends it, `None` is returned and `end` is set. An `End` is
    /// large, and returning one would cost every turn a copy.
    #[inline(always)]
    pub(in crate::driver) fn advance(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
    ) -> Option<NextPoll> {
        let TurnStart { id, subscriber, due, .. } = start;
        let header = self.block.cells().header();
        if due == Due::Woken {
            if self.controls.is_some() {
                return self.advance_fully(loan, TurnStart::in_frame(id, subscriber, due), end);
            }
            header.note_wake();
        }
        if !header.is_plain() || loan.tick().observes_all {
            return self.advance_fully(loan, TurnStart::in_frame(id, subscriber, due), end);
        }
        let (agent, root, mut nodes) = self.split(start);
        let mut next = NextPoll::NEXT_FRAME;
        let polled = loan.enter(
            &agent,
            #[inline(always)]
            |scope| {
                let turn = Turn { scope, waker: subscriber.waker() };
                poll_tree(root, &mut nodes, turn, due).map_continue(|it| next = it).break_value()
            },
        );
        let Some(ended) = polled.transpose() else { return Some(next) };
        self.finish(loan, TurnStart::in_frame(id, subscriber, due), ended, end);
        None
    }

    #[inline(never)]
    fn finish(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        ended: Result<Outcome, Panic>,
        end: &mut Option<End>,
    ) {
        let closed =
            self.close(loan, start, ended.map(|outcome| End::new(Ending::Finished, outcome)));
        *end = Some(self.leave(closed, loan.tick()));
    }

    /// Like [`advance`](Self::advance), with all that the agent can have been told.
    #[inline(never)]
    pub(in crate::driver) fn advance_fully(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
    ) -> Option<NextPoll> {
        if start.due == Due::Woken {
            self.block.cells().header().note_wake();
            self.listen(start.subscriber.waker(), loan.tick().now);
        }
        let is_untold = self.instructions().is_none() && self.stop().is_none();
        self.block.cells().header().set_plain(is_untold && self.clock() == Clock::default());
        let advanced = match is_untold && start.is_frame && !loan.tick().observes_all {
            true => self.turn::<false>(loan, start, 0),
            false => self.follow_instructions(loan, start),
        };
        match advanced {
            Advanced::Pending(next) => return Some(next),
            Advanced::Ended(last) => *end = Some(self.leave(last, loan.tick())),
        }
        None
    }

    #[inline(never)]
    fn follow_instructions(&mut self, loan: &mut Loan<'_, '_>, start: TurnStart<'_>) -> Advanced {
        let tick = loan.tick();
        if let Some(mapping) = self.instructions_mut().and_then(|it| it.reload.take())
            && let Some(end) = self.reload(&mapping, loan, start)
        {
            return Advanced::Ended(end);
        }
        let next = loop {
            match self.observed_turn(loan, start) {
                Advanced::Pending(next) => break next,
                Advanced::Ended(end) => match self.carry_on(end) {
                    Some(end) => return Advanced::Ended(end),
                    None if start.is_frame => {
                        self.listen_to_script(start.subscriber.waker(), tick.now)
                    }
                    None => break NextPoll::NEXT_FRAME,
                },
            }
        };
        if let Some(controls) = &mut self.controls {
            controls.instructions.take_if(|instructions| instructions.is_blank());
        }
        Advanced::Pending(next)
    }

    /// Gives the present tree its turn. With `IS_INSTRUCTED` off, it has no stop, no instructions
    /// and no hooks.
    #[inline(always)]
    pub(super) fn turn<const IS_INSTRUCTED: bool>(
        &mut self,
        loan: &mut Loan<'_, '_>,
        mut start: TurnStart<'_>,
        hooks: u8,
    ) -> Advanced {
        let has_clock = self.controls.is_some();
        let mut rests = if has_clock { self.set_clock(loan, &mut start.due) } else { None };
        let (mut stop, mut told) = (None, None);
        if IS_INSTRUCTED {
            stop = self.stop();
            if let Some(Instructions { within, silent, unsaveable, .. }) = self.instructions_mut() {
                told = Some(Told {
                    within: within.take(),
                    silent: mem::take(silent),
                    unsaveable: unsaveable.take(),
                });
            }
            if !start.is_frame && stop.is_none() && !self.block.root().is_running() {
                rests = rests.or(Some(Time::NEXT_FRAME));
            }
        }

        let (agent, root, mut nodes) = self.split(start);
        let polled = loan.enter(
            &agent,
            #[inline(always)]
            |scope| {
                let turn = Turn { scope, waker: start.subscriber.waker() };
                if IS_INSTRUCTED {
                    scope.hooks.set(hooks);
                    if let Some(polled) =
                        obey(&mut nodes, turn, stop, rests, told.unwrap_or_default())
                    {
                        return polled;
                    }
                }
                let polled = match rests {
                    Some(until) => Continue(NextPoll::at(until)),
                    None if IS_INSTRUCTED && scope.is_hooked() => walk(root, &mut nodes, turn),
                    None => poll_tree(root, &mut nodes, turn, start.due),
                };
                polled.map_break(|outcome| (Ending::Finished, outcome, None))
            },
        );
        let mut advanced = match polled {
            Ok(Continue(next)) => Advanced::Pending(next),
            Ok(Break((ending, outcome, error))) => {
                let end = End { error: error.map(|error| *error), ..End::new(ending, outcome) };
                Advanced::Ended(self.close(loan, start, Ok(end)))
            }
            Err(panic) => Advanced::Ended(self.close(loan, start, Err(panic))),
        };
        if has_clock {
            self.put_clock_back(loan, &mut advanced, rests.is_some());
        }
        advanced
    }

    /// Whether a turn cannot wait for the agent's interval.
    fn is_urgent(&self) -> bool {
        self.stop().is_some()
            || self.state.wants_full_poll()
            || self.state.in_tables(|tables| Some(!tables.stops.is_empty())) == Some(true)
    }

    /// Applies the agent's own clock. Returns when to come back, if it is to rest now.
    #[inline(never)]
    fn set_clock(&self, loan: &mut Loan<'_, '_>, due: &mut Due) -> Option<Time> {
        let (clock, tick) = (&self.controls.as_ref()?.clock, loan.tick());
        let now = clock.read(tick.now);
        loan.set_clock(now, tick.dt);
        if clock.is_paused() {
            return Some(Time::NEVER);
        }
        let interval = clock.interval()?;
        let has_news = self.state.existing_mailbox().is_some_and(|mailbox| mailbox.take_news());
        let is_urgent = has_news || self.is_urgent();
        let last_frame = Time(now.0.saturating_sub(tick.dt.0));
        // No frame can fall between two turns that are at most a frame apart.
        if !is_urgent
            && interval.length > now.since(last_frame)
            && interval.turn_after(last_frame) > now
        {
            return Some(interval.turn_after(now));
        }
        // An agent that slept was not owed the time, and would leap if it were handed it all.
        let dt = match interval.busy_since {
            Some(last_poll) => now.since(last_poll),
            None if is_urgent => tick.dt,
            None => interval.length.max(tick.dt),
        };
        loan.set_clock(now, dt);
        // Its timer may have been spent on a rest.
        *due = Due::Timer.max(*due);
        None
    }

    /// Has the next poll be by the driver's clock, and the scope too.
    #[inline(never)]
    fn put_clock_back(
        &mut self,
        loan: &mut Loan<'_, '_>,
        advanced: &mut Advanced,
        has_rested: bool,
    ) {
        let tick = loan.tick();
        loan.set_clock(tick.now, tick.dt);
        let Advanced::Pending(next) = advanced else { return };
        let clock = self.clock();
        if let (Some(interval), false) = (clock.interval(), has_rested) {
            let now = clock.read(tick.now);
            let busy_since = next.is_busy.then_some(now);
            self.clock_mut().set_interval(Some(Interval { busy_since, ..interval }));
            if next.is_busy && interval.length > tick.dt && !self.is_urgent() {
                *next = NextPoll::at(interval.turn_after(now));
            }
        }
        next.timer = next.timer.map(|time| clock.to_driver(time, tick.now));
    }

    /// Drops what is left of the run, within the scope, and says how the tree ended.
    #[inline(never)]
    pub(super) fn close(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: Result<End, Panic>,
    ) -> End {
        let outcome = end.as_ref().map_or(Err(Halt::Error), |end| end.outcome);
        let (agent, _, mut nodes) = self.split(start);
        let mut culprit = NodeId::ROOT;
        let dropped = loan.enter(&agent, |scope| {
            culprit = scope.acting.get();
            // A leaf that panicked never put its state away.
            scope.leaf.leave();
            nodes.root().running().into_iter().for_each(NodeMut::end);
        });
        // Apart, so that it is done even if a destructor has panicked.
        let root = nodes.root_node();
        let reported = loan.enter(&agent, |scope| {
            if end.is_err() {
                scope.report_panic(culprit);
            }
            scope.report_ends(root.span, outcome);
        });
        let fault = loan.enter(&agent, |scope| {
            poll::forget_run(root, scope);
            reset(scope);
            agent.unwatch_all(false);
            scope.take_fault(root.span).filter(|_| outcome == Err(Halt::Error))
        });
        match end.and_then(|end| dropped.and(reported).and(fault).map(|fault| (end, fault))) {
            Ok((end, fault)) => {
                let error = fault.map(|(node, cause)| TreeError::new(agent.node_ref(node), cause));
                End { error: end.error.or(error), ..end }
            }
            Err(panic) => panicked(agent.node_ref(culprit), panic, loan.tick()),
        }
    }

    /// The agent's last tree is over. Its unread messages are dropped.
    #[inline(never)]
    fn leave(&mut self, end: End, tick: &Tick) -> End {
        match self.state.existing_mailbox().map(|mailbox| mailbox.close()) {
            Some(Err(panic)) if end.ending != Ending::Panicked => {
                panicked(NodeRef::new(self.tree().outline(), NodeId::ROOT), panic, tick)
            }
            _ => end,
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
fn reset(scope: &Scope<'_>) {
    scope.plan.clear();
    scope.hooks.set(0);
    scope.is_silent.set(false);
    scope.request.set(None);
    scope.grace.set(None);
}

/// The instructions that last for one turn.
#[derive(Default)]
struct Told {
    within: Option<Nanos>,
    silent: Vec<Silent>,
    unsaveable: Option<Box<SnapshotError>>,
}

/// An [`End`] that fits two registers.
type Ended = (Ending, Outcome, Option<Box<TreeError>>);

/// Carries out what the agent has been told. `None` leaves the turn to its tree.
fn obey(
    nodes: &mut Nodes<'_>,
    turn: Turn<'_>,
    stop: Option<Stop>,
    rests: Option<Time>,
    told: Told,
) -> Option<TreePoll<Ended>> {
    let stopped = |ending| Break((ending, Err(Halt::Stopped), None));
    turn.acting.set(NodeId::ROOT);
    // An agent that is about to be dropped anyway leaves as it was told to.
    if let Some(cause) =
        told.unsaveable.filter(|_| !matches!(stop, Some(Stop::Force | Stop::Suspend)))
    {
        let error = TreeError::new(turn.agent().node_ref(NodeId::ROOT), Cause::given(*cause));
        return Some(Break((Ending::Unsaveable, Err(Halt::Error), Some(Box::new(error)))));
    }
    told.silent.iter().for_each(|&change| change_silently(nodes, turn, change));
    // A pause holds a switch up, and no other stop.
    Some(match stop.filter(|&stop| stop != Stop::SWITCH || rests.is_none()) {
        None => {
            let until = rests?;
            reset(&turn);
            Continue(NextPoll::at(until))
        }
        Some(Stop::Force) => stopped(Ending::Forced),
        Some(Stop::Suspend) => {
            turn.is_silent.set(true);
            Break((Ending::Suspended, Err(Halt::Suspended), None))
        }
        Some(Stop::Request(cause)) => {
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
                Poll::Pending => Continue(end_walk(turn)),
            }
        }
    })
}

fn change_silently(nodes: &mut Nodes<'_>, turn: Turn<'_>, change: Silent) {
    let outline = &turn.agent().tree.outline;
    turn.agent().cells.header().note_wake();
    with_value(&turn.is_silent, true, || match change {
        Silent::Start(node) => {
            let root = nodes.root_node();
            nodes.root().running().into_iter().for_each(NodeMut::end);
            if load(nodes.root(), &[SavedNode { node, state: None }]).is_err() {
                nodes.root().running().into_iter().for_each(NodeMut::end);
            }
            turn.report_ends(root.span, Err(Halt::Suspended));
            poll::forget_run(root, &turn);
            let above = outline.ids().filter(|&id| outline.node(id).span.contains(node));
            above.for_each(|id| _ = turn.entered(id));
        }
        Silent::End(node, outcome) => {
            if let Some(mut running) = nodes.running(node) {
                let entry = running.node();
                running.restart();
                poll::dropped(&mut running, entry, outcome, &turn);
            }
            turn.state().tables(|tables| tables.orders.insert(node, Order::End(outcome)));
        }
    });
}
