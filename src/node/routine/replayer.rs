//! Reading a journal back, one round at a time.

use std::collections::BTreeMap;

use super::failure::Failure;
use super::line::{Answer, Branching, Immediate, Line, Matching, StepId, Title, describe, take};
use super::status::Places;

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
    /// Where this replay has taken it.
    taken: Option<Branching>,
}

impl BranchedStep {
    fn is_twin_of(&self, other: &Self, lines: &[u8]) -> bool {
        let title = |it: &Self| step_at(lines, it.at).map(|(title, ..)| title);
        Matching::Place.of(self.branching) == Matching::Place.of(other.branching)
            && title(self) == title(other)
    }
}

fn step_at(lines: &[u8], at: usize) -> Option<(Title<'_>, Option<Immediate<'_>>, usize)> {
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
            self.branched.push(BranchedStep { at: 0, branching, taken: None });
        }
        (self.at, self.next) = (lines.len() - rest.len(), 0);
        for step in &mut self.branched {
            step.at = self.at;
            (_, _, self.at) = step_at(lines, self.at).ok_or(Failure::Malformed)?;
        }
        self.steps += count;
        Ok(())
    }

    /// Takes the step of this title that can come next, in a round with no branches.
    #[inline]
    pub(super) fn take_step<'a>(
        &mut self,
        lines: &'a [u8],
        title: Title<'_>,
    ) -> Option<(StepId, Option<Immediate<'a>>)> {
        let immediate;
        (_, immediate, self.at) = step_at(lines, self.at).filter(|(known, ..)| *known == title)?;
        self.steps += 1;
        Some((self.steps - 1, immediate))
    }

    /// Takes a step of this title that can come next in its branch, and that matches `new`.
    pub(super) fn take_branched_step<'a>(
        &mut self,
        lines: &'a [u8],
        (title, new): (Title<'_>, Branching),
        matching: Matching,
        places: &Places,
    ) -> Option<(StepId, Option<Immediate<'a>>)> {
        let steps = &self.branched;
        let read = |place: usize| {
            let step = steps.get(place).filter(|step| step.taken.is_none())?;
            let follows = || place.checked_sub(1).is_none_or(|it| steps[it].taken.is_some());
            let can_be_next = (step.branching.begins_branch || follows())
                && matching.of(step.branching) == matching.of(new);
            let (known, immediate, _) = can_be_next.then(|| step_at(lines, step.at))??;
            (known == title).then_some((place, immediate))
        };
        let candidates = || std::iter::once(self.next).chain(0..steps.len()).filter_map(read);
        let was_here =
            |&(place, _): &(usize, _)| places.contains(&(new.place, steps[place].branching.place));
        let known = places.range((new.place, 0)..=(new.place, u32::MAX)).next();
        let (place, immediate) =
            known.and_then(|_| candidates().find(was_here)).or_else(|| candidates().next())?;
        (self.branched[place].taken, self.next) = (Some(new), place + 1);
        Some((self.first() + place as StepId, immediate))
    }

    /// The first step of a round with branches.
    fn first(&self) -> StepId {
        self.steps - self.branched.len() as StepId
    }

    pub(super) fn note_pinned(&mut self, step: StepId, pinned_at: u32) {
        let step = step.checked_sub(self.first()).and_then(|it| self.branched.get_mut(it as usize));
        if let Some(taken) = step.and_then(|step| step.taken.as_mut()) {
            taken.pinned_at = pinned_at;
        }
    }

    /// Checks the twins that `matching` could only guess between. They are right if they lie as far
    /// apart in the future as they did, in the same order. What it finds goes into `places`.
    pub(super) fn check_twins(
        &self,
        lines: &[u8],
        matching: Matching,
        places: &mut Places,
    ) -> Result<(), Failure> {
        let pair = |step: &BranchedStep| Some((step.taken?, step.branching));
        let is_guess = |step: &&BranchedStep| step.branching.needs < matching;
        let Some(place) = self.branched.iter().position(|it| is_guess(&it)) else { return Ok(()) };
        let guesses = self.branched.iter().filter(is_guess).map(pair);
        // A step that was not taken is another misfit.
        let Some(mut guesses) = guesses.collect::<Option<Vec<_>>>() else { return Ok(()) };
        let have_moved_alike = |pairs: &[(Branching, Branching)]| {
            let shift =
                |(new, old): (Branching, Branching)| new.pinned_at.wrapping_sub(old.pinned_at);
            pairs.iter().all(|&(new, old)| {
                new.pinned_at.min(old.pinned_at) > 0 && shift((new, old)) == shift(pairs[0])
            })
        };
        if have_moved_alike(&guesses) {
            places.extend(
                self.branched.iter().filter_map(pair).map(|(new, old)| (new.place, old.place)),
            );
            return Ok(());
        }
        let mut olds: Vec<_> = guesses.iter().map(|&(_, old)| old).collect();
        olds.sort_by_key(|old| old.pinned_at);
        guesses.sort_by_key(|(new, _)| new.pinned_at);
        guesses.iter_mut().zip(olds).for_each(|(pair, old)| pair.1 = old);
        if have_moved_alike(&guesses) {
            places.extend(guesses.iter().map(|(new, old)| (new.place, old.place)));
        }
        Err(Failure::EditedTwins(describe(lines, self.first() + place as StepId)))
    }

    /// Which step of the round was pinned here, if that is not the one that `step` was taken for.
    pub(super) fn correct_guess(
        &self,
        lines: &[u8],
        step: StepId,
        pinned_at: u32,
    ) -> Result<Option<StepId>, Failure> {
        let first = self.first();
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
    fn has_guessed_a_result(&self, lines: &[u8]) -> bool {
        let answer =
            |it: &BranchedStep| step_at(lines, it.at).and_then(|(_, it, _)| Some(it?.answer));
        let mut firsts = BTreeMap::new();
        self.branched.iter().any(|step| {
            let first =
                *firsts.entry((step.branching.place, step.branching.argument)).or_insert(step);
            first.taken.is_some() && first.is_twin_of(step, lines) && answer(first) != answer(step)
        })
    }

    /// The first step of the round that has yet to be taken.
    fn untaken<'a>(&self, lines: &'a [u8]) -> Option<Title<'a>> {
        let branched = self.branched.iter().skip(self.next).chain(&self.branched);
        let mut untaken = branched.filter(|step| step.taken.is_none()).map(|step| step.at);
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
            _ if self.branched.iter().any(|step| step.taken.is_none()) => {}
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
