//! Neighbours that coast in the same leaf, polled in one call of it.
//!
//! Reaching a leaf costs about as much as a short step of it. So a leaf that has coasted looks at the
//! next agent in memory, and if that is due in the same leaf, passes the scope on to it. The leaf does
//! not know the type of a stage's slots, only how far apart they are.
//!
//! # Invariants
//!
//! 1. Whenever a leaf is polled, `followed` is zero unless a sweep has that leaf coast, and the
//!    scope then has a [`Road`].
//! 2. If its lowest bit is set, the next slot holds an agent, shares its waker group, and is due
//!    next with nothing to keep it from coasting.
//! 3. The scope's pointers to the mind and the data may reach any slot, and the slots are lent to
//!    the sweep. So moving both on by the road's stride leads to the next agent's.
//! 4. Nothing that a leaf can call changes the scope's node. So a follower whose shortcut has that
//!    node, in the same tree, has a state of this leaf's type.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::hint::unreachable_unchecked;
use std::ptr::NonNull;
use std::sync::Arc;

use super::coast::StatePointer;
use super::mind::Mind;
use super::scope::Scope;
use crate::AgentId;
use crate::base::bitset::Batch;
use crate::base::wakers::{Alert, SlotWaker};

pub(crate) struct Convoy<'a> {
    /// Its lowest bit says whether the present agent has a follower, and so on.
    followed: Cell<u64>,
    company: Company<'a>,
}

enum Company<'a> {
    Alone(AgentId),
    /// The agent's id is worked out only when it is asked for.
    On(Road<'a>),
}

/// How to get from one of a stage's agents to the next.
pub(crate) struct Road<'a> {
    /// The size of a slot, and how far an agent's generation lies from its mind, in bytes.
    pub(crate) stride: usize,
    pub(crate) generation: isize,
    /// Where the stage keeps the slot and the waker of the agent being polled.
    pub(crate) lent: &'a Cell<usize>,
    pub(crate) waker: NonNull<SlotWaker<'a>>,
    pub(crate) alert: Alert<'a>,
}

impl<'a> Convoy<'a> {
    #[inline(always)]
    pub(super) fn alone(agent: AgentId) -> Self {
        Self { followed: Cell::new(0), company: Company::Alone(agent) }
    }

    /// # Safety
    ///
    /// Invariant 3 holds whenever the scope is used.
    pub(crate) unsafe fn on(road: Road<'a>) -> Self {
        Self { followed: Cell::new(0), company: Company::On(road) }
    }

    /// Lets the leaf go on through those of `riders` that follow on from `slot`.
    ///
    /// # Safety
    ///
    /// Invariants 1 to 3 hold until [`close`](Self::close).
    #[inline(always)]
    pub(crate) unsafe fn open(&self, riders: Batch, slot: usize) {
        self.followed.set(riders.bits() >> 1 >> (slot % 64));
    }

    #[inline(always)]
    pub(crate) fn close(&self) {
        self.followed.set(0);
    }
}

impl Scope<'_> {
    #[inline]
    pub(crate) fn agent(&self) -> AgentId {
        match &self.convoy.company {
            Company::Alone(id) => *id,
            Company::On(road) => AgentId {
                index: road.lent.get() as u32,
                // SAFETY: it is in the slot that the scope points into (3).
                generation: unsafe { self.pointers().0.byte_offset(road.generation).cast().read() },
            },
        }
    }

    /// After a leaf has asked for the next frame, moves on to a follower in the same leaf, if
    /// nothing else needs doing first. Gives the leaf's state there.
    ///
    /// # Safety
    ///
    /// No reference to the present agent or its waker is used again.
    #[inline(always)]
    pub(super) unsafe fn pass_to_follower(&self) -> Option<StatePointer> {
        let followed = self.convoy.followed.get();
        if followed & 1 == 0 || self.has_wake_time() {
            return None;
        }
        // SAFETY: there is a road (1) to an agent (2, 3, 4), and the caller is done with this one.
        unsafe {
            let Company::On(road) = &self.convoy.company else { unreachable_unchecked() };
            let (head, data) = self.pointers();
            let next = head.byte_add(road.stride);
            let mind = next.cast::<Mind<()>>().as_ref();
            let shortcut = mind.shortcut().filter(|shortcut| shortcut.0 == self.node.get())?;
            if !Arc::ptr_eq(&mind.tree, &self.tree) || road.alert.is_raised() {
                return None;
            }
            self.convoy.followed.set(followed >> 1);
            road.lent.update(|slot| slot + 1);
            (*road.waker.as_ptr()).step();
            self.pass_to(next, data.byte_add(road.stride));
            Some(shortcut.1)
        }
    }
}
