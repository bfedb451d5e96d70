//! Which agents are to be polled, and when.

use std::mem;

use crate::base::bitset::BitSet;
use crate::base::time::Time;
use crate::base::timers::Timers;
use crate::base::wakers::Wakers;
use crate::driver::agent::Due;
use crate::engine::context::plan::NextPoll;

/// All by slot. A tick's cost follows the slots that are due, not those that exist.
#[derive(Default)]
pub(in crate::driver) struct Schedule {
    /// To be polled in this tick.
    pub(super) due: BitSet,
    /// To be polled in the next.
    pub(super) next: BitSet,
    /// Have instructions to carry out before anyone else is polled.
    pub(in crate::driver) called: BitSet,
    /// Have had this tick's poll out of turn.
    spent: BitSet,
    /// Why each is next to be polled.
    pub(super) reasons: Vec<Due>,
    pub(super) timers: Timers,
    pub(super) wakers: Wakers,
    /// The turns that have been taken in this tick.
    pub(super) polls: u64,
}

impl Schedule {
    pub(super) fn grow(&mut self, len: usize) {
        let sets = [&mut self.due, &mut self.next, &mut self.called, &mut self.spent];
        sets.into_iter().for_each(|set| set.grow(len));
        self.reasons.resize(len.next_multiple_of(64), Due::Frame);
        self.timers.grow(len);
        self.wakers.grow(len);
    }

    pub(super) fn shrink(&mut self, len: usize) {
        let sets = [&mut self.due, &mut self.next, &mut self.called, &mut self.spent];
        sets.into_iter().for_each(|set| set.shrink(len));
        self.reasons = self.reasons[..len].to_vec();
        self.timers.shrink(len);
        self.wakers.shrink(len);
    }

    pub(super) fn begin_tick(&mut self, now: Time) {
        self.polls = 0;
        while self.spent.pop_first().is_some() {}
        mem::swap(&mut self.due, &mut self.next);
        // A tick that a panic cut short leaves some behind.
        while let Some(slot) = self.next.pop_first() {
            self.due.insert(slot);
        }
        let mut wake = |slot: usize, reason: Due| {
            self.due.insert(slot);
            self.reasons[slot] = reason.max(self.reasons[slot]);
        };
        self.timers.expire(now, |slot| wake(slot, Due::Timer));
        self.wakers.drain(|slot| wake(slot, Due::Woken));
    }

    /// Takes in the wakes so far in this tick, in which slots before `from` have had their turn.
    ///
    /// An agent that is woken before its turn still gets it. So sleeping changes nothing: it sees
    /// each thing on the same frame as it would if it were polled on every one.
    pub(super) fn take_wakes(&mut self, from: usize) {
        self.wakers.drain(|slot| {
            // One that is in `next` already is newborn.
            let has_turn = slot >= from && !self.next.contains(slot) && !self.spent.contains(slot);
            if has_turn { &mut self.due } else { &mut self.next }.insert(slot);
            self.reasons[slot] = Due::Woken;
        });
    }

    pub(super) fn plan(&mut self, slot: usize, next: NextPoll) {
        if next.is_busy() {
            self.next.insert(slot);
        }
        // An older timer may stand. At worst it wakes an agent that is awake.
        next.timer().into_iter().for_each(|time| self.timers.set(slot, time));
    }

    pub(super) fn wake(&mut self, slot: usize) {
        self.reasons[slot] = Due::Woken;
        self.next.insert(slot);
    }

    /// The slot is being polled out of turn, which stands for the poll that it was due.
    pub(super) fn spend_turn(&mut self, slot: usize) {
        self.polls += 1;
        self.due.remove(slot);
        self.spent.insert(slot);
    }

    pub(super) fn clear(&mut self, slot: usize) {
        self.due.remove(slot);
        self.next.remove(slot);
        self.called.remove(slot);
        self.timers.set(slot, Time::NEVER);
    }
}
