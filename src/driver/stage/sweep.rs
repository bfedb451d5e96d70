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
use std::mem;

use super::Stage;
use super::cast::Agent;
use super::lender::Lender;
use super::post::Neighbours;
use super::schedule::Schedule;
use crate::AgentId;
use crate::base::bitset::{Batch, BitSet, Marks};
use crate::base::recycled;
use crate::base::time::Time;
use crate::driver::exit::End;
use crate::driver::mind::Polled;
use crate::driver::turn::{Advanced, Occasion, advance_plainly};
use crate::protocol::host::Host;
use crate::protocol::loan::{Loan, enter_changing};
use crate::protocol::scope::{Scope, Turn};

/// Why a sweep broke off at an agent.
pub(super) enum Interruption {
    /// It has instructions, and has not been polled.
    Instructed,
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
    calm: &'b mut Marks,
    polls: &'b mut u64,
    index: usize,
    /// Of the present word: those still to poll, those that are not known to want anything but the
    /// next frame, and those that may coast.
    unpolled: Batch,
    busy: Batch,
    coasting: Batch,
    /// How many more words have had their agents prefetched.
    fetched: usize,
}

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
    ) -> Option<(AgentId, &'a mut Agent<A>)> {
        loop {
            let Some(index) = self.unpolled.pop_first() else {
                cold_path();
                self.next.insert_batch(mem::take(&mut self.busy));
                self.unpolled = self.due.take_first_batch()?;
                *self.polls += u64::from(self.unpolled.len());
                (self.busy, self.coasting) = (self.unpolled, self.calm.beside(self.unpolled));
                on_new_word(self.busy.start());
                self.fetched =
                    self.fetched.checked_sub(1).unwrap_or_else(|| prefetch(self.slots, self.due));
                continue;
            };
            self.index = index;
            // SAFETY: the caller promises the same.
            match unsafe { self.slots.lend(index) } {
                None => {
                    cold_path();
                    self.busy.remove(index);
                }
                lent => return lent,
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
            if let Some(address) =
                slots.other(index).and_then(|slot| slot.agent()?.mind.hot_address())
            {
                recycled::prefetch(address);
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
        let Schedule { due, next, calm, timers, wakers, polls, .. } = schedule;
        if tick.observes_all {
            return Some((due.pop_first().inspect(|_| *polls += 1)?, Interruption::Instructed));
        }
        let neighbours = Neighbours { slots: Lender::new(slots), post, alert: wakers.alert() };
        let host: &dyn Host<A, W> = &neighbours;
        let (unpolled, busy, coasting, index, fetched) = Default::default();
        let slots = &neighbours.slots;
        let mut cursor =
            Cursor { slots, due, next, calm, polls, index, unpolled, busy, coasting, fetched };

        // SAFETY: the lender is new.
        let halted = unsafe { cursor.lend_next(|_| {}) }.and_then(|(id, agent)| {
            let (mut seat, loan) = (agent.mind.seat(), Loan::new(&mut agent.data, world, &host));
            let scope = UnsafeCell::new(Scope::new(loan, tick, seat.tree(), id, seat.extras));
            let (mut group, alert) = (wakers.group(cursor.index), neighbours.alert);
            let poll_all = || loop {
                let index = cursor.index;
                let waker = group.waker(index);
                // SAFETY: it is changed only below, when this turn is over.
                let turn = Turn { scope: unsafe { &*scope.get() }, waker: &waker };
                match advance_plainly(&mut seat, turn, cursor.coasting.contains(index), end) {
                    Polled::Coasted | Polled::Sleeps(Time::NEXT_FRAME) => {}
                    Polled::Coasts(until) => {
                        cursor.calm.insert(index);
                        // An older timer may stand. At worst it costs a poll of the whole tree.
                        if until != Time::NEVER {
                            timers.set(index, until);
                        }
                    }
                    Polled::Sleeps(until) => {
                        cursor.busy.remove(index);
                        timers.set(index, until);
                    }
                    Polled::Ended(_) => {
                        cursor.busy.remove(index);
                        return Some(Interruption::Aftermath);
                    }
                    Polled::Instructed => {
                        cursor.busy.remove(index);
                        return Some(Interruption::Instructed);
                    }
                }
                if alert.is_raised() {
                    let has_mail = post.has_mail.get();
                    return Some(if has_mail {
                        Interruption::Aftermath
                    } else {
                        Interruption::Woken
                    });
                }
                // SAFETY: the agent and the turn before are not used again (1, 2), and every agent
                // of the stage is an `A`, as was the first.
                unsafe {
                    let (id, agent) = cursor.lend_next(|first| group = wakers.group(first))?;
                    let scope = &mut *scope.get();
                    seat = agent.mind.seat();
                    scope.loan.replace_agent(&mut agent.data);
                    scope.pass_to(id, seat.tree(), seat.extras);
                }
            };
            // SAFETY: the scope is changed only between turns, where no user code runs.
            unsafe { enter_changing(&scope, poll_all) }
        });
        *cursor.polls -= u64::from(cursor.unpolled.len());
        cursor.due.insert_batch(cursor.unpolled);
        cursor.next.insert_batch(cursor.busy.without(cursor.unpolled));
        Some((cursor.index, halted?))
    }

    /// Advances one agent, whatever it has been told.
    pub(super) fn poll_one(&mut self, index: usize, world: &mut W, is_frame: bool) -> Option<End> {
        let host = Neighbours {
            slots: Lender::new(&mut self.slots),
            post: &self.post,
            alert: self.schedule.wakers.alert(),
        };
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
