//! Advancing one agent.

use std::mem;
use std::pin::Pin;
use std::task::{Poll, Waker};

use super::duties::Duties;
use super::exit::{End, Ending};
use super::mind::{Mind, start_at_node};
use crate::base::time::{Nanos, Time};
use crate::base::unwind::{Panic, catch};
use crate::engine::erased::ErasedRun;
use crate::engine::fault::Cause;
use crate::engine::host::Host;
use crate::engine::loan::{self, Loan};
use crate::engine::mind::Parts;
use crate::engine::scope::{Scope, Tick, Turn, hook, with_value};
use crate::engine::stop::{Order, Request, Silent, Stop, Target};
use crate::engine::{Interrupt, Protocol};
use crate::model::label::{NodeId, Span};
use crate::{AgentId, Halt, Outcome, TreeError};

/// Where and when an agent is advanced.
#[derive(Clone, Copy)]
pub(super) struct Occasion<'a> {
    pub(super) id: AgentId,
    pub(super) tick: &'a Tick,
    pub(super) waker: &'a Waker,
    /// Off between frames, when instructions are carried out but no tree begins.
    pub(super) is_frame: bool,
}

pub(super) enum Advanced {
    /// By the driver's clock. A waker may come sooner.
    Sleeps(Time),
    Ended(End),
}

/// Closes the run of an agent that has ended in a sweep.
#[cold]
#[inline(never)]
pub(super) fn close_plainly(
    run: &mut ErasedRun,
    scope: &Scope<'_>,
    ended: Result<Outcome, Panic>,
) -> End {
    close(run, scope, ended.map(|outcome| End::new(Ending::Finished, outcome)))
}

impl Mind {
    #[inline(always)]
    pub(super) fn advance<A: 'static, W: 'static>(
        &mut self,
        agent: &mut A,
        world: &mut W,
        host: &dyn Host<A, W>,
        occasion: Occasion<'_>,
    ) -> Advanced {
        if self.existing_duties().is_none() && !occasion.tick.observes_all {
            self.turn::<false>(Loan::new(agent, world, &host), occasion, 0)
        } else {
            self.advance_dutifully(agent, world, host, occasion)
        }
    }

    #[inline(never)]
    fn advance_dutifully<A: 'static, W: 'static>(
        &mut self,
        agent: &mut A,
        world: &mut W,
        host: &dyn Host<A, W>,
        occasion: Occasion<'_>,
    ) -> Advanced {
        if let Some(mapping) = self.existing_duties_mut().and_then(|duties| duties.reload.take())
            && let Some(mut old) = self.reload(&mapping, occasion.tick.now)
        {
            old.set_stop(Some(Stop::Suspend));
            match old.take_turn(Loan::new(agent, world, &host), occasion) {
                Advanced::Ended(end) if end.ending == Ending::Panicked => {
                    *self.parts().run = None;
                    return Advanced::Ended(end);
                }
                _ => {}
            }
        }
        loop {
            match self.take_turn(Loan::new(agent, world, &host), occasion) {
                Advanced::Ended(end) => match self.carry_on(end) {
                    Some(end) => return Advanced::Ended(end),
                    None if occasion.is_frame => {
                        self.listen_to_errand(occasion.waker, occasion.tick.now)
                    }
                    None => return Advanced::Sleeps(Time::NEXT_FRAME),
                },
                sleeps => return sleeps,
            }
        }
    }

    /// Gives the present tree its turn, with everything that an agent can have been told.
    #[inline]
    pub(super) fn turn<const HAS_DUTIES: bool>(
        &mut self,
        loan: Loan<'_>,
        occasion: Occasion<'_>,
        hooks: u8,
    ) -> Advanced {
        let Occasion { id, tick, waker, .. } = occasion;
        let hooks = hooks | self.take_nudge();
        let Parts { head, run, duties, stop } = self.parts();
        let mut duties = duties.filter(|_| HAS_DUTIES);
        let mut scope = Scope::new(loan, tick, id, head);
        scope.hooks.set(hooks);
        let (mut within, mut silent, mut rests) = (None, Vec::new(), None);
        if let Some(duties) = &mut duties {
            (within, silent) = (duties.within.take(), mem::take(&mut duties.silent));
            scope.now = duties.clock.read(tick.now);
            rests = keep_pace(duties, &mut scope, stop.is_some());
        }
        // An agent that is about to be dropped anyway leaves as it was told to.
        if let Some(cause) = duties.as_mut().and_then(|duties| duties.unsaveable.take())
            && !matches!(stop, Some(Stop::Force | Stop::Suspend))
        {
            let error = TreeError::new(scope.node_ref(NodeId::ROOT), Cause::given(*cause));
            let end = End { error: Some(error), ..End::new(Ending::Unsaveable, Err(Halt::Error)) };
            return Advanced::Ended(close(run, &scope, Ok(end)));
        }
        if run.is_none() && stop.is_none() && !occasion.is_frame {
            rests = rests.or(Some(Time::NEXT_FRAME));
        }

        let turn = Turn { scope: &scope, waker };
        let polled = guarded(&scope, || {
            if HAS_DUTIES {
                silent.iter().for_each(|&change| change_silently(run, turn, change));
            }
            // A pause holds a switch up, and no other stop.
            match (stop.filter(|&stop| stop != Stop::SWITCH || rests.is_none()), rests) {
                (Some(stop), _) => obey(run, turn, stop, within.unwrap_or(Nanos::ENDLESS)),
                (None, Some(until)) => {
                    scope.wake_at(until);
                    Poll::Pending
                }
                (None, None) => turn
                    .tree
                    .root
                    .poll_run(run, turn)
                    .map(|outcome| End::new(Ending::Finished, outcome)),
            }
        });
        match polled {
            Ok(Poll::Pending) => {}
            Ok(Poll::Ready(end)) => return Advanced::Ended(close(run, &scope, Ok(end))),
            Err(panic) => return Advanced::Ended(close(run, &scope, Err(panic))),
        }

        let wake_at = scope.replace_wake_time(Time::NEVER);
        let Some(duties) = duties else {
            return Advanced::Sleeps(wake_at);
        };
        if let (Some(interval), None) = (&mut duties.clock.interval, rests) {
            interval.busy_since = (wake_at == Time::NEXT_FRAME).then_some(scope.now);
        } else if rests.is_some() && scope.is_nudged() {
            scope.extras().is_nudged.set(true);
        }
        Advanced::Sleeps(duties.clock.to_driver(wake_at, tick.now))
    }

    /// The hook for a turn that must reach every running node.
    #[inline]
    fn take_nudge(&self) -> u8 {
        let Some(extras) = self.extras.get().filter(|extras| extras.wants_nudge()) else {
            return 0;
        };
        extras.is_nudged.set(false);
        hook::NUDGED
    }
}

/// Applies a pause or an interval. Returns when to come back, if the agent is to rest now.
fn keep_pace(duties: &Duties, scope: &mut Scope<'_>, is_stopping: bool) -> Option<Time> {
    if duties.clock.is_paused() {
        return Some(Time::NEVER);
    }
    let interval = duties.clock.interval?;
    let extras = scope.extras.get();
    let has_news =
        extras.and_then(|extras| extras.mailbox.get()).is_some_and(|mailbox| mailbox.take_news());
    let is_winding_down = extras.is_some_and(|extras| !extras.ledger.borrow().stops.is_empty());
    let is_urgent = is_stopping || has_news || is_winding_down || scope.is_nudged();

    let last_frame = Time(scope.now.0.saturating_sub(scope.dt.0));
    if !is_urgent && interval.turn_after(last_frame) > scope.now {
        return Some(interval.turn_after(scope.now));
    }
    // An agent that slept was not owed the time, and would leap if it were handed it all.
    scope.dt = match interval.busy_since {
        Some(last_poll) => scope.now.since(last_poll),
        None if is_urgent => scope.dt,
        None => interval.length.max(scope.dt),
    };
    None
}

/// Runs `work` where a `Cx` can find the scope, and keeps a panic to this agent.
#[inline(always)]
fn guarded<T>(scope: &Scope<'_>, work: impl FnOnce() -> T) -> Result<T, Panic> {
    catch(|| loan::enter(scope, work))
}

fn whole(scope: &Scope<'_>) -> Span {
    scope.tree.outline.node(NodeId::ROOT).span
}

fn obey(run: &mut ErasedRun, turn: Turn<'_>, stop: Stop, within: Nanos) -> Poll<End> {
    match stop {
        Stop::Force => Poll::Ready(End::stopped(Ending::Forced)),
        Stop::Suspend => {
            turn.is_silent.set(true);
            Poll::Ready(End::new(Ending::Suspended, Err(Halt::Suspended)))
        }
        Stop::Request(_) if run.is_none() => Poll::Ready(End::stopped(Ending::Stopped)),
        Stop::Request(cause) => {
            let interrupt =
                |request| turn.tree.root.interrupt(Pin::new(run), turn, Interrupt::Stop(request));
            let wound_down =
                turn.wind_down(Target::Tree, Request::new(cause, None), within, interrupt);
            wound_down.map(|ended| {
                End::stopped(if ended { Ending::Stopped } else { Ending::GraceExpired })
            })
        }
    }
}

fn change_silently(run: &mut ErasedRun, turn: Turn<'_>, change: Silent) {
    with_value(&turn.is_silent, true, || match change {
        Silent::Start(node) => {
            *run = start_at_node(&turn.tree, node).unwrap_or_default();
            turn.dropped(whole(&turn), Err(Halt::Suspended));
            let above = turn
                .tree
                .outline
                .ids()
                .filter(|&id| turn.tree.outline.node(id).span.contains(node));
            above.for_each(|id| _ = turn.entered(id));
        }
        Silent::End(node, outcome) => {
            let _ = turn.tree.root.interrupt(Pin::new(run), turn, Interrupt::Clear(node));
            turn.dropped(turn.tree.outline.node(node).span, outcome);
            turn.ledger(|ledger| ledger.orders.insert(node, Order::End(outcome)));
            turn.hooks.set(turn.hooks.get() | hook::NUDGED);
        }
    });
}

/// Drops what is left of the run, within the scope, and says how the tree ended.
#[inline(never)]
fn close(run: &mut ErasedRun, scope: &Scope<'_>, end: Result<End, Panic>) -> End {
    let culprit = scope.node.get();
    let outcome: Outcome = end.as_ref().map_or(Err(Halt::Error), |end| end.outcome);
    // A leaf that panicked never put its state away.
    scope.leaf.abandon();
    let dropped = guarded(scope, || *run = None);
    // Apart, so that it is done even if a destructor has panicked.
    let reported = guarded(scope, || {
        // An agent without extras has nothing to report or forget.
        if scope.extras.get().is_none() {
            return;
        }
        if end.is_err() {
            scope.report_panic(culprit);
        }
        scope.dropped(whole(scope), outcome);
    });
    match end.and_then(|end| dropped.and(reported).map(|()| end)) {
        Ok(mut end) => {
            let fault = scope.take_fault(whole(scope)).filter(|_| outcome == Err(Halt::Error));
            let error = fault.map(|(node, cause)| TreeError::new(scope.node_ref(node), cause));
            end.error = end.error.or(error);
            end
        }
        Err(panic) => End {
            error: Some(TreeError::new(scope.node_ref(culprit), Cause::of_panic(&panic))),
            panic: scope.tick.passes_panics_on.then_some(panic),
            ..End::new(Ending::Panicked, Err(Halt::Error))
        },
    }
}
