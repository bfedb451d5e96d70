//! Writing a journal, one round at a time.

use std::mem;

use smallvec::SmallVec;

use super::failure::{Failure, MAX_BYTES, MAX_STEPS};
use super::journal::Journal;
use super::line::{Answer, Branching, Immediate, Line, StepId, Title, take};
use super::twins::Round;
use crate::snapshot::record::append;

#[derive(Default)]
pub(super) struct Recorder {
    /// Where the steps of the round that is under way begin.
    round: Option<usize>,
    /// One for each of them.
    branchings: SmallVec<[Branching; 4]>,
    /// How many of them are awaited.
    awaited: u32,
    /// Whether a step has been pending since the last was taken.
    has_paused: bool,
}

impl Recorder {
    pub(super) fn is_in_round(&self) -> bool {
        self.round.is_some()
    }

    /// Begins the first round, or the one that the end of a step brings.
    pub(super) fn begin_round(&mut self, journal: &mut Journal, end: Option<(StepId, Answer<'_>)>) {
        if let Some((step, answer)) = end {
            append(&Line::End(journal.steps - 1 - step, answer), &mut journal.lines);
        }
        (self.round, self.has_paused) = (Some(journal.lines.len()), false);
    }

    /// `after` is how many steps have been taken since the one that is pending.
    pub(super) fn note_pending(&mut self, after: u32, pinned_at: u32) {
        self.has_paused = true;
        if let Some(of_this_round) = self.branchings.iter_mut().nth_back(after as usize) {
            of_this_round.pinned_at = pinned_at;
        }
    }

    pub(super) fn check_room(&self, journal: &Journal, title: Title<'_>) -> Result<(), Failure> {
        if !self.is_in_round() {
            // No step has ended, so something else has moved the function on.
            return Err(Failure::ForeignFuture);
        }
        let is_full = journal.steps >= MAX_STEPS || journal.lines.len() >= MAX_BYTES;
        if is_full { Err(Failure::Full(title.to_string())) } else { Ok(()) }
    }

    pub(super) fn add_step(
        &mut self,
        journal: &mut Journal,
        step: (Title<'_>, Option<Immediate<'_>>),
        branching: Branching,
    ) -> StepId {
        let begins_branch = mem::take(&mut self.has_paused) && !self.branchings.is_empty();
        self.branchings.push(Branching { begins_branch, ..branching });
        self.awaited += u32::from(step.1.is_none());
        append(&Line::Step(step.0, step.1), &mut journal.lines);
        journal.steps += 1;
        journal.steps - 1
    }

    /// The round that is under way, if it may have twins.
    pub(super) fn round<'a>(&'a mut self, journal: &'a Journal) -> Option<Round<'a>> {
        let mut lines = &journal.lines[self.round.filter(|_| self.awaited > 1)?..];
        let titles = std::iter::from_fn(|| match take(&mut lines)? {
            Line::Step(title, immediate) => Some(immediate.is_none().then_some(title)),
            _ => None,
        });
        let first = journal.steps - self.branchings.len() as StepId;
        Some(Round { first, titles: titles.collect(), branchings: &mut self.branchings })
    }

    /// Says whether a round was under way.
    pub(super) fn finish_round(&mut self, journal: &mut Journal) -> bool {
        self.round(journal).iter_mut().for_each(Round::free_unequal_twins);
        let Some(start) = self.round.take() else { return false };
        if self.branchings.iter().any(|it| it.begins_branch) {
            let steps = journal.lines.split_off(start);
            append(&Line::Branches(self.branchings.len() as u32), &mut journal.lines);
            self.branchings.iter().for_each(|it| append(it, &mut journal.lines));
            journal.lines.extend(steps);
        }
        self.branchings.clear();
        self.awaited = 0;
        true
    }
}
