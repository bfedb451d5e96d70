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
use std::ptr::NonNull;

use super::Stage;
use super::cast::{Agent, Slot};
use super::cursor::{Cursor, Word};
use super::lender::Lender;
use super::post::Neighbours;
use super::schedule::Schedule;
use crate::Outcome;
use crate::base::unwind::catch;
use crate::base::wakers::{SlotWaker, WakerGroup, Wakers};
use crate::driver::exit::End;
use crate::driver::mind::Mind;
use crate::driver::turn::{Advanced, Occasion, close_plainly};
use crate::engine::budget;
use crate::engine::convoy::{Convoy, Road};
use crate::engine::host::Host;
use crate::engine::loan::{self, Loan};
use crate::engine::mind::Polled;
use crate::engine::scope::{Scope, Turn};
use crate::model::label::NodeId;

/// Why a sweep broke off at an agent.
pub(super) enum Interruption {
    /// It has instructions, and has not been polled.
    Instructed,
    /// It has ended, or has left calls for the stage.
    Aftermath,
    /// It has been polled, and someone has been woken meanwhile.
    Woken,
}

/// Why the loop ended at an agent.
enum Stoppage {
    Instructed,
    Ended(Outcome),
    Alerted,
}

struct Sweep<'a, 'b, A> {
    cursor: Cursor<'b>,
    slots: &'b Lender<'a, A>,
    wakers: &'b Wakers,
    /// How many more words have had their agents prefetched.
    fetched: usize,
}

impl<'b, A> Sweep<'_, 'b, A> {
    /// Lends the next due agent, and tells `on_new_word` the wakers of each word that it comes to.
    ///
    /// # Safety
    ///
    /// As for [`Lender::lend`].
    #[inline(always)]
    unsafe fn lend_next(
        &mut self,
        mut on_new_word: impl FnMut(WakerGroup<'b>),
    ) -> Option<(usize, NonNull<Agent<A>>)> {
        loop {
            let Some(slot) = self.cursor.word.unpolled.pop_first() else {
                cold_path();
                self.cursor.next_word()?;
                on_new_word(self.wakers.group(self.cursor.word.busy.start()));
                let fetch = || self.slots.prefetch(self.cursor.due);
                self.fetched = self.fetched.checked_sub(1).unwrap_or_else(fetch);
                continue;
            };
            // SAFETY: the caller promises the same.
            match unsafe { self.slots.lend(slot) } {
                Some(agent) => return Some((slot, agent)),
                None => {
                    cold_path();
                    self.cursor.word.busy.remove(slot);
                }
            }
        }
    }

    /// The hot loop: polls agents from `first` on, until one needs more or nobody is due.
    ///
    /// # Safety
    ///
    /// `first` has just been lent. The scope has been entered, its loan is for an `A`, and its road
    /// is that of the lender and `waker`.
    #[inline(always)]
    unsafe fn poll_from(
        &mut self,
        first: (usize, NonNull<Agent<A>>),
        scope: &Scope<'_>,
        waker: &UnsafeCell<SlotWaker<'b>>,
    ) -> Option<Stoppage> {
        let (mut slot, mut agent) = first;
        let (mut group, alert) = (self.wakers.group(slot), self.wakers.alert());
        // SAFETY: the agent is lent to us (3), and the references of one turn end with it (1, 2).
        // None to the agent or the waker is held while a convoy moves on, and the agents that it may
        // take are calm, so their slots are not empty.
        unsafe {
            loop {
                let (mind, data) = Agent::fields(agent);
                scope.pass_to(mind.cast(), data.cast());
                *waker.get() = group.waker(slot);
                'turn: {
                    let _budget = budget::lend();
                    let word = &mut self.cursor.word;
                    if let (true, Some(leaf)) = (word.calm.contains(slot), mind.as_ref().shortcut())
                    {
                        scope.convoy.open(word.calm, slot);
                        let has_coasted = leaf.coast(scope, SlotWaker::pointer(waker));
                        scope.convoy.close();
                        slot = self.slots.lent.get();
                        word.unpolled.skip_through(slot);
                        if has_coasted {
                            break 'turn;
                        }
                    } else {
                        scope.node.set(NodeId::ROOT);
                    }
                    match Mind::seat(mind_of(scope)).poll(Turn { scope, waker: &*waker.get() }) {
                        Polled::Coasts(until) => self.cursor.coast(slot, until),
                        Polled::Sleeps(until) => self.cursor.sleep(slot, until),
                        Polled::Ended(outcome) => return Some(Stoppage::Ended(outcome)),
                        Polled::Instructed => return Some(Stoppage::Instructed),
                    }
                }
                if alert.is_raised() {
                    return Some(Stoppage::Alerted);
                }
                (slot, agent) = self.lend_next(|new| group = new)?;
            }
        }
    }
}

/// A mind begins with its head.
#[inline(always)]
fn mind_of(scope: &Scope<'_>) -> NonNull<Mind> {
    scope.pointers().0.cast()
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// Polls due agents in one scope, until one needs more than that. Returns that one's slot, or
    /// `None` when nobody is due.
    #[inline(never)]
    pub(super) fn sweep(
        &mut self,
        world: &mut W,
        end: &mut Option<End>,
    ) -> Option<(usize, Interruption)> {
        let Self { slots, post, schedule, tick, .. } = self;
        let Schedule { due, next, calm, timers, wakers, polls, .. } = schedule;
        let first = due.first()?;
        if tick.observes_all || slots[first].agent().is_some_and(|it| it.mind.is_instructed()) {
            *polls += 1;
            due.remove(first);
            return Some((first, Interruption::Instructed));
        }
        let neighbours = Neighbours { slots: Lender::new(slots), post, alert: wakers.alert() };
        let (host, slots): (&dyn Host<A, W>, _) = (&neighbours, &neighbours.slots);
        let cursor = Cursor { due, next, calm, timers, polls, word: Word::default() };
        let mut sweep = Sweep { cursor, slots, wakers, fetched: 1 };

        // SAFETY: the lender is new.
        let interruption =
            unsafe { sweep.lend_next(|_| {}) }.and_then(|first @ (slot, mut agent)| {
                let waker = UnsafeCell::new(wakers.waker(slot));
                // SAFETY: it is lent to us, and the loop replaces these references before any use.
                let agent = unsafe { agent.as_mut() };
                let (id, Agent { mind, data, .. }) = (agent.id(slot), agent);
                let mut scope = Scope::new(Loan::new(data, world, &host), tick, id, mind);
                let road = Road {
                    stride: size_of::<Slot<A>>(),
                    generation: Agent::<A>::FROM_MIND_TO_GENERATION,
                    lent: &slots.lent,
                    waker: NonNull::new(waker.get())?,
                    alert: neighbours.alert,
                };
                // SAFETY: the loop sets the scope's pointers before each use (3).
                scope.convoy = unsafe { Convoy::on(road) };
                // SAFETY: all that it asks for has just been set up.
                let poll = || unsafe { sweep.poll_from(first, &scope, &waker) };
                let exit =
                    catch(|| loan::enter(&scope, || budget::with_budget(poll))).transpose()?;

                let (slot, word) = (slots.lent.get(), &mut sweep.cursor.word);
                if let Ok(Stoppage::Alerted) = exit {
                    let has_mail = post.has_mail.get();
                    return Some(if has_mail {
                        Interruption::Aftermath
                    } else {
                        Interruption::Woken
                    });
                }
                // A panic may have cut a convoy short.
                scope.convoy.close();
                word.unpolled.skip_through(slot);
                word.busy.remove(slot);
                let ended = match exit {
                    Ok(Stoppage::Ended(outcome)) => Ok(outcome),
                    Ok(_) => return Some(Interruption::Instructed),
                    Err(panic) => Err(panic),
                };
                // SAFETY: the agent is lent to us (3), and its poll is over.
                let run = unsafe { Mind::seat(mind_of(&scope)) }.into_run();
                *end = Some(close_plainly(run, &scope, ended));
                Some(Interruption::Aftermath)
            });
        sweep.cursor.finish();
        Some((slots.lent.get(), interruption?))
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
        match budget::one_turn(|| agent.mind.advance(&mut agent.data, world, &host, occasion)) {
            Advanced::Sleeps(until) => {
                self.schedule.wake_at(index, until);
                None
            }
            Advanced::Ended(end) => Some(end),
        }
    }
}
