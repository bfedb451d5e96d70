//! Polling agents: in batches where they have no instructions, and one by one where they do.
//!
//! # Invariants
//!
//! 1. A leaf can hold what the lender gave it only during its own poll, since the scope is lent
//!    under a lifetime that it cannot name.
//! 2. So once a poll has returned, the only references to the agent are in this file's variables
//!    and its scope, and all are replaced when the next agent is lent.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::hint::cold_path;

use super::Stage;
use super::cast::Agent;
use super::lender::Lender;
use super::post::Neighbours;
use super::schedule::Schedule;
use crate::AgentId;
use crate::base::bitset::{Batch, BitSet};
use crate::base::time::Time;
use crate::driver::exit::End;
use crate::driver::turn::{Advanced, Occasion, advance_plainly};
use crate::protocol::host::Host;
use crate::protocol::loan::{Loan, enter_changing};
use crate::protocol::scope::{Scope, Turn};

/// Why a sweep broke off at an agent.
pub(super) enum Interruption {
    /// It has instructions, and has not been polled.
    NotPlain,
    /// It has ended, or has left calls for the stage.
    Aftermath,
    /// It has been polled, and someone has been woken meanwhile.
    Woken,
}

/// Walks the due agents, a word of the schedule at a time.
struct Cursor<'a, 'b, A> {
    slots: &'b Lender<'a, A>,
    due: &'b mut BitSet,
    next: &'b mut BitSet,
    polls: &'b mut u64,
    index: usize,
    /// Of the present word, those still to poll and those that want the next frame.
    unpolled: Batch,
    busy: Batch,
    /// How many more words have had their agents prefetched.
    fetched: usize,
}

type Halted = Option<Interruption>;

impl<'a, A> Cursor<'a, '_, A> {
    /// Tells `on_new_word` the first slot of each word that it comes to.
    ///
    /// # Safety
    ///
    /// As for [`Lender::lend`].
    #[inline(always)]
    unsafe fn lend_next(
        &mut self,
        mut on_new_word: impl FnMut(usize),
    ) -> Result<(AgentId, &'a mut Agent<A>), Halted> {
        loop {
            let Some(index) = self.unpolled.pop_first() else {
                cold_path();
                self.next.insert_batch(self.busy);
                self.unpolled = self.due.take_first_batch().ok_or(None)?;
                *self.polls += u64::from(self.unpolled.len());
                self.busy = self.unpolled.emptied();
                on_new_word(self.busy.start());
                self.fetched =
                    self.fetched.checked_sub(1).unwrap_or_else(|| prefetch(self.slots, self.due));
                continue;
            };
            self.index = index;
            // SAFETY: the caller promises the same.
            match unsafe { self.slots.lend(index) } {
                Some((id, agent)) if agent.mind.is_plain() => return Ok((id, agent)),
                Some(_) => {
                    cold_path();
                    return Err(Some(Interruption::NotPlain));
                }
                None => cold_path(),
            }
        }
    }
}

/// Fetches the next few due agents together, since one by one each would wait for memory twice.
/// The processor does that by itself where they lie side by side. Returns how many words it did.
#[inline(never)]
fn prefetch<A>(slots: &Lender<'_, A>, due: &BitSet) -> usize {
    const AGENTS: u32 = 32;
    let (mut words, mut agents) = (0, 0);
    for mut batch in due.batches() {
        agents += batch.len();
        if agents > AGENTS {
            break;
        }
        while let Some(index) = batch.pop_first() {
            if let Some(run) =
                slots.other(index).and_then(|slot| slot.agent.as_ref()?.mind.run.as_ref())
            {
                run.prefetch();
            }
        }
        words += 1;
    }
    words.max(1) - 1
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// The hot loop: polls due agents in one scope, until one needs more than that. Returns that
    /// one's slot, or `None` when nobody is due.
    #[inline(never)]
    pub(super) fn sweep(
        &mut self,
        world: &mut W,
        end: &mut Option<End>,
    ) -> Option<(usize, Interruption)> {
        let Self { slots, post, schedule, tick, .. } = self;
        let Schedule { due, next, timers, wakers, polls, .. } = schedule;
        if tick.observes_all {
            return Some((due.pop_first().inspect(|_| *polls += 1)?, Interruption::NotPlain));
        }
        let neighbours = Neighbours { slots: Lender::new(slots), post };
        let host: &dyn Host<A, W> = &neighbours;
        let (unpolled, busy) = Default::default();
        let slots = &neighbours.slots;
        let mut cursor = Cursor { slots, due, next, polls, index: 0, unpolled, busy, fetched: 0 };

        // SAFETY: the lender is new.
        let halted = unsafe { cursor.lend_next(|_| {}) }.and_then(|(id, Agent { mind, data })| {
            let loan = Loan::new(data, world, &host);
            let scope = UnsafeCell::new(Scope::new(loan, tick, &mind.tree, id, &mind.extras));
            let (mut run, mut group) = (&mut mind.run, wakers.group(cursor.index));
            let poll_all = || loop {
                let waker = group.waker(cursor.index);
                // SAFETY: it is changed only below, when this turn is over.
                let turn = Turn { scope: unsafe { &*scope.get() }, waker: &waker };
                match advance_plainly(run, turn, end) {
                    Some(Time::NEXT_FRAME) => cursor.busy.insert(cursor.index),
                    Some(until) => timers.set(cursor.index, until),
                    None => return Ok(Interruption::Aftermath),
                }
                if post.has_mail.get() {
                    return Ok(Interruption::Aftermath);
                }
                if wakers.any_woken() {
                    return Ok(Interruption::Woken);
                }
                // SAFETY: the agent and the turn before are not used again (1, 2), and every agent
                // of the stage is an `A`, as was the first.
                unsafe {
                    let (id, Agent { mind, data }) =
                        cursor.lend_next(|first| group = wakers.group(first))?;
                    let scope = &mut *scope.get();
                    scope.loan.replace_agent(data);
                    scope.pass_to(id, &mind.tree, &mind.extras);
                    run = &mut mind.run;
                }
            };
            // SAFETY: the scope is changed only between turns, where no user code runs.
            unsafe { enter_changing(&scope, poll_all) }
        });
        *cursor.polls -= u64::from(cursor.unpolled.len());
        cursor.due.insert_batch(cursor.unpolled);
        cursor.next.insert_batch(cursor.busy);
        Some((cursor.index, halted.map_or_else(|halted| halted, Some)?))
    }

    /// Advances one agent, whatever it has been told.
    pub(super) fn poll_one(&mut self, index: usize, world: &mut W, is_frame: bool) -> Option<End> {
        let host = Neighbours { slots: Lender::new(&mut self.slots), post: &self.post };
        // SAFETY: the lender is new.
        let (id, agent) = unsafe { host.slots.lend(index) }?;
        let waker = self.schedule.wakers.waker(index);
        agent.mind.listen(&waker, self.tick.now);
        let occasion = Occasion { id, tick: &self.tick, waker: &waker, is_frame };
        match agent.mind.advance(&mut agent.data, world, &host, occasion) {
            Advanced::Sleeps(until) => {
                self.schedule.wake_at(index, until);
                None
            }
            Advanced::Ended(end) => Some(end),
        }
    }
}
