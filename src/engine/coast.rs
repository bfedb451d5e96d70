//! Coasting: polling a busy leaf directly, for as long as no node above it has anything to decide.
//!
//! A leaf that wants the next frame makes an *offer*. If the rest of the tree is asleep, the driver
//! keeps it as a [`Shortcut`], and polls only that leaf until it does something else or the agent is
//! woken. The tree then *catches up*: it is polled from the root, and the leaf repeats its last
//! answer instead of running again. So no rule can tell that it was left out.
//!
//! # Invariants
//!
//! 1. An offer points to the pinned state of the leaf whose id it has.
//! 2. That leaf put its own rule under its id in the tree's [`Coasters`], so the types agree.
//! 3. Dropping any leaf's state during a poll bars an offer that has been made.
//! 4. After the poll, whoever keeps the shortcut gives it up before the run is changed or dropped.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::ptr::NonNull;
use std::task::{Poll, Waker};

use pin_project::{pin_project, pinned_drop};
use serde::{Deserialize, Serialize};

use super::budget;
use super::loan::with_current;
use super::scope::{Scope, Turn};
use crate::Outcome;
use crate::model::label::NodeId;

/// Whether a pending node lets a leaf coast.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coasting {
    /// Until its timer is due, it would only poll its running children.
    Allowed,
    /// The same, but it looks at keys through a [`Pace`](super::pace::Pace). Beside the leaf, rather
    /// than above it, it would see the leaf's writes a frame late.
    Watched,
    Barred,
}

/// How a poll of a leaf went.
#[derive(Clone, Copy, Default)]
pub(crate) enum Stride {
    Ended(Outcome),
    /// It wants the next frame.
    Again,
    /// It has arranged to be woken.
    #[default]
    Waits,
}

/// The rule of a leaf that runs the user's code frame after frame.
pub(crate) trait Coaster: Sized + Send + Sync + 'static {
    type State;

    /// Begins or carries on. The scope names the leaf as its node.
    fn stride(&self, state: Pin<&mut Self::State>, turn: Turn<'_>) -> Stride;

    /// For [`Rule::poll`](super::rule::Rule::poll), once `bind` has enlisted the leaf.
    #[inline(always)]
    fn poll_berth(
        &self,
        berth: Pin<&mut Berth<Self::State>>,
        node: NodeId,
        turn: Turn<'_>,
    ) -> Poll<Outcome> {
        // SAFETY: the pointer is pinned again before it is used.
        let state = NonNull::from(unsafe { berth.state().get_unchecked_mut() }).cast();
        let state = StatePointer(state);
        let coast = &turn.scope.coast;
        let stride = match coast.repeat.get() {
            Some(stride) => {
                coast.repeat.set(None);
                stride
            }
            None => {
                turn.node.set(node);
                // SAFETY: it is this leaf's state, which we were lent.
                unsafe { Untyped::stride(self, state, turn.scope, turn.waker.into()) }
            }
        };
        if let Stride::Ended(outcome) = stride {
            return Poll::Ready(outcome);
        }
        if matches!(stride, Stride::Again) && coast.offer.get().is_none() {
            coast.offer.set(Some(Shortcut(node, state)));
        } else {
            coast.note(Coasting::Barred);
        }
        Poll::Pending
    }
}

/// The state of a [`Coaster`], which can be pointed to from outside its tree.
#[pin_project(PinnedDrop)]
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Berth<S> {
    #[pin]
    pub(crate) state: S,
    #[pin]
    #[serde(skip)]
    pinned: PhantomPinned,
}

impl<S> Berth<S> {
    #[inline]
    pub(crate) fn state(self: Pin<&mut Self>) -> Pin<&mut S> {
        self.project().state
    }
}

#[pinned_drop]
impl<S> PinnedDrop for Berth<S> {
    #[inline(always)]
    fn drop(self: Pin<&mut Self>) {
        with_current(|scope| {
            if let Some(scope) = scope.filter(|scope| scope.coast.offer.get().is_some()) {
                scope.coast.note(Coasting::Barred);
            }
        });
    }
}

/// The way to a busy leaf.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut(pub(crate) NodeId, pub(crate) StatePointer);

#[derive(Clone, Copy)]
pub(crate) struct StatePointer(NonNull<()>);

// SAFETY: it moves with the run that it points into (4), which is `Send`.
unsafe impl Send for StatePointer {}

impl Shortcut {
    /// Polls the leaf, and then its [convoy](super::convoy). Returns whether the last agent wants the
    /// next frame and nothing else; if not, its tree must be polled at once in the same turn.
    ///
    /// # Safety
    ///
    /// The shortcut is that of the scope's mind, whose run is not borrowed, and the waker is live.
    #[inline(always)]
    pub(crate) unsafe fn coast(self, scope: &Scope<'_>, waker: NonNull<Waker>) -> bool {
        let Self(node, state) = self;
        scope.node.set(node);
        // SAFETY: the leaf is enlisted (2), and its state is live (1, 3, 4).
        let stride = unsafe {
            let leaf = scope.tree.coasters.0.get_unchecked(node.index());
            leaf.as_deref().unwrap_unchecked().stride(state, scope, waker)
        };
        let is_all = matches!(stride, Stride::Again) && !scope.has_wake_time();
        if !is_all {
            scope.coast.repeat.set(Some(stride));
        }
        is_all
    }

    /// Where the leaf's state is, for a prefetch.
    #[inline]
    pub(crate) fn address(self) -> *const () {
        self.1.0.as_ptr()
    }
}

/// [`Coaster`], in a form that can be a trait object.
trait Untyped: Send + Sync {
    /// # Safety
    ///
    /// `state` is this leaf's pinned state, and is not borrowed. `waker` is live, and is a pointer
    /// because a convoy changes it.
    unsafe fn stride(
        &self,
        state: StatePointer,
        scope: &Scope<'_>,
        waker: NonNull<Waker>,
    ) -> Stride;
}

impl<C: Coaster> Untyped for C {
    // As the only caller of the user's code, it has that inlined, and only once.
    #[inline(never)]
    unsafe fn stride(
        &self,
        mut state: StatePointer,
        scope: &Scope<'_>,
        waker: NonNull<Waker>,
    ) -> Stride {
        // The first agent's turn has its budget already.
        let mut followers_budget = None;
        loop {
            // SAFETY: the caller promises it of the first state, and a follower is in this leaf too.
            // The references end with the stride.
            unsafe {
                let pinned = Pin::new_unchecked(state.0.cast().as_mut());
                let stride = Coaster::stride(self, pinned, Turn { scope, waker: waker.as_ref() });
                match matches!(stride, Stride::Again).then(|| scope.pass_to_follower()) {
                    Some(Some(next)) => state = next,
                    _ => return stride,
                }
            }
            followers_budget.take().map_or_else(budget::refill, drop);
            followers_budget = Some(budget::lend());
        }
    }
}

/// A tree's coasting leaves, by id.
#[derive(Default)]
pub(crate) struct Coasters(Vec<Option<Box<dyn Untyped>>>);

impl Coasters {
    /// Ids come in order.
    pub(super) fn enlist(&mut self, node: NodeId, leaf: impl Coaster) {
        self.0.resize_with(node.index(), || None);
        self.0.push(Some(Box::new(leaf)));
    }
}

/// What a scope keeps about coasting.
#[derive(Default)]
pub(crate) struct CoastCells {
    /// The answer that the leaf is to repeat when the tree catches up.
    repeat: Cell<Option<Stride>>,
    offer: Cell<Option<Shortcut>>,
    is_barred: Cell<bool>,
    is_watched: Cell<bool>,
}

impl CoastCells {
    #[inline(always)]
    pub(crate) fn note(&self, coasting: Coasting) {
        match coasting {
            Coasting::Allowed => {}
            Coasting::Watched => self.is_watched.set(true),
            Coasting::Barred => self.is_barred.set(true),
        }
    }

    /// What a node that has polled several children can allow.
    #[inline]
    pub(crate) fn side_by_side(&self) -> Coasting {
        if self.is_watched.get() { Coasting::Barred } else { Coasting::Allowed }
    }

    /// Whether the poll is on its way to a leaf that has had this frame's turn already.
    #[inline]
    pub(crate) fn is_catching_up(&self) -> bool {
        self.repeat.get().is_some()
    }

    /// Whether a leaf has made an offer, and so wants the next frame. It is not to be taken up.
    #[inline]
    pub(super) fn decline(&self) -> bool {
        self.is_barred.set(true);
        self.offer.take().is_some()
    }

    /// Ends a poll of the tree. Takes the offer if it holds, and otherwise leaves it to be declined.
    #[inline(always)]
    pub(super) fn accept(&self) -> Option<Shortcut> {
        debug_assert!(!self.is_catching_up(), "the tree did not reach the leaf that coasted");
        if self.is_barred.get() { None } else { self.offer.take() }
    }

    /// Clears what the last poll noted, for the next agent's.
    #[inline(always)]
    pub(crate) fn reset(&self) {
        self.is_barred.set(false);
        self.is_watched.set(false);
    }
}
