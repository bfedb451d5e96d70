//! Where a step is taken, which tells it from a [twin](super::twins) in another branch.
//!
//! A `select!` that is not `biased` polls its branches in a random order, and both may be calls of
//! one helper. Each call of an `async fn` has its own copy of the `Routine`, at its own offset in the
//! future. Where that is not so, a replay guesses, and finds out once the branch's step is pinned.

use std::ops::Range;
use std::panic::Location;

use super::line::{Branching, Matching};
use crate::base::random::draw;

/// Where a step is taken.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) code: &'static Location<'static>,
    /// The address of the `Routine`.
    pub(super) handle: usize,
    pub(super) argument: u64,
}

/// Counts from 1, and is zero for an address on the stack or in a box.
pub(super) fn offset(address: usize, future: &Range<usize>) -> u32 {
    if future.contains(&address) { (address - future.start + 1) as u32 } else { 0 }
}

pub(super) fn hash_argument(argument: u64) -> u32 {
    draw(argument, 0) as u32
}

impl Site {
    /// `future` is the memory of the function that takes the step.
    pub(super) fn handle_at(self, future: &Range<usize>) -> u32 {
        offset(self.handle, future)
    }

    pub(super) fn branching(self, future: &Range<usize>) -> Branching {
        let code = u64::from(self.code.line()) << 32 | u64::from(self.code.column());
        let place = draw(draw(code, future.len() as u64), self.handle_at(future).into());
        let (place, argument) = (place as u32, hash_argument(self.argument));
        Branching { begins_branch: false, place, argument, pinned_at: 0, needs: Matching::Order }
    }
}
