//! Walking the due agents, a word of the schedule at a time.

use std::mem;

use crate::base::bitset::{Batch, BitSet, Marks};
use crate::base::time::Time;
use crate::base::timers::Timers;

/// It keeps the present word in registers, until [`finish`](Self::finish) puts that back.
pub(super) struct Cursor<'a> {
    pub(super) due: &'a mut BitSet,
    pub(super) next: &'a mut BitSet,
    pub(super) calm: &'a mut Marks,
    pub(super) timers: &'a mut Timers,
    pub(super) polls: &'a mut u64,
    pub(super) word: Word,
}

#[derive(Default)]
pub(super) struct Word {
    pub(super) unpolled: Batch,
    /// Those that are not known to want anything but the next frame.
    pub(super) busy: Batch,
    pub(super) calm: Batch,
}

impl Cursor<'_> {
    /// Moves on from a word whose agents have all been polled.
    #[inline(always)]
    pub(super) fn next_word(&mut self) -> Option<()> {
        self.next.insert_batch(mem::take(&mut self.word.busy));
        let due = self.due.take_first_batch()?;
        *self.polls += u64::from(due.len());
        self.word = Word { unpolled: due, busy: due, calm: self.calm.among(due) };
        Some(())
    }

    #[inline(always)]
    pub(super) fn sleep(&mut self, slot: usize, until: Time) {
        if until != Time::NEXT_FRAME {
            self.word.busy.remove(slot);
            self.timers.set(slot, until);
        }
    }

    #[inline(always)]
    pub(super) fn coast(&mut self, slot: usize, until: Time) {
        if !self.word.calm.contains(slot) {
            self.calm.insert(slot);
        }
        // An older timer may stand. At worst it costs a poll of the whole tree.
        if until != Time::NEVER {
            self.timers.set(slot, until);
        }
    }

    #[inline(always)]
    pub(super) fn finish(self) {
        let Word { unpolled, busy, .. } = self.word;
        *self.polls -= u64::from(unpolled.len());
        self.due.insert_batch(unpolled);
        self.next.insert_batch(busy.without(unpolled));
    }
}
