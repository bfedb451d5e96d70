//! Reading a journal back, one round at a time.

use std::collections::BTreeMap;

use super::failure::Failure;
use super::line::{Answer, Branching, Line, StepId, Title, describe, take};
use super::site::Matching;

#[derive(Default)]
pub(super) struct Replayer {
    /// How many bytes, and how many steps, have been read.
    at: usize,
    pub(super) steps: StepId,
    /// The step that is to end in this round, and where that line is.
    ending: Option<(StepId, usize)>,
    /// The round's steps, if they can be taken in more than one order.
    branched: Vec<BranchedStep>,
    /// The one after the last that was taken.
    next: usize,
    /// How many steps have begun, and have neither ended nor been dropped.
    pub(super) awaited: usize,
}

struct BranchedStep {
    at: usize,
    branching: Branching,
    is_taken: bool,
}

impl BranchedStep {
    fn is_twin_of(&self, other: &Self, lines: &[u8]) -> bool {
        let title = |it: &Self| step_at(lines, it.at).map(|(title, ..)| title);
        Matching::Place.agrees(self.branching, other.branching) && title(self) == title(other)
    }
}

fn step_at(lines: &[u8], at: usize) -> Option<(Title<'_>, Option<Answer<'_>>, usize)> {
    let mut rest = &lines[at..];
    let Line::Step(title, answer) = take(&mut rest)? else { return None };
    Some((title, answer, lines.len() - rest.len()))
}

impl Replayer {
    pub(super) fn ending(&self) -> Option<StepId> {
        self.ending.map(|(step, _)| step)
    }

    pub(super) fn has_branches(&self) -> bool {
        !self.branched.is_empty()
    }

    /// Reads ahead, if the round that begins has branches.
    #[inline]
    pub(super) fn begin_round(&mut self, lines: &[u8]) -> Result<(), Failure> {
        let mut rest = &lines[self.at..];
        if !Line::is_branches(rest) {
            return Ok(());
        }
        let Some(Line::Branches(count)) = take(&mut rest) else { return Err(Failure::Malformed) };
        for _ in 0..count {
            let branching = take(&mut rest).ok_or(Failure::Malformed)?;
            self.branched.push(BranchedStep { at: 0, branching, is_taken: false });
        }
        (self.at, self.next) = (lines.len() - rest.len(), 0);
        for step in &mut self.branched {
            step.at = self.at;
            (_, _, self.at) = step_at(lines, self.at).ok_or(Failure::Malformed)?;
        }
        self.steps += count;
        Ok(())
    }

    /// Takes the step of this title that can come next. In a round with branches, it must also `fit`.
    #[inline]
    pub(super) fn take_step<'a>(
        &mut self,
        lines: &'a [u8],
        title: Title<'_>,
        fits: impl Fn(Branching) -> bool,
    ) -> Option<(StepId, Option<Answer<'a>>)> {
        let read = |at| step_at(lines, at).filter(|(known, ..)| *known == title);
        if !self.has_branches() {
            let answer;
            (_, answer, self.at) = read(self.at)?;
            self.steps += 1;
            return Some((self.steps - 1, answer));
        }
        let steps = &self.branched;
        let can_be_next = |&place: &usize| {
            let follows = || place.checked_sub(1).is_none_or(|before| steps[before].is_taken);
            let is_free =
                |it: &BranchedStep| !it.is_taken && (it.branching.begins_branch || follows());
            steps.get(place).is_some_and(|step| is_free(step) && fits(step.branching))
        };
        let mut places = std::iter::once(self.next).chain(0..steps.len()).filter(can_be_next);
        let (place, answer) = places.find_map(|place| Some((place, read(steps[place].at)?.1)))?;
        (self.branched[place].is_taken, self.next) = (true, place + 1);
        Some((self.steps - (self.branched.len() - place) as StepId, answer))
    }

    /// Which step of the round was pinned here, if that is not the one that `step` was taken for.
    pub(super) fn correct_guess(
        &self,
        lines: &[u8],
        step: StepId,
        pinned_at: u32,
    ) -> Result<Option<StepId>, Failure> {
        let first = self.steps - self.branched.len() as StepId;
        let guess = step.checked_sub(first).and_then(|place| self.branched.get(place as usize));
        let Some(guess) = guess.filter(|it| it.branching.pinned_at != pinned_at) else {
            return Ok(None);
        };
        let is_it =
            |it: &BranchedStep| it.branching.pinned_at == pinned_at && it.is_twin_of(guess, lines);
        match self.branched.iter().position(is_it) {
            Some(place) if !self.has_guessed_a_result(lines) => Ok(Some(first + place as StepId)),
            _ => Err(Failure::OtherAwait(describe(lines, step))),
        }
    }

    /// Whether a step of this round has been given one of several results that it could have had.
    pub(super) fn has_guessed_a_result(&self, lines: &[u8]) -> bool {
        let answer = |it: &BranchedStep| step_at(lines, it.at).map(|(_, answer, _)| answer);
        let mut firsts = BTreeMap::new();
        self.branched.iter().any(|step| {
            let first =
                *firsts.entry((step.branching.place, step.branching.argument)).or_insert(step);
            first.is_taken && first.is_twin_of(step, lines) && answer(first) != answer(step)
        })
    }

    /// The first step of the round that has yet to be taken.
    fn untaken<'a>(&self, lines: &'a [u8]) -> Option<Title<'a>> {
        let branched = self.branched.iter().skip(self.next).chain(&self.branched);
        let mut untaken = branched.filter(|step| !step.is_taken).map(|step| step.at);
        step_at(lines, untaken.next().unwrap_or(self.at)).map(|(title, ..)| title)
    }

    /// Why the code cannot take this step here.
    #[cold]
    pub(super) fn explain(&self, lines: &[u8], title: Title<'_>) -> Failure {
        match self.untaken(lines) {
            Some(did) => Failure::OtherStep { does: title.to_string(), did: did.to_string() },
            None => Failure::NewStep(title.to_string()),
        }
    }

    /// What the step that ends in this round gave.
    #[inline]
    pub(super) fn take_ending<'a>(&mut self, lines: &'a [u8]) -> Option<Answer<'a>> {
        let Line::End(_, answer) = take(&mut &lines[self.ending.take()?.1..])? else { return None };
        self.awaited = self.awaited.saturating_sub(1);
        Some(answer)
    }

    /// Checks that the code has done all of the round, and goes on to the next if there is one.
    #[inline]
    pub(super) fn next_round(&mut self, lines: &[u8]) -> Result<bool, Failure> {
        if let Some(step) = self.ending() {
            return Err(Failure::OtherAwait(describe(lines, step)));
        }
        let mut rest = &lines[self.at..];
        match take(&mut rest) {
            _ if self.branched.iter().any(|step| !step.is_taken) => {}
            None if self.at == lines.len() => return Ok(false),
            Some(Line::End(after, _)) if after < self.steps => {
                self.ending = Some((self.steps - 1 - after, self.at));
                self.at = lines.len() - rest.len();
                self.branched.clear();
                return self.begin_round(lines).map(|()| true);
            }
            _ => {}
        }
        Err(self
            .untaken(lines)
            .map_or(Failure::Malformed, |it| Failure::MissingStep(it.to_string())))
    }
}
