//! Lending one agent at a time, while the others can be read.
//!
//! `split_at_mut` would do the same, but it has to be redone for each agent, along with all that
//! refers to the halves. That is a third of the cost of polling a busy crowd.
//!
//! # Invariants
//!
//! 1. `slots` comes from a unique borrow that lasts as long as the lender.
//! 2. Only the slot at `lent` is borrowed mutably, and [`Lender::other`] never reaches that one.
//! 3. When [`Lender::lend`] is called, nothing that an earlier `lend` or `other` gave out is used
//!    again. That is the caller's promise.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ptr::NonNull;

use super::cast::{Agent, Slot};
use crate::base::bitset::{Batch, BitSet};
use crate::base::prefetch::prefetch;
use crate::driver::mind::Mind;

pub(super) struct Lender<'a, A> {
    slots: NonNull<[Slot<A>]>,
    pub(super) lent: Cell<usize>,
    borrow: PhantomData<&'a mut [Slot<A>]>,
}

impl<A> Agent<A> {
    /// Pointers to a lent agent's mind and data, which like its own may reach the other slots.
    ///
    /// # Safety
    ///
    /// `agent` is live.
    #[inline(always)]
    pub(super) unsafe fn fields(agent: NonNull<Self>) -> (NonNull<Mind>, NonNull<A>) {
        // SAFETY: a field is within its struct.
        let field = |offset| unsafe { agent.byte_add(offset) };
        (field(offset_of!(Self, mind)).cast(), field(offset_of!(Self, data)).cast())
    }
}

impl<'a, A> Lender<'a, A> {
    #[inline]
    pub(super) fn new(slots: &'a mut [Slot<A>]) -> Self {
        Self { slots: slots.into(), lent: Cell::new(usize::MAX), borrow: PhantomData }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Option<NonNull<Slot<A>>> {
        // SAFETY: the index is within the slice (1).
        (index < self.slots.len()).then(|| unsafe { self.slots.cast().add(index) })
    }

    /// The pointer may be used to reach the other slots too, as long as `lent` follows.
    ///
    /// # Safety
    ///
    /// No reference that this lender has given out so far may be used after this call.
    #[inline(always)]
    pub(super) unsafe fn lend(&self, index: usize) -> Option<NonNull<Agent<A>>> {
        let slot = self.slot(index)?;
        // SAFETY: the slot is ours (1), and every other reference to it is dead (3).
        let agent = unsafe { slot.as_ref() }.agent()?;
        self.lent.set(index);
        Some(slot.with_addr(NonNull::from(agent).addr()).cast())
    }

    /// Fetches the next few due agents together, since one by one each would wait for memory twice:
    /// for its slot, and for the state that the slot points to. The processor does that by itself
    /// where they lie side by side. Returns for how many more words that will do.
    #[inline(never)]
    pub(super) fn prefetch(&self, due: &BitSet) -> usize {
        let mut batches = due.batches();
        let words = visit_a_few(&mut batches, |index| {
            if let Some(agent) = self.other(index).and_then(Slot::agent) {
                agent.mind.prefetch();
            }
        });
        let first = self.slots.cast::<Slot<A>>().as_ptr();
        visit_a_few(&mut batches, |index| {
            prefetch(first.wrapping_add(index), size_of::<Slot<A>>().min(64))
        });
        words.saturating_sub(1)
    }

    /// Any slot but the one that is lent.
    pub(super) fn other(&self, index: usize) -> Option<&Slot<A>> {
        let slot = self.slot(index).filter(|_| index != self.lent.get())?;
        // SAFETY: the slot is not borrowed mutably (2), nor will be while this is in use (3).
        Some(unsafe { slot.as_ref() })
    }
}

/// Visits the members of the next batches, short of a full one. Returns how many batches it took.
#[inline(always)]
fn visit_a_few(batches: &mut impl Iterator<Item = Batch>, mut visit: impl FnMut(usize)) -> usize {
    const AGENTS: usize = 24;
    let (mut taken, mut agents) = (0, 0);
    while agents < AGENTS
        && let Some(mut batch) = batches.next().filter(|batch| !batch.is_full())
    {
        while let Some(index) = batch.pop_first() {
            agents += 1;
            visit(index);
        }
        taken += 1;
    }
    taken
}
