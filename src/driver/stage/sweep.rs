//! Polling agents: in batches where they have no instructions, and one by one where they do.
//!
//! # Invariants
//!
//! 1. A leaf can hold what the lender gave it only during its own poll, since the scope is lent
//!    under a lifetime that it cannot name.
//! 2. So once a poll has returned, the only references to the agent are in this file's variables
//!    and its scope, and all are replaced when the next agent is lent.
//! 3. The scope's pointers come from the lender, and name the agent that it has lent.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::hint::cold_path;
use std::mem;
use std::ptr::NonNull;

use super::Stage;
use super::cast::{Agent, Slot};
use super::lender::Lender;
use super::post::Neighbours;
use super::schedule::Schedule;
use crate::base::bitset::{Batch, BitSet, Marks};
use crate::base::time::Time;
use crate::base::unwind::catch;
use crate::base::wakers::SlotWaker;
use crate::driver::exit::End;
use crate::driver::mind::Mind;
use crate::driver::turn::{Advanced, Occasion, close_plainly};
use crate::protocol::convoy::{Convoy, Road};
use crate::protocol::host::Host;
use crate::protocol::label::NodeId;
use crate::protocol::loan::{self, Loan};
use crate::protocol::mind::Polled;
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

impl<A> Cursor<'_, '_, A> {
    /// Tells `on_new_word` the first slot of each word that it comes to.
    ///
    /// # Safety
    ///
    /// As for [`Lender::lend`].
    #[inline(always)]
    unsafe fn lend_next(
        &mut self,
        mut on_new_word: impl FnMut(usize),
    ) -> Option<NonNull<Agent<A>>> {
        loop {
            let Some(index) = self.unpolled.pop_first() else {
                cold_path();
                self.next.insert_batch(mem::take(&mut self.busy));
                self.unpolled = self.due.take_first_batch()?;
                *self.polls += u64::from(self.unpolled.len());
                (self.busy, self.coasting) = (self.unpolled, self.calm.among(self.unpolled));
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

/// Polls the scope's agent, and its convoy if it is among `coasting`. Gives what came of the last
/// agent's poll, unless that only coasted.
///
/// # Safety
///
/// The scope is a sweep's (3), with a road that leads to `waker`. `coasting` are due and calm.
#[inline(always)]
unsafe fn poll_plainly(
    scope: &Scope<'_>,
    waker: &UnsafeCell<SlotWaker<'_>>,
    coasting: Option<(Batch, usize)>,
) -> Option<Polled> {
    // SAFETY: the agent is lent to us (3), and no reference to it or its waker is held while a
    // convoy moves on. Its followers are calm, and so are not empty.
    unsafe {
        if let Some((riders, slot)) = coasting
            && let Some(shortcut) = mind_of(scope).as_ref().shortcut()
        {
            scope.convoy.open(riders, slot);
            if shortcut.coast(scope, SlotWaker::pointer(waker)) {
                return None;
            }
        } else {
            scope.node.set(NodeId::ROOT);
        }
        scope.convoy.close();
        Some(Mind::seat(mind_of(scope)).poll(Turn { scope, waker: &*waker.get() }))
    }
}

/// A mind begins with its head.
#[inline(always)]
fn mind_of(scope: &Scope<'_>) -> NonNull<Mind> {
    scope.pointers().0.cast()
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
            if let Some(agent) = slots.other(index).and_then(Slot::agent) {
                agent.mind.prefetch();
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
        let halted = unsafe { cursor.lend_next(|_| {}) }.and_then(|mut agent| {
            let mut group = wakers.group(cursor.index);
            let (waker, alert) = (UnsafeCell::new(group.waker(cursor.index)), neighbours.alert);
            // SAFETY: it is lent to us, and the loop replaces these references before any use.
            let first = unsafe { agent.as_mut() };
            let (id, Agent { mind, data, .. }) = (first.id(cursor.index), first);
            let mut scope = Scope::new(Loan::new(data, world, &host), tick, id, mind);
            let road = Road {
                stride: size_of::<Slot<A>>(),
                generation: Agent::<A>::FROM_MIND_TO_GENERATION,
                lent: &slots.lent,
                waker: NonNull::new(waker.get())?,
                alert,
            };
            // SAFETY: the loop sets the scope's pointers before each use (3).
            scope.convoy = unsafe { Convoy::on(road) };
            loan::enter(&scope, || {
                loop {
                    // SAFETY: the agent and the turn before are not used again (1, 2), and every agent
                    // of the stage is an `A`, as was the first.
                    let polled = unsafe {
                        let agent = agent.as_ptr();
                        let (mind, data) = (&raw mut (*agent).mind, &raw mut (*agent).data);
                        let [head, data] =
                            [mind.cast::<()>(), data.cast()].map(|it| NonNull::new_unchecked(it));
                        scope.pass_to(head.cast(), data);
                        *waker.get() = group.waker(cursor.index);
                        let (riders, slot) = (cursor.coasting, cursor.index);
                        let coasting = riders.contains(slot).then_some((riders, slot));
                        catch(
                            #[inline(always)]
                            || poll_plainly(&scope, &waker, coasting),
                        )
                    };
                    let index = slots.lent.get();
                    if index != cursor.index {
                        cold_path();
                        cursor.index = index;
                        cursor.unpolled.skip_through(index);
                    }
                    let ended = match polled {
                        Ok(None | Some(Polled::Sleeps(Time::NEXT_FRAME))) => None,
                        Ok(Some(Polled::Coasts(until))) => {
                            if !cursor.coasting.contains(index) {
                                cursor.calm.insert(index);
                            }
                            // An older timer may stand. At worst it costs a poll of the whole tree.
                            if until != Time::NEVER {
                                timers.set(index, until);
                            }
                            None
                        }
                        Ok(Some(Polled::Sleeps(until))) => {
                            cursor.busy.remove(index);
                            timers.set(index, until);
                            None
                        }
                        Ok(Some(Polled::Instructed)) => {
                            cursor.busy.remove(index);
                            return Some(Interruption::Instructed);
                        }
                        Ok(Some(Polled::Ended(outcome))) => Some(Ok(outcome)),
                        Err(panic) => Some(Err(panic)),
                    };
                    if let Some(ended) = ended {
                        cursor.busy.remove(index);
                        scope.convoy.close();
                        // SAFETY: the agent is lent to us (3), and its poll is over.
                        let run = unsafe { Mind::seat(mind_of(&scope)) }.into_run();
                        *end = Some(close_plainly(run, &scope, ended));
                        return Some(Interruption::Aftermath);
                    }
                    if alert.is_raised() {
                        let has_mail = post.has_mail.get();
                        return Some(if has_mail {
                            Interruption::Aftermath
                        } else {
                            Interruption::Woken
                        });
                    }
                    // SAFETY: the agent before is not used again (1, 2).
                    agent = unsafe { cursor.lend_next(|first| group = wakers.group(first)) }?;
                }
            })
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
        // SAFETY: the lender is new, and lends nothing else.
        let agent = unsafe { host.slots.lend(index)?.as_mut() };
        let id = agent.id(index);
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
