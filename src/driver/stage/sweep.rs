//! Giving agents their turns, one after another in one scope.

use std::mem;

use super::Stage;
use super::lender::Lender;
use super::requests::StageHost;
use super::schedule::Schedule;
use super::slots::{Occupant, Slot};
use crate::base::bitset::{Batch, BitSet};
use crate::base::wakers::{Subscriber, WakerGroup};
use crate::driver::agent::{Agent, Due, TurnStart};
use crate::driver::exit::End;
use crate::engine::context::budget;
use crate::engine::context::host::Host;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::{IdleScope, Loan};
use crate::{AgentId, Tree};

/// Has `advance` give the agent in a slot its turn. `None` is for a slot that is or will be empty.
#[inline(always)]
fn take_turn<A: 'static>(
    (slots, index): (&Lender<'_, Slot<A>>, usize),
    scope: &mut IdleScope<'_, A>,
    wakers: WakerGroup<'_>,
    advance: impl FnOnce(&mut Agent, &mut Loan<'_, '_>, AgentId, Subscriber<'_>) -> Option<NextPoll>,
) -> Option<NextPoll> {
    slots.lend(
        index,
        #[inline(always)]
        |slot| {
            let Occupant { agent, data, generation } = slot.occupant_mut()?;
            let id = AgentId { index: index as u32, generation: *generation };
            let waker = wakers.waker(index);
            advance(agent, &mut scope.lend(data), id, Subscriber::Slot(&waker))
        },
    )
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// Polls due agents until one ends, leaves a request or wakes someone. Returns that one's slot
    /// and any end, or `None` when nobody is due.
    #[inline(never)]
    pub(super) fn sweep(&mut self, world: &mut W) -> Option<(usize, Option<End>)> {
        let Schedule { due, next, reasons, timers, wakers, polls, .. } = &mut self.schedule;
        due.first()?;
        let (slots, alert) = (Lender::new(&mut self.slots), wakers.alert());
        let stage = StageHost { slots, requests: &self.requests, alert };
        let (host, slots): (&dyn Host<A, Tree<A, W>>, _) = (&stage, &stage.slots);
        let mut scope = IdleScope::new(&self.tick, world, &host);
        let mut end = None;
        let last = budget::with_budget(
            #[inline(always)]
            |budget| {
                // For how many more words the agents have been fetched.
                let mut fetched = 1usize;
                while let Some(mut unpolled) = due.take_first_batch() {
                    let (mut busy, group) = (unpolled, wakers.group(unpolled.start()));
                    *polls += u64::from(unpolled.len());
                    let (mut near, mut far) = (Batch::default(), Batch::default());
                    if unpolled.len() < FEW {
                        fetched = fetched.checked_sub(1).unwrap_or_else(|| prefetch(slots, due));
                    } else if !unpolled.is_full() {
                        let mut ahead = due.batches();
                        (near, far) =
                            (ahead.next().unwrap_or_default(), ahead.next().unwrap_or_default());
                    }
                    let mut last = None;
                    while let Some(index) = unpolled.pop_first() {
                        prefetch_one(slots, &mut near, &mut far);
                        budget.renew();
                        let reason = mem::take(&mut reasons[index]);
                        let next = take_turn(
                            (slots, index),
                            &mut scope,
                            group,
                            #[inline(always)]
                            |agent, loan, id, subscriber| {
                                let next = agent.advance(
                                    loan,
                                    TurnStart::in_frame(id, subscriber, reason),
                                    &mut end,
                                );
                                // A token has stopped it, and so those that it owns.
                                if reason == Due::Woken && agent.is_leaving() {
                                    alert.raise();
                                }
                                next
                            },
                        );
                        match next {
                            Some(NextPoll::Frame) => {}
                            Some(NextPoll::FrameAndAt(time)) => timers.set(index, time),
                            Some(NextPoll::At(time)) => {
                                busy.remove(index);
                                timers.set(index, time);
                            }
                            None => {
                                busy.remove(index);
                                alert.raise();
                            }
                        }
                        if alert.is_raised() {
                            last = Some(index);
                            break;
                        }
                    }
                    *polls -= u64::from(unpolled.len());
                    due.insert_batch(unpolled);
                    next.insert_batch(busy.without(unpolled));
                    if last.is_some() {
                        return last;
                    }
                    while prefetch_one(slots, &mut near, &mut far) {}
                }
                None
            },
        );
        Some((last?, end))
    }

    /// Gives one agent a turn, whether or not it is due.
    pub(super) fn poll_one(&mut self, index: usize, world: &mut W, is_frame: bool) -> Option<End> {
        let wakers = &self.schedule.wakers;
        let (slots, alert) = (Lender::new(&mut self.slots), wakers.alert());
        let stage = StageHost { slots, requests: &self.requests, alert };
        let host: &dyn Host<A, Tree<A, W>> = &stage;
        let mut scope = IdleScope::new(&self.tick, world, &host);
        let mut end = None;
        let next = budget::with_budget(|_| {
            take_turn(
                (&stage.slots, index),
                &mut scope,
                wakers.group(index),
                |agent, loan, id, subscriber| {
                    agent.advance_fully(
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

/// With fewer due in a word than this, two words are not far enough ahead to fetch.
const FEW: u32 = 8;

/// Fetches a slot of the word after next, and a block of the next, whose slots are here by now. Says
/// whether there was either.
#[inline(always)]
fn prefetch_one<A>(slots: &Lender<'_, Slot<A>>, near: &mut Batch, far: &mut Batch) -> bool {
    let slot = far.pop_first().map(|index| slots.prefetch(index));
    near.pop_first().map(|index| prefetch_block(slots, index)).or(slot).is_some()
}

#[inline(always)]
fn prefetch_block<A>(slots: &Lender<'_, Slot<A>>, index: usize) {
    slots.lend(index, |slot| slot.occupant().map(|it| it.agent.block.prefetch()));
}

/// Fetches the next few due agents together, since one by one each would wait for memory twice: for
/// its slot, and for the block that the slot points to. Returns for how many more words that will do.
#[inline(never)]
fn prefetch<A>(slots: &Lender<'_, Slot<A>>, due: &BitSet) -> usize {
    const AGENTS: usize = 24;
    let mut batches = due.batches();
    let mut visit_a_few = |visit: &dyn Fn(usize)| {
        let (mut words, mut agents) = (0usize, 0);
        while agents < AGENTS
            && let Some(mut batch) = batches.next().filter(|batch| !batch.is_full())
        {
            while let Some(index) = batch.pop_first() {
                agents += 1;
                visit(index);
            }
            words += 1;
        }
        words
    };
    let words = visit_a_few(&|index| prefetch_block(slots, index));
    visit_a_few(&|index| slots.prefetch(index));
    words.saturating_sub(1)
}
