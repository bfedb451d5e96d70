//! One agent's tree and run state.
//!
//! # Invariants
//!
//! 1. The shortcut in [`Lane::Coasting`] came from the last poll of the whole of `run`, by `tree`.
//! 2. Only this file can change either, and whatever lends one mutably ends that lane.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::mem;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::Poll;

use super::Protocol;
use super::coast::{Shortcut, StatePointer};
use super::definition::Definition;
use super::erased::ErasedRun;
use super::extras::{Extras, Family};
use super::saved::Saver;
use super::scope::Turn;
use super::stop::{Order, Stop};
use crate::base::prefetch::prefetch;
use crate::base::time::Time;
use crate::model::label::NodeId;
use crate::{NodeRef, Outcome};

/// `D` is the driver's duties. The layout does not depend on it, so a [convoy](super::convoy) can
/// look at a mind without knowing it.
#[repr(C)]
pub(crate) struct Mind<D> {
    head: Head,
    run: ErasedRun,
    lane: Lane<D>,
}

/// What a scope borrows of a mind.
pub(crate) struct Head {
    pub(crate) tree: Arc<Definition>,
    pub(crate) extras: OnceCell<Box<Extras>>,
}

/// How much of a look an agent needs from its driver.
#[repr(u8)]
enum Lane<D> {
    /// The fields of a [`Shortcut`], apart so that the tag fits between them.
    Coasting(NodeId, StatePointer),
    Plain,
    Instructed(Option<Stop>, Option<Box<D>>),
}

/// The fields of a [`Mind`], to be worked on together.
pub(crate) struct Parts<'a, D> {
    pub(crate) head: &'a mut Head,
    pub(crate) run: &'a mut ErasedRun,
    pub(crate) stop: Option<Stop>,
    pub(crate) duties: Option<&'a mut D>,
}

impl<D: Default> Mind<D> {
    pub(crate) fn new(tree: &Arc<Definition>) -> Self {
        let head = Head { tree: Arc::clone(tree), extras: OnceCell::new() };
        Self { head, run: None, lane: Lane::Plain }
    }

    #[inline]
    pub(crate) fn tree(&self) -> &Arc<Definition> {
        &self.head.tree
    }

    #[inline]
    pub(crate) fn run(&self) -> &ErasedRun {
        &self.run
    }

    #[inline]
    pub(crate) fn parts(&mut self) -> Parts<'_, D> {
        let Self { head, run, lane } = self;
        let (stop, duties) = match lane {
            Lane::Instructed(stop, duties) => (*stop, duties.as_deref_mut()),
            _ => {
                *lane = Lane::Plain;
                (None, None)
            }
        };
        Parts { head, run, stop, duties }
    }

    pub(crate) fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    pub(crate) fn in_family<T>(&self, read: impl FnOnce(&Family) -> T) -> Option<T> {
        self.extras.get()?.family.borrow().as_deref().map(read)
    }

    #[inline]
    pub(crate) fn stop(&self) -> Option<Stop> {
        match self.lane {
            Lane::Instructed(stop, _) => stop,
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn set_stop(&mut self, stop: Option<Stop>) {
        let duties = self.take_duties();
        self.instruct(stop, duties);
    }

    #[inline]
    pub(crate) fn existing_duties(&self) -> Option<&D> {
        match &self.lane {
            Lane::Instructed(_, duties) => duties.as_deref(),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn existing_duties_mut(&mut self) -> Option<&mut D> {
        match &mut self.lane {
            Lane::Instructed(_, duties) => duties.as_deref_mut(),
            _ => None,
        }
    }

    /// The agent's duties, made on first need.
    pub(crate) fn duties(&mut self) -> &mut D {
        if self.existing_duties().is_none() {
            self.set_duties(Some(Box::default()));
        }
        self.existing_duties_mut().expect("they were just made")
    }

    pub(crate) fn set_duties(&mut self, duties: Option<Box<D>>) {
        self.instruct(self.stop(), duties);
    }

    #[inline]
    fn take_duties(&mut self) -> Option<Box<D>> {
        match &mut self.lane {
            Lane::Instructed(_, duties) => duties.take(),
            _ => None,
        }
    }

    #[inline]
    fn instruct(&mut self, stop: Option<Stop>, duties: Option<Box<D>>) {
        self.lane = match (stop, duties) {
            (None, None) => Lane::Plain,
            (stop, duties) => Lane::Instructed(stop, duties),
        };
    }

    /// Fetches the state that the next poll begins with.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        // A small leaf, or the top of a tree.
        if let Some(leaf) = self.shortcut() {
            prefetch(leaf.address(), 32);
        } else if let Some(run) = &self.run {
            prefetch(run.address(), 64);
        }
    }

    /// Visits the running nodes and their deadlines, parents first.
    pub(crate) fn survey(&self, mut visit: impl FnMut(NodeId, Option<Time>)) {
        self.head.tree.root.save(&self.run, &mut Saver::Survey(&mut visit));
    }

    /// The nodes that the agent is in, parents first.
    pub(crate) fn running(&self) -> Vec<NodeRef> {
        let mut nodes = Vec::new();
        let ledger = self.extras.get().map(|extras| extras.ledger.borrow());
        self.survey(|node, _| {
            // A node that was ended by hand is there only for its parent to collect.
            if !matches!(
                ledger.as_ref().and_then(|ledger| ledger.orders.get(node)),
                Some(Order::End(_))
            ) {
                nodes.push(NodeRef::new(&self.head.tree.outline, node));
            }
        });
        // A helper stands for its child.
        nodes.dedup();
        nodes
    }
}

impl<D> Deref for Mind<D> {
    type Target = Head;

    #[inline(always)]
    fn deref(&self) -> &Head {
        &self.head
    }
}

/// What came of a poll by the fast path.
pub(crate) enum Polled {
    /// It wants the next frame, and a poll of its whole tree no later than this.
    Coasts(Time),
    Sleeps(Time),
    Ended(Outcome),
    /// It has instructions, and has not been polled.
    Instructed,
}

impl<D> Mind<D> {
    #[inline]
    pub(crate) fn is_instructed(&self) -> bool {
        matches!(self.lane, Lane::Instructed(..))
    }

    /// The way to the leaf that is coasting, if one is.
    #[inline(always)]
    pub(crate) fn shortcut(&self) -> Option<Shortcut> {
        match self.lane {
            Lane::Coasting(node, state) => Some(Shortcut(node, state)),
            _ => None,
        }
    }

    /// Splits a mind whose head a scope has borrowed.
    ///
    /// # Safety
    ///
    /// For `'a` the mind is live, its head is not changed and nothing else uses the rest.
    #[inline(always)]
    pub(crate) unsafe fn seat<'a>(mind: NonNull<Self>) -> Seat<'a, D> {
        let mind = mind.as_ptr();
        // SAFETY: the caller promises it.
        unsafe { Seat { head: &(*mind).head, run: &mut (*mind).run, lane: &mut (*mind).lane } }
    }
}

/// A mind that is to be polled by the fast path.
pub(crate) struct Seat<'a, D> {
    head: &'a Head,
    run: &'a mut ErasedRun,
    lane: &'a mut Lane<D>,
}

impl<'a, D> Seat<'a, D> {
    pub(crate) fn into_run(self) -> &'a mut ErasedRun {
        if let Lane::Coasting(..) = self.lane {
            *self.lane = Lane::Plain;
        }
        self.run
    }

    /// Polls the whole tree, unless the agent has instructions. The scope has no hooks.
    #[inline(always)]
    pub(crate) fn poll(self, turn: Turn<'_>) -> Polled {
        let Self { head, run, lane } = self;
        // A nudge from the leaf that has just coasted is for the next poll.
        let wants_nudge = head.extras.get().is_some_and(|extras| extras.wants_nudge());
        if matches!(lane, Lane::Instructed(..)) || wants_nudge && !turn.coast.is_catching_up() {
            return Polled::Instructed;
        }
        // No other lane has anything to drop.
        mem::forget(mem::replace(lane, Lane::Plain));
        turn.coast.reset();
        if let Poll::Ready(outcome) = head.tree.root.poll_plainly(run, turn) {
            return Polled::Ended(outcome);
        }
        match turn.take_plan() {
            (until, Some(Shortcut(node, state))) => {
                mem::forget(mem::replace(lane, Lane::Coasting(node, state)));
                Polled::Coasts(until)
            }
            (until, None) => Polled::Sleeps(until),
        }
    }
}
