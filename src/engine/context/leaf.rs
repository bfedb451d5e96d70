//! What a `Cx` knows about the async leaf that is being polled.

use std::cell::Cell;
use std::task::Waker;

use super::plan::Polled;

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
    pub(crate) const WAS_LISTENING: u32 = 1 << 4;
    /// It has a token, alarms or children, or has stated the cause of an error.
    pub(crate) const NEEDS_CARE: u32 = 1 << 5;
    /// Its future has been made.
    pub(crate) const BEGUN: u32 = 1 << 6;
    /// Its future has handed work to Bevy.
    #[cfg(feature = "bevy")]
    pub(crate) const HAS_REQUESTED: u32 = 1 << 7;
    /// The remaining bits count the waits that are pending.
    pub(crate) const ONE_WAIT: u32 = 1 << 8;

    /// Whatever takes a poll off the fast path.
    pub(crate) const UNUSUAL: u32 = ASKED | WAS_LISTENING | NEEDS_CARE;
}

/// After this many waits in one poll that were ready at once, the next yields a frame.
pub(crate) const READY_LIMIT: u8 = 128;

/// Marks the waker's address, which is even, while the leaf has something that a wait must mind.
const UNCALM: usize = 1;

/// Where a leaf's state is put for its `Cx` to find. Leaves never nest, so one set is enough.
#[derive(Default)]
#[repr(C)]
pub(crate) struct LeafCells {
    flags: Cell<u32>,
    /// These three last for one poll. As bits of a word they would be written narrow and read wide,
    /// which stalls the processor for longer than the rest of a poll takes.
    if_pending: Cell<Polled>,
    ready_waits: Cell<u8>,
    pub(crate) refills: Cell<u16>,
    /// The address of the leaf's waker, to tell it from one that a combinator put in between. It is
    /// zero between polls.
    waker: Cell<usize>,
    /// Which of the block's records are the leaf's.
    records: Cell<u32>,
}

impl LeafCells {
    #[inline(always)]
    pub(crate) fn enter(&self, flags: u32, records: u32, waker: &Waker) {
        self.records.set(records);
        self.flags.set(flags);
        self.if_pending.set(Polled::Waiting);
        self.ready_waits.set(0);
        self.refills.set(0);
        self.waker.set(address(waker));
    }

    /// Gives the flags back, and says whether the leaf is calm. If so, it has no alarm to set
    /// and no cause to retract.
    #[inline(always)]
    pub(crate) fn leave(&self) -> (u32, bool) {
        (self.flags.get(), self.waker.take() & UNCALM == 0)
    }

    /// What the leaf's waits have asked for.
    #[inline(always)]
    pub(crate) fn if_pending(&self) -> Polled {
        self.if_pending.get()
    }

    #[inline(always)]
    pub(crate) fn is_polling(&self) -> bool {
        self.waker.get() > UNCALM
    }

    /// Whether a leaf is being polled with this waker, has not been asked to stop, needs no care and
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

    /// The waits that `poll` polls do not hear a stop.
    #[inline]
    pub(crate) fn shielded<T>(&self, poll: impl FnOnce() -> T) -> T {
        let was_shielded = self.has(flag::SHIELDED);
        self.raise(flag::SHIELDED);
        let polled = poll();
        if !was_shielded {
            self.lower(flag::SHIELDED);
        }
        polled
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

    /// How many waits have been ready at once in this poll.
    pub(crate) fn ready_waits(&self) -> u8 {
        self.ready_waits.get()
    }

    #[inline(always)]
    pub(crate) fn must_yield(&self) -> bool {
        self.ready_waits.get() >= READY_LIMIT
    }

    #[inline(always)]
    pub(crate) fn want_frame(&self) {
        self.if_pending.set(Polled::Busy);
    }

    /// The leaf has something from now on that each of its polls must see to.
    pub(crate) fn require_care(&self) {
        self.raise(flag::NEEDS_CARE);
        self.unsettle();
    }

    #[inline]
    pub(crate) fn records_index(&self) -> usize {
        self.records.get() as usize
    }

    #[inline(always)]
    pub(crate) fn unsettle(&self) {
        self.waker.set(self.waker.get() | UNCALM);
    }
}

#[inline(always)]
fn address(waker: &Waker) -> usize {
    std::ptr::from_ref(waker).addr()
}
