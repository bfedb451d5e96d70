//! Telling one change of a key from every other.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// Each thread numbers its changes from a block of this many, so that threads share no counter.
const BLOCK: u64 = 1 << 32;

thread_local! {
    static LATEST: Cell<u64> = const { Cell::new(BLOCK - 1) };
}

/// A number that no other change in the process has. It also tells which thread made the change.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Change(u64);

impl Change {
    /// Stands for a key that has never changed.
    pub(super) const NONE: Self = Self(0);

    #[inline]
    pub(super) fn new() -> Self {
        static BLOCKS: AtomicU64 = AtomicU64::new(1);
        LATEST.with(|latest| {
            latest.set(match latest.get() {
                last if last % BLOCK == BLOCK - 1 => {
                    BLOCKS.fetch_add(1, Ordering::Relaxed).wrapping_mul(BLOCK)
                }
                number => number + 1,
            });
            Self(latest.get())
        })
    }

    pub(super) fn is_by_this_thread(self) -> bool {
        self != Self::NONE && self.0 / BLOCK == LATEST.with(Cell::get) / BLOCK
    }

    pub(super) fn number(self) -> u64 {
        self.0
    }
}
