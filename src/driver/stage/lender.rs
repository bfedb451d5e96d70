//! Lending one slot at a time, while the others can be read.
//!
//! `split_at_mut` would do the same, but it has to be redone for each agent, along with all that
//! refers to the halves. That is a third of the cost of polling a busy crowd.
//!
//! # Invariants
//!
//! 1. `slots` comes from a unique borrow that lasts as long as the lender.
//! 2. The slot at `lent` is borrowed mutably, and no other is. None is lent while one is.
//! 3. Other slots are lent to read only while one is lent, so that ends before the next is.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::base::prefetch::prefetch;

const NONE: usize = usize::MAX;

pub(super) struct Lender<'a, S> {
    slots: NonNull<[S]>,
    lent: Cell<usize>,
    borrow: PhantomData<&'a mut [S]>,
}

impl<'a, S> Lender<'a, S> {
    #[inline]
    pub(super) fn new(slots: &'a mut [S]) -> Self {
        Self { slots: slots.into(), lent: Cell::new(NONE), borrow: PhantomData }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Option<NonNull<S>> {
        // SAFETY: the index is within the slice (1).
        (index < self.slots.len()).then(|| unsafe { self.slots.cast().add(index) })
    }

    #[inline(always)]
    pub(super) fn lend<T>(
        &self,
        index: usize,
        work: impl FnOnce(&mut S) -> Option<T>,
    ) -> Option<T> {
        let mut slot = self.slot(index).filter(|_| self.lent.get() == NONE)?;
        self.lent.set(index);
        // SAFETY: the slot is ours (1), and nothing else refers to any (2, 3).
        let result = work(unsafe { slot.as_mut() });
        self.lent.set(NONE);
        result
    }

    /// Reads any slot but the one that is lent.
    pub(super) fn read<T>(&self, index: usize, work: impl FnOnce(&S) -> Option<T>) -> Option<T> {
        let slot = self.slot(index).filter(|_| ![index, NONE].contains(&self.lent.get()))?;
        // SAFETY: the slot is not borrowed mutably (2), nor will be until `work` has returned (3).
        work(unsafe { slot.as_ref() })
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, index: usize) {
        prefetch(self.slots.cast::<S>().as_ptr().wrapping_add(index), size_of::<S>().min(128));
    }
}
