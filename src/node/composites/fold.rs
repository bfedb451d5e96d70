//! What a sequence or a selector makes of its children's outcomes.

use crate::node::kit::*;

/// A sequence goes on after a success, and a selector after a failure. Both go on after a skip.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Fold<const SELECTS: bool> {
    /// Whether any child has ended other than by being skipped.
    pub(crate) any_applied: bool,
}

impl<const SELECTS: bool> Fold<SELECTS> {
    /// The outcome after which it goes on, and its own if it gets to the end.
    pub(crate) const PASSES: Outcome = if SELECTS { Err(Halt::Failed) } else { Ok(()) };

    /// Counts a child's outcome, and says whether to go on.
    #[inline(always)]
    pub(crate) fn goes_on(&mut self, outcome: Outcome) -> bool {
        match (outcome, SELECTS) {
            (Ok(()), false) | (Err(Halt::Failed), true) => self.any_applied = true,
            (Err(Halt::Skipped), _) => std::hint::cold_path(),
            _ => return false,
        }
        true
    }

    /// The node's outcome, given that of the last child that it ran.
    #[inline(always)]
    pub(crate) fn outcome(mut self, last: Outcome) -> Outcome {
        if self.goes_on(last) && self.any_applied { Self::PASSES } else { last }
    }

    /// Runs `children` in turn, for as long as it goes on.
    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        children: impl IntoIterator<Item = usize>,
        mut run: impl FnMut(usize) -> Poll<Outcome>,
    ) -> Poll<Outcome> {
        let mut last = Err(Halt::Skipped);
        for child in children {
            last = ready!(run(child));
            if !self.goes_on(last) {
                break;
            }
        }
        Poll::Ready(self.outcome(last))
    }
}
