//! What a `Cx` knows about the async leaf that is being polled.

use std::cell::Cell;
use std::task::Waker;

use super::coast::Stride;
use super::notes::Notes;
use crate::base::recycled::Recycled;

/// What a leaf keeps from poll to poll, as bits of one word so that it is lent in one move.
pub(crate) mod flag {
    /// It has been asked to stop.
    pub(crate) const ASKED: u32 = 1;
    /// A wait has told it so.
    pub(crate) const REPORTED: u32 = 1 << 1;
    /// The future inside a shield is being polled.
    pub(crate) const SHIELDED: u32 = 1 << 2;
    /// It was restored from a snapshot.
    pub(crate) const RESUMED: u32 = 1 << 3;
    /// It was listening when it was saved, and has not been polled since.
    pub(in crate::engine) const WAS_LISTENING: u32 = 1 << 4;
    /// It has notes, or has stated the cause of an error.
    pub(in crate::engine) const HAS_NOTES: u32 = 1 << 5;
    /// The remaining bits count the waits that are pending.
    pub(in crate::engine) const ONE_WAIT: u32 = 1 << 6;

    /// Whatever takes a poll off the fast path.
    pub(in crate::engine) const UNUSUAL: u32 = ASKED | WAS_LISTENING | HAS_NOTES;
}

/// After this many waits in one poll that were ready at once, the next yields a frame.
pub(crate) const READY_LIMIT: u8 = 128;

/// Marks the waker's address, which is even, while the leaf has something that a wait must mind.
const UNCALM: usize = 1;

/// Where a leaf's state is put for its `Cx` to find. Leaves never nest, so one set is enough.
#[derive(Default)]
pub(crate) struct LeafCells {
    flags: Cell<u32>,
    /// These two last for one poll. As bits of a word they would be written narrow and read wide,
    /// which stalls the processor for longer than the rest of a poll takes.
    if_pending: Cell<Stride>,
    ready_waits: Cell<u8>,
    /// The address of the leaf's waker, to tell it from one that a combinator put in between. It is
    /// zero between polls.
    waker: Cell<usize>,
    notes: Cell<Option<Recycled<Notes>>>,
}

impl LeafCells {
    #[inline(always)]
    pub(super) fn enter(&self, flags: u32, waker: &Waker) {
        self.flags.set(flags);
        self.if_pending.set(Stride::Waits);
        self.ready_waits.set(0);
        self.waker.set(address(waker));
    }

    /// Gives the flags back, and says whether the leaf is calm. If so, there are no notes to take
    /// back and no cause to retract.
    #[inline(always)]
    pub(super) fn leave(&self) -> (u32, bool) {
        (self.flags.get(), self.waker.take() & UNCALM == 0)
    }

    /// What the leaf's waits have asked for.
    #[inline(always)]
    pub(super) fn if_pending(&self) -> Stride {
        self.if_pending.get()
    }

    /// Ends the poll of a leaf that panicked.
    pub(crate) fn abandon(&self) {
        self.leave();
    }

    #[inline(always)]
    pub(crate) fn is_polling(&self) -> bool {
        self.waker.get() > UNCALM
    }

    /// Whether a leaf is being polled with this waker, has not been asked to stop, has no notes and
    /// need not yield.
    #[inline(always)]
    pub(crate) fn is_calm(&self, waker: &Waker) -> bool {
        self.waker.get() == address(waker)
    }

    #[inline]
    pub(crate) fn is_own_waker(&self, waker: &Waker) -> bool {
        self.waker.get() & !UNCALM == address(waker)
    }

    #[inline(always)]
    pub(crate) fn has(&self, flag: u32) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline]
    pub(crate) fn raise(&self, flag: u32) {
        self.flags.set(self.flags.get() | flag);
    }

    #[inline]
    pub(crate) fn lower(&self, flag: u32) {
        self.flags.set(self.flags.get() & !flag);
    }

    /// Counts a wait in or out. One that strays from another leaf can spoil only the count.
    #[inline(always)]
    pub(crate) fn count_wait(&self, change: i32) {
        self.flags.set(self.flags.get().wrapping_add_signed(change * flag::ONE_WAIT as i32));
    }

    #[inline(always)]
    pub(crate) fn count_ready(&self) {
        if !self.must_yield() {
            self.ready_waits.update(|count| count + 1);
        }
        if self.must_yield() {
            self.unsettle();
        }
    }

    #[inline(always)]
    pub(crate) fn must_yield(&self) -> bool {
        self.ready_waits.get() >= READY_LIMIT
    }

    #[inline(always)]
    pub(crate) fn want_frame(&self) {
        self.if_pending.set(Stride::Again);
    }

    /// The leaf has stated the cause of an error, which lapses unless it ends with one.
    pub(crate) fn note_cause(&self) {
        self.raise(flag::HAS_NOTES);
        self.unsettle();
    }

    /// Works on the leaf's notes, making them if need be. `work` must not reach them again.
    pub(crate) fn notes<T>(&self, work: impl FnOnce(&mut Notes) -> T) -> T {
        let mut notes = self.take_notes().unwrap_or_default();
        let result = work(&mut notes);
        self.put_notes(Some(notes));
        result
    }

    pub(super) fn put_notes(&self, notes: Option<Recycled<Notes>>) {
        self.notes.set(notes);
        self.unsettle();
    }

    pub(super) fn take_notes(&self) -> Option<Recycled<Notes>> {
        self.notes.take()
    }

    #[inline(always)]
    fn unsettle(&self) {
        self.waker.set(self.waker.get() | UNCALM);
    }
}

#[inline(always)]
fn address(waker: &Waker) -> usize {
    std::ptr::from_ref(waker).addr()
}
