//! When a replay that has failed is worth beginning again.

use super::failure::Failure;
use super::site::Matching;
use super::status::Status;

/// How many replays may mistake one branch for another, in all.
const MAX_GUESSES: u32 = 1024;
/// If so many get no further than one round, its order is not random, and the code has changed.
const MAX_AT_ONE_ROUND: u32 = 64;

#[derive(Default)]
pub(super) struct Attempts {
    pub(super) matching: Matching,
    guesses: u32,
    /// The furthest round that a guess has failed in, and how many have.
    furthest: (u32, u32),
}

impl Attempts {
    /// Gives the misfit, unless there is to be another attempt.
    pub(super) fn after_failure(
        &mut self,
        status: &Status,
        misfit: Failure,
    ) -> Result<(), Failure> {
        if status.has_guessed {
            // A `select!` polls its branches in another order each time.
            self.guesses += 1;
            self.furthest = self.furthest.max((status.progress, 0));
            self.furthest.1 += u32::from(self.furthest.0 == status.progress);
            if self.furthest.1 < MAX_AT_ONE_ROUND {
                return if self.guesses < MAX_GUESSES { Ok(()) } else { Err(Failure::WrongGuess) };
            }
        }
        self.matching = self.matching.laxer().filter(|_| status.has_met_branches).ok_or(misfit)?;
        Ok(())
    }
}
