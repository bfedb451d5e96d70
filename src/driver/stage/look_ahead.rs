//! Fetching the memory of the due agents whose turns are soon to come.

use std::iter::from_fn;

use super::lender::Lender;
use super::slots::Slot;
use crate::base::bitset::{Batch, BitSet};

/// With fewer due in a batch than this, two batches are not far enough ahead to fetch.
const FEW: u32 = 8;

/// An agent waits for memory twice: for its slot, and for the block that the slot points to. So
/// slots are fetched further ahead than blocks.
pub(super) struct LookAhead {
    blocks: Batch,
    slots: Batch,
    /// For how many more thin batches the agents have been fetched.
    fetched: usize,
}

impl LookAhead {
    /// It skips the first thin batch, since a crowd that wakes each other begins anew at each wake.
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { blocks: Batch::default(), slots: Batch::default(), fetched: 1 }
    }

    /// `batch` has been taken from `due`. A full one is left to the processor, which sees the pattern.
    #[inline(always)]
    pub(super) fn begin<A>(&mut self, batch: Batch, due: &BitSet, all: &Lender<'_, Slot<A>>) {
        from_fn(|| self.blocks.pop_first()).for_each(|index| fetch_block(all, index));
        from_fn(|| self.slots.pop_first()).for_each(|index| all.prefetch(index));
        if batch.len() < FEW {
            self.fetched = self.fetched.checked_sub(1).unwrap_or_else(|| fetch_a_few(all, due));
        } else if !batch.is_full() {
            let mut ahead = due.batches();
            self.blocks = ahead.next().unwrap_or_default();
            self.slots = ahead.next().unwrap_or_default();
        }
    }

    /// Fetches a little in each turn, since the processor can wait for only so much at once.
    #[inline(always)]
    pub(super) fn step<A>(&mut self, all: &Lender<'_, Slot<A>>) {
        if let Some(index) = self.blocks.pop_first() {
            fetch_block(all, index);
            self.slots.pop_first().into_iter().for_each(|index| all.prefetch(index));
        }
    }
}

#[inline(always)]
fn fetch_block<A>(slots: &Lender<'_, Slot<A>>, index: usize) {
    slots.lend(index, |slot| slot.occupant().map(|it| it.agent.block.prefetch()));
}

/// Fetches the next few due agents together. Returns for how many more batches that will do.
#[inline(never)]
fn fetch_a_few<A>(slots: &Lender<'_, Slot<A>>, due: &BitSet) -> usize {
    const AGENTS: usize = 24;
    let mut batches = due.batches();
    let mut visit_a_few = |visit: &dyn Fn(usize)| {
        let (mut words, mut agents) = (0usize, 0);
        while agents < AGENTS
            && let Some(mut batch) = batches.next().filter(|batch| !batch.is_full())
        {
            while let Some(index) = batch.pop_first() {
                agents += 1;
                visit(index);
            }
            words += 1;
        }
        words
    };
    let words = visit_a_few(&|index| fetch_block(slots, index));
    visit_a_few(&|index| slots.prefetch(index));
    words.saturating_sub(1)
}
