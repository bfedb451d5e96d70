//! How deep in sections and in routines' trees this thread is. Each level takes stack.

use std::cell::Cell;

pub(super) const MAX_NESTING: u32 = 32;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// One level, for as long as it lives.
pub(super) struct Level(());

impl Level {
    pub(super) fn enter() -> Self {
        DEPTH.set(DEPTH.get() + 1);
        Self(())
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

pub(super) fn has_room() -> bool {
    DEPTH.get() <= MAX_NESTING
}
