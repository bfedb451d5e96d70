//! Giving agents their turns, one after another in one scope.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};

use super::Stage;
use super::lender::Lender;
use super::look_ahead::LookAhead;
use super::requests::StageHost;
use super::schedule::Schedule;
use super::slots::{Occupant, Slot};
use crate::base::bitset::Batch;
use crate::base::timers::Timers;
use crate::base::unwind::Panic;
use crate::base::wakers::{Alert, Subscriber, WakerGroup};
use crate::driver::agent::{Agent, Due, TurnStart};
use crate::driver::exit::End;
use crate::engine::context::budget;
use crate::engine::context::host::Host;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::{IdleScope, Loan};
use crate::{AgentId, Outcome, Tree};

/// Has `work` give the agent in a slot its turn. `None` is for a slot that is or will be empty.
#[inline(always)]
fn lend_agent<A: 'static, T>(
    (slots, index): (&Lender<'_, Slot<A>>, usize),
    scope: &mut IdleScope<'_, A>,
    wakers: WakerGroup<'_>,
    work: impl FnOnce(&mut Agent, &mut Loan<'_, '_>, (AgentId, Subscriber<'_>)) -> Option<T>,
) -> Option<T> {
    slots.lend(
        index,
        #[inline(always)]
        |slot| {
            let Occupant { agent, data, generation } = slot.occupant_mut()?;
            let id = AgentId { index: index as u32, generation: *generation };
            work(agent, &mut scope.lend(data), (id, Subscriber::Slot(&wakers.waker(index))))
        },
    )
}

/// What it takes to give one agent after another its turn.
struct Turns<'a, A> {
    slots: &'a Lender<'a, Slot<A>>,
    scope: IdleScope<'a, A>,
    timers: &'a mut Timers,
    /// It is raised when the stage has something to do before the next turn.
    alert: Alert<'a>,
    /// Those of the present batch who want the next frame, or have yet to say.
    busy: Batch,
    end: Option<End>,
}

impl<A: 'static> Turns<'_, A> {
    #[inline(always)]
    fn take_turn(&mut self, index: usize, wakers: WakerGroup<'_>, reason: &mut Due) {
        let due = mem::take(reason);
        let advanced = lend_agent(
            (self.slots, index),
            &mut self.scope,
            wakers,
            #[inline(always)]
            |agent, loan, who| agent.advance_plainly(loan, who, due),
        );
        let next = match advanced {
            Some(Ok(Continue(NextPoll::Frame))) => return,
            Some(Ok(Continue(next))) => Some(next),
            Some(Ok(Break(outcome))) => self.finish_turn(index, wakers, due, Some(Ok(outcome))),
            Some(Err(panic)) => self.finish_turn(index, wakers, due, Some(Err(panic))),
            None => self.finish_turn(index, wakers, due, None),
        };
        if !next.is_some_and(NextPoll::is_busy) {
            self.busy.remove(index);
        }
        match next {
            Some(next) => next.timer().into_iter().for_each(|at| self.timers.set(index, at)),
            None => self.alert.raise(),
        }
    }

    /// Out of line, so that the loop over a busy crowd is short.
    #[cold]
    #[inline(never)]
    fn finish_turn(
        &mut self,
        index: usize,
        wakers: WakerGroup<'_>,
        due: Due,
        ended: Option<Result<Outcome, Panic>>,
    ) -> Option<NextPoll> {
        let Self { slots, scope, alert, end, .. } = self;
        lend_agent((slots, index), scope, wakers, |agent, loan, (id, subscriber)| {
            let start = TurnStart { id, subscriber, due, is_frame: true };
            let next = match ended {
                None => agent.advance(loan, start, end),
                Some(Err(panic)) => agent.close(loan, start, Some(panic), end),
                Some(Ok(outcome)) => {
                    *end = Some(End::finished(outcome));
                    agent.close(loan, start, None, end)
                }
            };
            // A token that stops an agent stops those that it owns.
            if due == Due::Woken && agent.is_leaving() {
                alert.raise();
            }
            next
        })
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// Polls due agents until one ends, leaves a request or wakes someone. Returns that one's slot
    /// and any end, or `None` when nobody is due.
    #[inline(never)]
    pub(super) fn poll_due(&mut self, world: &mut W) -> Option<(usize, Option<End>)> {
        let Schedule { due, next, reasons, timers, wakers, polls, .. } = &mut self.schedule;
        due.first()?;
        let (slots, alert) = (Lender::new(&mut self.slots), wakers.alert());
        let stage = StageHost { slots, requests: &self.requests, alert };
        let (host, slots): (&dyn Host<A, Tree<A, W>>, _) = (&stage, &stage.slots);
        let scope = IdleScope::new(&self.tick, world, &host);
        let mut turns = Turns { slots, scope, timers, alert, busy: Batch::default(), end: None };
        let last = budget::with_budget(
            #[inline(always)]
            |mut budget| {
                let mut ahead = LookAhead::new();
                while let Some(mut unpolled) = due.take_first_batch() {
                    let group = wakers.group(unpolled.start());
                    let reasons = &mut reasons.as_chunks_mut::<64>().0[unpolled.start() / 64];
                    (turns.busy, *polls) = (unpolled, *polls + u64::from(unpolled.len()));
                    ahead.begin(unpolled, due, slots);
                    let mut last = None;
                    while let Some(index) = unpolled.pop_first() {
                        ahead.step(slots);
                        turns.take_turn(index, group, &mut reasons[index % 64]);
                        budget = budget.renew();
                        if alert.is_raised() {
                            last = Some(index);
                            break;
                        }
                    }
                    *polls -= u64::from(unpolled.len());
                    due.insert_batch(unpolled);
                    next.insert_batch(turns.busy.without(unpolled));
                    if last.is_some() {
                        return last;
                    }
                }
                None
            },
        );
        Some((last?, turns.end))
    }

    /// Gives one agent a turn, whether or not it is due.
    pub(super) fn poll_one(&mut self, index: usize, world: &mut W, is_frame: bool) -> Option<End> {
        let wakers = &self.schedule.wakers;
        let (slots, alert) = (Lender::new(&mut self.slots), wakers.alert());
        let stage = StageHost { slots, requests: &self.requests, alert };
        let host: &dyn Host<A, Tree<A, W>> = &stage;
        let mut scope = IdleScope::new(&self.tick, world, &host);
        let mut end = None;
        let next = budget::with_budget(|_budget| {
            lend_agent(
                (&stage.slots, index),
                &mut scope,
                wakers.group(index),
                |agent, loan, (id, subscriber)| {
                    agent.advance(
                        loan,
                        TurnStart { id, subscriber, due: Due::Woken, is_frame },
                        &mut end,
                    )
                },
            )
        });
        next.into_iter().for_each(|next| self.schedule.plan(index, next));
        end
    }
}
