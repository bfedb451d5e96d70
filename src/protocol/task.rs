//! A user's future as the state of a node, and what its `Cx` knows while it is polled.

use std::cell::Cell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use pin_project::pin_project;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::label::NodeId;
use super::notes::{Notes, SavedNotes};
use super::scope::Turn;
use crate::base::recycled::Recycled;
use crate::{Halt, Outcome};

/// What a leaf knows about itself.
pub(crate) mod flag {
    /// Its future is being polled.
    pub(crate) const POLLING: u8 = 1;
    /// It has been asked to stop.
    pub(crate) const ASKED: u8 = 2;
    /// A wait has told it so.
    pub(crate) const REPORTED: u8 = 4;
    /// The future inside a shield is being polled.
    pub(crate) const SHIELDED: u8 = 8;
    /// It was restored from a snapshot.
    pub(crate) const RESUMED: u8 = 16;
    /// It was listening when it was saved, and has not been polled since.
    pub(crate) const WAS_LISTENING: u8 = 32;
    /// It has stated the cause of an error.
    pub(crate) const HAS_CAUSE: u8 = 64;
    /// Its notes are in the scope.
    pub(crate) const HAS_NOTES: u8 = 128;
}

/// Where a leaf's state is put for its `Cx` to find. Leaves never nest, so one set is enough.
#[derive(Default)]
pub(crate) struct LeafCells {
    pub(crate) flags: Cell<u8>,
    /// Waits that were ready at once in this poll.
    pub(crate) ready: Cell<u8>,
    /// Waits that are pending.
    pub(crate) waits: Cell<u32>,
    /// The address of the leaf's waker, to tell it from one that a combinator put in between.
    waker: Cell<usize>,
    notes: Cell<Option<Recycled<Notes>>>,
}

impl LeafCells {
    #[inline]
    pub(crate) fn has(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline]
    pub(crate) fn raise(&self, flag: u8) {
        self.flags.set(self.flags.get() | flag);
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
        result
    }
}

#[pin_project]
pub(crate) struct Task<F> {
    /// Made by the first poll, since making it runs user code.
    #[pin]
    future: Option<F>,
    notes: Option<Recycled<Notes>>,
    waits: u32,
    flags: u8,
}

impl<F> Default for Task<F> {
    #[inline]
    fn default() -> Self {
        Self { future: None, notes: None, waits: 0, flags: 0 }
    }
}

impl<F> Task<F> {
    fn is_listening(&self) -> bool {
        self.waits > 0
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
        cells.flags.set(*this.flags & !flag::WAS_LISTENING | flag::POLLING);
        cells.ready.set(0);
        cells.waits.set(*this.waits);
        cells.waker.set(std::ptr::from_ref(turn.waker).addr());
        if this.notes.is_some() {
            lend_notes(this.notes, turn);
        }

        if this.future.is_none() {
            this.future.set(Some(begin()));
        }
        let future = this.future.as_pin_mut().expect("it was just begun");
        let polled = future.poll(&mut Context::from_waker(turn.waker));

        let flags = cells.flags.replace(0);
        *this.flags = flags & !(flag::POLLING | flag::HAS_NOTES);
        *this.waits = cells.waits.get();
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

#[inline(never)]
fn lend_notes(notes: &mut Option<Recycled<Notes>>, turn: Turn<'_>) {
    if let Some(notes) = notes {
        notes.ring_due_alarms(&turn);
    }
    turn.leaf.notes.set(notes.take());
    turn.leaf.raise(flag::HAS_NOTES);
}

#[inline(never)]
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
    is_listening: bool,
    notes: Option<SavedNotes>,
}

impl<F> Serialize for Task<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let notes = self.notes.as_ref().map(|notes| notes.save()).transpose();
        let saved = SavedTask {
            is_listening: self.is_listening(),
            notes: notes.map_err(|error| ser::Error::custom(error.through_postcard()))?,
        };
        saved.serialize(serializer)
    }
}

impl<'de, F> Deserialize<'de> for Task<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedTask::deserialize(deserializer)?;
        let listening = if saved.is_listening { flag::WAS_LISTENING } else { 0 };
        Ok(Self {
            notes: saved.notes.map(|notes| Recycled::new(Notes::load(notes))),
            flags: flag::RESUMED | listening,
            ..Self::default()
        })
    }
}
