//! When a replay that has failed is worth beginning again.
//!
//! A `select!` polls its branches in another order each time, and one that ends as it is first polled
//! keeps the rest from beginning. So unchanged code can fail by chance, in any round.

use super::failure::Failure;
use super::line::Matching;
use super::status::{Findings, Layout};

const MAX_ATTEMPTS: u32 = 1024;
/// If so many get no further than one round, its order is not random, and the code has changed.
const MAX_AT_ONE_ROUND: u32 = 64;

#[derive(Default)]
pub(super) struct Attempts {
    pub(super) matching: Matching,
    count: u32,
    furthest: Option<Furthest>,
}

/// The latest round that an attempt has failed in.
struct Furthest {
    round: u32,
    misfit: Failure,
    count: u32,
}

impl Attempts {
    /// Gives the misfit, unless there is to be another attempt.
    pub(super) fn after_failure(
        &mut self,
        round: u32,
        misfit: Failure,
        findings: &mut Findings,
    ) -> Result<(), Failure> {
        self.count += 1;
        let furthest = match self.furthest.take() {
            Some(it) if it.round > round => it,
            Some(it) if it.round == round => Furthest { round, misfit, count: it.count + 1 },
            _ => Furthest { round, misfit, count: 1 },
        };
        let laxer = self.matching.laxer().filter(|_| findings.has_met_branches);
        self.matching = laxer.unwrap_or_default();
        let may_be_chance = match furthest.misfit {
            Failure::Malformed => false,
            // Else nested routines would multiply their attempts.
            Failure::InTree(..) | Failure::Panicked(_) => findings.has_failed_in_branches,
            _ => true,
        };
        if self.count == MAX_ATTEMPTS {
            Err(Failure::WrongGuess)
        } else if laxer.is_some() || may_be_chance && furthest.count < MAX_AT_ONE_ROUND {
            self.furthest = Some(furthest);
            Ok(())
        } else if may_be_chance && findings.layout == Layout::Doubted {
            findings.layout = Layout::Changed;
            Ok(())
        } else {
            Err(furthest.misfit)
        }
    }
}
