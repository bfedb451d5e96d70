//! A user's future as the state of a node, and what its `Cx` knows while it is polled.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use pin_project::{pin_project, pinned_drop};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::label::NodeId;
use super::notes::{Notes, SavedNotes};
use super::scope::Turn;
use crate::base::recycled::Recycled;
use crate::{Halt, Outcome};

/// What a leaf knows about itself, as bits of one word so that it is lent in one move.
pub(crate) mod flag {
    /// Its future is being polled.
    pub(crate) const POLLING: u64 = 1;
    /// It has been asked to stop.
    pub(crate) const ASKED: u64 = 1 << 1;
    /// A wait has told it so.
    pub(crate) const REPORTED: u64 = 1 << 2;
    /// The future inside a shield is being polled.
    pub(crate) const SHIELDED: u64 = 1 << 3;
    /// It was restored from a snapshot.
    pub(crate) const RESUMED: u64 = 1 << 4;
    /// It was listening when it was saved, and has not been polled since.
    pub(super) const WAS_LISTENING: u64 = 1 << 5;
    /// It has stated the cause of an error.
    pub(crate) const HAS_CAUSE: u64 = 1 << 6;
    /// Its notes are in the scope.
    pub(super) const HAS_NOTES: u64 = 1 << 7;

    /// The next eight bits count the waits that were ready at once in this poll.
    pub(super) const ONE_READY: u64 = 1 << 8;
    /// That count has reached [`READY_LIMIT`](super::READY_LIMIT).
    pub(crate) const MUST_YIELD: u64 = ONE_READY * super::READY_LIMIT;
    /// The remaining bits count the waits that are pending.
    pub(super) const ONE_WAIT: u64 = 1 << 16;

    /// What lasts only for one poll.
    pub(super) const OF_POLL: u64 = POLLING | WAS_LISTENING | HAS_NOTES | (ONE_WAIT - ONE_READY);
}

/// After this many waits in one poll that were ready at once, the next yields a frame.
pub(crate) const READY_LIMIT: u64 = 128;

/// Where a leaf's state is put for its `Cx` to find. Leaves never nest, so one set is enough.
#[derive(Default)]
pub(crate) struct LeafCells {
    state: Cell<u64>,
    /// The address of the leaf's waker, to tell it from one that a combinator put in between.
    waker: Cell<usize>,
    /// The same while the leaf has nothing that a wait must mind, and otherwise zero.
    calm_waker: Cell<usize>,
    notes: Cell<Option<Recycled<Notes>>>,
}

impl LeafCells {
    #[inline(always)]
    pub(crate) fn has(&self, flag: u64) -> bool {
        self.state.get() & flag != 0
    }

    /// Whether a leaf is being polled with this waker, has not been asked to stop, has no notes and
    /// need not yield.
    #[inline(always)]
    pub(crate) fn is_calm(&self, waker: &Waker) -> bool {
        self.calm_waker.get() == std::ptr::from_ref(waker).addr()
    }

    #[inline]
    pub(crate) fn raise(&self, flag: u64) {
        self.state.set(self.state.get() | flag);
    }

    #[inline]
    pub(crate) fn lower(&self, flag: u64) {
        self.state.set(self.state.get() & !flag);
    }

    #[inline(always)]
    pub(crate) fn take_state(&self) -> u64 {
        self.calm_waker.set(0);
        self.state.take()
    }

    #[inline(always)]
    pub(crate) fn count_ready(&self) {
        if !self.has(flag::MUST_YIELD) {
            self.state.set(self.state.get() + flag::ONE_READY);
        }
        if self.has(flag::MUST_YIELD) {
            self.calm_waker.set(0);
        }
    }

    /// Counts a wait in or out. One that strays from another leaf can spoil only the count.
    #[inline(always)]
    pub(crate) fn count_wait(&self, change: i64) {
        self.state.set(self.state.get().wrapping_add_signed(change * flag::ONE_WAIT as i64));
    }

    #[inline]
    pub(crate) fn is_own_waker(&self, waker: &Waker) -> bool {
        self.waker.get() == std::ptr::from_ref(waker).addr()
    }

    /// Works on the leaf's notes, making them if need be. `work` must not reach them again.
    pub(crate) fn notes<T>(&self, work: impl FnOnce(&mut Notes) -> T) -> T {
        let mut notes = self.notes.take().unwrap_or_default();
        let result = work(&mut notes);
        self.notes.set(Some(notes));
        self.raise(flag::HAS_NOTES);
        self.calm_waker.set(0);
        result
    }
}

#[pin_project(PinnedDrop)]
pub(crate) struct Task<F> {
    /// Made by the first poll, since making it runs user code.
    #[pin]
    future: Option<F>,
    notes: Option<Recycled<Notes>>,
    /// See [`flag`].
    flags: u64,
}

#[pinned_drop]
impl<F> PinnedDrop for Task<F> {
    #[inline]
    fn drop(self: Pin<&mut Self>) {
        /// One leaf's destructor has panicked. If a sibling's did too, the process would abort.
        #[cold]
        fn drop_quietly<F>(mut future: Pin<&mut Option<F>>) {
            let _ = catch_unwind(AssertUnwindSafe(|| future.set(None)));
        }

        if std::thread::panicking() {
            drop_quietly(self.project().future);
        }
    }
}

impl<F> Default for Task<F> {
    #[inline]
    fn default() -> Self {
        Self { future: None, notes: None, flags: 0 }
    }
}

impl<F> Task<F> {
    fn is_listening(&self) -> bool {
        self.flags >= flag::ONE_WAIT
            || self.flags & (flag::ASKED | flag::WAS_LISTENING) != 0
            || self.notes.as_ref().is_some_and(|notes| notes.has_token())
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.future.is_some()
    }

    pub(crate) fn notes(self: Pin<&mut Self>) -> &mut Notes {
        self.project().notes.get_or_insert_default()
    }

    pub(crate) fn existing_notes(&self) -> Option<&Notes> {
        self.notes.as_deref()
    }

    /// Delivers a stop request, once, and says whether the leaf is there to hear it.
    pub(crate) fn hear_stop(self: Pin<&mut Self>) -> bool {
        let is_listening = self.is_listening();
        let this = self.project();
        if is_listening && *this.flags & flag::ASKED == 0 {
            *this.flags |= flag::ASKED;
            if let Some(notes) = this.notes {
                notes.deliver_stop();
            }
        }
        is_listening
    }
}

impl<F: Future<Output = Outcome>> Task<F> {
    #[inline(always)]
    pub(crate) fn poll(
        self: Pin<&mut Self>,
        node: NodeId,
        turn: Turn<'_>,
        begin: impl FnOnce() -> F,
    ) -> Poll<Outcome> {
        let (mut this, cells) = (self.project(), &turn.scope.leaf);
        turn.node.set(node);
        cells.state.set(*this.flags | flag::POLLING);
        cells.waker.set(std::ptr::from_ref(turn.waker).addr());
        cells.calm_waker.set(cells.waker.get());
        if *this.flags & flag::ASKED != 0 || this.notes.is_some() {
            lend_notes(this.notes, turn);
        }

        if this.future.is_none() {
            this.future.set(Some(begin()));
        }
        let future = this.future.as_pin_mut().expect("it was just begun");
        let polled = future.poll(&mut Context::from_waker(turn.waker));

        let flags = cells.take_state();
        *this.flags = flags & !flag::OF_POLL;
        if flags & (flag::HAS_NOTES | flag::HAS_CAUSE) != 0 {
            take_back(this.notes, node, turn, polled);
        }
        polled
    }

    /// Polls a leaf that has been asked to stop, or gives it up if it is not listening.
    #[inline(never)]
    pub(crate) fn stop(
        mut self: Pin<&mut Self>,
        node: NodeId,
        turn: Turn<'_>,
        begin: impl FnOnce() -> F,
    ) -> Poll<Outcome> {
        if self.as_mut().hear_stop() {
            self.poll(node, turn, begin)
        } else {
            Poll::Ready(Err(Halt::Stopped))
        }
    }
}

#[cold]
fn lend_notes(notes: &mut Option<Recycled<Notes>>, turn: Turn<'_>) {
    if let Some(notes) = notes {
        notes.ring_due_alarms(&turn);
    }
    turn.leaf.notes.set(notes.take());
    turn.leaf.raise(flag::HAS_NOTES);
    turn.leaf.calm_waker.set(0);
}

#[cold]
fn take_back(
    notes: &mut Option<Recycled<Notes>>,
    node: NodeId,
    turn: Turn<'_>,
    polled: Poll<Outcome>,
) {
    *notes = turn.leaf.notes.take();
    match (notes, polled) {
        (Some(notes), Poll::Pending) => turn.wake_at(notes.earliest_alarm()),
        (Some(notes), Poll::Ready(_)) => notes.spare_token(),
        (None, _) => {}
    }
    if matches!(polled, Poll::Ready(outcome) if outcome != Err(Halt::Error)) {
        turn.retract_cause(node);
    }
}

#[derive(Serialize, Deserialize)]
struct SavedTask {
    has_begun: bool,
    is_listening: bool,
    notes: Option<SavedNotes>,
}

impl<F> Serialize for Task<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let notes = self.notes.as_ref().map(|notes| notes.save()).transpose();
        let saved = SavedTask {
            has_begun: self.has_begun() || self.flags & flag::RESUMED != 0,
            is_listening: self.is_listening(),
            notes: notes.map_err(|error| ser::Error::custom(error.through_postcard()))?,
        };
        saved.serialize(serializer)
    }
}

impl<'de, F> Deserialize<'de> for Task<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedTask::deserialize(deserializer)?;
        let resumed = if saved.has_begun { flag::RESUMED } else { 0 };
        let listening = if saved.is_listening { flag::WAS_LISTENING } else { 0 };
        Ok(Self {
            notes: saved.notes.map(|notes| Recycled::new(Notes::load(notes))),
            flags: resumed | listening,
            future: None,
        })
    }
}
