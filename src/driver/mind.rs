//! One agent's tree and run state.
//!
//! # Invariants
//!
//! 1. The shortcut in [`Lane::Coasting`] came from the last poll of the whole of `run`, by `tree`.
//! 2. Those two fields are private to this file, and whatever lends either mutably ends that lane.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::sync::Arc;
use std::task::Poll;

use super::duties::Duties;
use crate::base::time::Time;
use crate::protocol::Protocol;
use crate::protocol::coast::{Shortcut, StatePointer};
use crate::protocol::definition::Definition;
use crate::protocol::erased::ErasedRun;
use crate::protocol::extras::{Extras, Family};
use crate::protocol::label::NodeId;
use crate::protocol::saved::Saver;
use crate::protocol::scope::Turn;
use crate::protocol::stop::{Order, Stop};
use crate::{NodeRef, Outcome};

pub(super) struct Mind {
    tree: Arc<Definition>,
    run: ErasedRun,
    pub(super) extras: OnceCell<Box<Extras>>,
    lane: Lane,
}

/// How much of a look an agent needs from its driver.
enum Lane {
    /// The fields of a [`Shortcut`], apart so that the tag fits between them.
    Coasting(NodeId, StatePointer),
    Plain,
    Instructed(Option<Stop>, Option<Box<Duties>>),
}

/// The fields of a [`Mind`], to be worked on together.
pub(super) struct Parts<'a> {
    pub(super) tree: &'a mut Arc<Definition>,
    pub(super) run: &'a mut ErasedRun,
    pub(super) extras: &'a OnceCell<Box<Extras>>,
    pub(super) stop: Option<Stop>,
    pub(super) duties: Option<&'a mut Duties>,
}

impl Mind {
    pub(super) fn new(tree: &Arc<Definition>) -> Self {
        Self { tree: Arc::clone(tree), run: None, extras: OnceCell::new(), lane: Lane::Plain }
    }

    #[inline]
    pub(super) fn tree(&self) -> &Arc<Definition> {
        &self.tree
    }

    #[inline]
    pub(super) fn run(&self) -> &ErasedRun {
        &self.run
    }

    #[inline]
    pub(super) fn parts(&mut self) -> Parts<'_> {
        let Self { tree, run, extras, lane } = self;
        let (stop, duties) = match lane {
            Lane::Instructed(stop, duties) => (*stop, duties.as_deref_mut()),
            _ => {
                *lane = Lane::Plain;
                (None, None)
            }
        };
        Parts { tree, run, extras, stop, duties }
    }

    pub(super) fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    pub(super) fn in_family<T>(&self, read: impl FnOnce(&Family) -> T) -> Option<T> {
        self.extras.get()?.family.borrow().as_deref().map(read)
    }

    #[inline]
    pub(super) fn stop(&self) -> Option<Stop> {
        match self.lane {
            Lane::Instructed(stop, _) => stop,
            _ => None,
        }
    }

    #[inline]
    pub(super) fn set_stop(&mut self, stop: Option<Stop>) {
        let duties = self.take_duties();
        self.instruct(stop, duties);
    }

    #[inline]
    pub(super) fn existing_duties(&self) -> Option<&Duties> {
        match &self.lane {
            Lane::Instructed(_, duties) => duties.as_deref(),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn existing_duties_mut(&mut self) -> Option<&mut Duties> {
        match &mut self.lane {
            Lane::Instructed(_, duties) => duties.as_deref_mut(),
            _ => None,
        }
    }

    /// The agent's duties, made on first need.
    pub(super) fn duties(&mut self) -> &mut Duties {
        if self.existing_duties().is_none() {
            self.set_duties(Some(Box::default()));
        }
        self.existing_duties_mut().expect("they were just made")
    }

    pub(super) fn set_duties(&mut self, duties: Option<Box<Duties>>) {
        self.instruct(self.stop(), duties);
    }

    #[inline]
    fn take_duties(&mut self) -> Option<Box<Duties>> {
        match &mut self.lane {
            Lane::Instructed(_, duties) => duties.take(),
            _ => None,
        }
    }

    #[inline]
    fn instruct(&mut self, stop: Option<Stop>, duties: Option<Box<Duties>>) {
        self.lane = match (stop, duties) {
            (None, None) => Lane::Plain,
            (stop, duties) => Lane::Instructed(stop, duties),
        };
    }

    /// Where the next poll will first look.
    #[inline]
    pub(super) fn hot_address(&self) -> Option<*const ()> {
        match self.lane {
            Lane::Coasting(node, state) => Some(Shortcut(node, state).address()),
            _ => Some(self.run.as_ref()?.address()),
        }
    }

    #[inline(always)]
    pub(super) fn seat(&mut self) -> Seat<'_> {
        let Self { tree, run, extras, lane } = self;
        Seat { tree, extras, run, lane }
    }

    /// Visits the running nodes and their deadlines, parents first.
    pub(super) fn survey(&self, mut visit: impl FnMut(NodeId, Option<Time>)) {
        self.tree.root.save(&self.run, &mut Saver::Survey(&mut visit));
    }

    /// The nodes that the agent is in, parents first.
    pub(super) fn running(&self) -> Vec<NodeRef> {
        let mut nodes = Vec::new();
        let ledger = self.extras.get().map(|extras| extras.ledger.borrow());
        self.survey(|node, _| {
            // A node that was ended by hand is there only for its parent to collect.
            if !matches!(
                ledger.as_ref().and_then(|ledger| ledger.orders.get(node)),
                Some(Order::End(_))
            ) {
                nodes.push(NodeRef::new(&self.tree.outline, node));
            }
        });
        // A helper stands for its child.
        nodes.dedup();
        nodes
    }
}

/// A mind that is to be polled by the fast path, if it has no instructions.
pub(super) struct Seat<'a> {
    tree: &'a Arc<Definition>,
    pub(super) extras: &'a OnceCell<Box<Extras>>,
    run: &'a mut ErasedRun,
    lane: &'a mut Lane,
}

/// What came of polling a [`Seat`].
pub(super) enum Polled {
    /// It wants the next frame, as it did before.
    Coasted,
    /// It wants the next frame, and a poll of its whole tree no later than this.
    Coasts(Time),
    Sleeps(Time),
    Ended(Outcome),
    /// It has instructions, and has not been polled.
    Instructed,
}

impl<'a> Seat<'a> {
    #[inline(always)]
    pub(super) fn tree(&self) -> &'a Arc<Definition> {
        self.tree
    }

    pub(super) fn run(&mut self) -> &mut ErasedRun {
        *self.lane = Lane::Plain;
        self.run
    }

    /// `may_coast` says that neither a waker nor the timer has fired since the last poll.
    #[inline(always)]
    pub(super) fn poll(&mut self, turn: Turn<'_>, may_coast: bool) -> Polled {
        match *self.lane {
            Lane::Coasting(node, state) if may_coast => {
                // SAFETY: the run is as the shortcut left it (1, 2), and we hold it uniquely.
                if unsafe { Shortcut(node, state).coast(self.tree, turn) } {
                    return Polled::Coasted;
                }
            }
            Lane::Instructed(..) => return Polled::Instructed,
            _ if self.extras.get().is_some_and(|extras| extras.wants_nudge()) => {
                return Polled::Instructed;
            }
            _ => turn.node.set(NodeId::ROOT),
        }
        // It is not `Instructed`, so there is nothing to drop.
        std::mem::forget(std::mem::replace(self.lane, Lane::Plain));
        turn.coast.reset();
        if let Poll::Ready(outcome) = self.tree.root.poll_plainly(self.run, turn) {
            return Polled::Ended(outcome);
        }
        match turn.take_plan() {
            (until, Some(Shortcut(node, state))) => {
                std::mem::forget(std::mem::replace(self.lane, Lane::Coasting(node, state)));
                Polled::Coasts(until)
            }
            (until, None) => Polled::Sleeps(until),
        }
    }
}
