//! A waker and a timer for each child of a wide parallel.
//!
//! Polling every child whenever one wakes is fastest for a few, but quadratic for thousands.

use crate::base::bitset::BitSet;
use crate::base::timers::Timers;
use crate::base::wakers::Wakers;

/// A node that can run more children than this at once is wide.
pub(crate) const THRESHOLD: usize = 64;

#[derive(Default)]
pub(crate) struct Wide {
    pub(crate) running: usize,
    pub(crate) wakers: Wakers,
    pub(crate) timers: Timers,
    pub(crate) due: BitSet,
    /// Children that have ended, and whose guards are due a look.
    pub(crate) ended: BitSet,
    /// Children that were woken after the node had passed them.
    pub(crate) late: Vec<usize>,
}

impl Wide {
    /// All children are due until they have been polled, as after a restore.
    pub(crate) fn new(len: usize, running: usize) -> Self {
        let mut wide = Self { running, ..Self::default() };
        wide.wakers.grow(len);
        wide.timers.grow(len);
        wide.due.grow(len);
        wide.ended.grow(len);
        (0..len).for_each(|index| wide.due.insert(index));
        wide
    }
}
