//! A user's future as the state of a node.

use std::pin::Pin;
use std::task::Poll;

use pin_project::{pin_project, pinned_drop};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::budget::{self, Spent};
use super::coast::Stride;
use super::leaf::flag;
use super::notes::{Notes, SavedNotes};
use super::scope::{Scope, Turn};
use crate::base::recycled::Recycled;
use crate::base::unwind::catch;
use crate::{Halt, Outcome};

#[pin_project(PinnedDrop)]
pub(crate) struct Task<F> {
    /// Made by the first poll, since making it runs user code.
    #[pin]
    future: Option<F>,
    notes: Option<Recycled<Notes>>,
    /// See [`flag`].
    flags: u32,
}

#[pinned_drop]
impl<F> PinnedDrop for Task<F> {
    #[inline]
    fn drop(self: Pin<&mut Self>) {
        /// One leaf's destructor has panicked. If a sibling's did too, the process would abort.
        #[cold]
        fn drop_quietly<F>(mut future: Pin<&mut Option<F>>) {
            let _ = catch(|| future.set(None));
        }

        if self.future.is_some() && std::thread::panicking() {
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
        let this = self.project();
        *this.flags |= flag::HAS_NOTES;
        this.notes.get_or_insert_default()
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
    /// The scope must name the node.
    #[inline(always)]
    pub(crate) fn poll(self: Pin<&mut Self>, turn: Turn<'_>, begin: impl FnOnce() -> F) -> Stride {
        let (mut this, cells) = (self.project(), &turn.scope.leaf);
        cells.enter(*this.flags, turn.waker);
        if *this.flags & flag::UNUSUAL != 0 && lend_notes(this.notes, turn).is_err() {
            cells.leave();
            return Stride::Again;
        }

        if this.future.is_none() {
            this.future.set(Some(begin()));
        }
        let future = this.future.as_mut().as_pin_mut().expect("it was just begun");
        let stride = match budget::poll_leaf(future, turn.waker) {
            Err(Spent) => rest(&turn),
            Ok(Poll::Pending) => cells.if_pending(),
            Ok(Poll::Ready(outcome)) => {
                // Here it is known to have ended, which mostly makes this free.
                this.future.set(None);
                Stride::Ended(outcome)
            }
        };
        let is_calm;
        (*this.flags, is_calm) = cells.leave();
        if is_calm { stride } else { take_back(this.notes, this.flags, &turn, stride) }
    }
}

/// Has a leaf sit out the rest of the frame. Tokio wakes it at once, which would make a run spin.
#[cold]
fn rest(scope: &Scope<'_>) -> Stride {
    scope.leaf.notes(|notes| notes.spent_in = scope.frame);
    Stride::Again
}

#[cold]
fn lend_notes(notes: &mut Option<Recycled<Notes>>, turn: Turn<'_>) -> Result<(), Spent> {
    if let Some(notes) = notes {
        if notes.spent_in == turn.frame {
            return Err(Spent);
        }
        notes.ring_due_alarms(&turn);
    }
    turn.leaf.lower(flag::WAS_LISTENING);
    turn.leaf.put_notes(notes.take());
    Ok(())
}

#[cold]
fn take_back(
    notes: &mut Option<Recycled<Notes>>,
    flags: &mut u32,
    scope: &Scope<'_>,
    stride: Stride,
) -> Stride {
    *notes = scope.leaf.take_notes();
    if let Some(notes) = notes {
        *flags |= flag::HAS_NOTES;
        match stride {
            Stride::Ended(_) => notes.spare_token(),
            Stride::Again | Stride::Waits => scope.wake_at(notes.earliest_alarm()),
        }
    }
    if matches!(stride, Stride::Ended(outcome) if outcome != Err(Halt::Error)) {
        scope.retract_cause(scope.node.get());
    }
    stride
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
        let noted = if saved.notes.is_some() { flag::HAS_NOTES } else { 0 };
        Ok(Self {
            notes: saved.notes.map(|notes| Recycled::new(Notes::load(notes))),
            flags: resumed | listening | noted,
            future: None,
        })
    }
}
