//! Telling apart two steps of one title, in branches that are polled in any order.
//!
//! A `select!` that is not `biased` polls its branches in a random order, and both may be calls of
//! one helper. Each call of an `async fn` has its own copy of the `Routine`, at its own offset in the
//! future. Where that is not so, a replay guesses, and finds out once the branch's step is pinned.

use std::ops::Range;
use std::panic::Location;

use super::line::Branching;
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

impl Site {
    /// `future` is the memory of the function that takes the step.
    pub(super) fn branching(self, future: &Range<usize>, begins_branch: bool) -> Branching {
        let code = u64::from(self.code.line()) << 32 | u64::from(self.code.column());
        let place = draw(draw(code, future.len() as u64), offset(self.handle, future).into());
        let (place, argument) = (place as u32, draw(self.argument, 0) as u32);
        Branching { begins_branch, place, argument, pinned_at: 0 }
    }

    /// Tests whether a step of a journal was taken here.
    pub(super) fn fits(
        self,
        matching: Matching,
        future: &Range<usize>,
    ) -> impl Fn(Branching) -> bool {
        move |old| matching.agrees(old, self.branching(future, false))
    }
}

/// What must agree for a step to be one in the journal, beside its title.
///
/// A replay uses one of these throughout, and the strictest that fits. After a deploy one step may
/// have moved to where another was, but not all of them to each other's places.
#[derive(Clone, Copy, Default)]
pub(super) enum Matching {
    #[default]
    Place,
    Argument,
    Order,
}

impl Matching {
    pub(super) fn laxer(self) -> Option<Self> {
        match self {
            Self::Place => Some(Self::Argument),
            Self::Argument => Some(Self::Order),
            Self::Order => None,
        }
    }

    pub(super) fn agrees(self, old: Branching, new: Branching) -> bool {
        match self {
            Self::Place => (old.place, old.argument) == (new.place, new.argument),
            Self::Argument => old.argument == new.argument,
            Self::Order => true,
        }
    }
}
