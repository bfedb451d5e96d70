//! A leaf's named steps and waits, and which of the waits it replays after a restore.
//!
//! A name has one step and one wait, which is its latest. A leaf that starts again replays each wait
//! once. That is wrong for a wait of an earlier lap of a loop, so the journal counts a *lap* at each
//! `record`, and forgets such waits as the leaf's [`Resumption`] says.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::heard_exits::HeardExits;
use super::resumption::{Moment, Phase, Resumption};
use crate::base::Name;
use crate::base::codec::ids::rename_in;
use crate::base::codec::{self, CodecError, Record};
use crate::base::time::Time;
use crate::{AgentId, Outcome};

#[derive(Default)]
pub(crate) struct Journal {
    lines: Vec<(Name, Line)>,
    /// Where each name is, by [`Kind`], in a journal that is too long to search.
    places: [HashMap<Name, usize>; 2],
    lap: u32,
    /// From a restore until the leaf has moved on, if it had both progress and waits.
    resumption: Option<Box<Resumption>>,
    pub(super) exits: HeardExits,
}

enum Line {
    Wait(WaitLine),
    Step(Record),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Wait,
    Step,
}

struct WaitLine {
    wait: NamedWait,
    age: Age,
    /// The lap in which an [`Age::Latest`] wait began.
    lap: u32,
    /// From a restore until the leaf comes to this wait again.
    is_replay: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum NamedWait {
    Until(Time),
    Over(Outcome),
    /// It was dropped before it ended, as the loser of a `select!` is.
    Lost,
}

/// How a wait stands to the leaf's last `record`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Age {
    /// It began after that.
    Latest,
    /// It ended before that.
    Earlier,
    /// It was pending at some `record`, as a time limit around a loop is.
    Spanning,
}

#[derive(Serialize, Deserialize)]
pub(super) enum SavedLine {
    /// Of [`Age::Latest`].
    Wait(NamedWait),
    Step(Vec<u8>),
    OlderWait(NamedWait, Age),
    /// It has no name.
    Exit(AgentId, Outcome),
}

/// The longest journal that is searched line by line.
const SHORT: usize = 16;

impl Line {
    fn kind(&self) -> Kind {
        match self {
            Self::Wait(_) => Kind::Wait,
            Self::Step(_) => Kind::Step,
        }
    }
}

impl WaitLine {
    fn is_pending(&self) -> bool {
        matches!(self.wait, NamedWait::Until(_))
    }

    /// What a leaf records on its way back to a wait does not age that wait.
    fn age(&self, lap: u32) -> Age {
        match self.age {
            Age::Latest if self.lap != lap && !self.is_replay => {
                if self.is_pending() {
                    Age::Spanning
                } else {
                    Age::Earlier
                }
            }
            age => age,
        }
    }

    /// Whether the leaf must come to it before it can be back where it was saved.
    fn is_landmark(&self) -> bool {
        self.is_replay && self.age == Age::Latest && !matches!(self.wait, NamedWait::Lost)
    }

    /// Whether a leaf in this phase can no longer mean this wait by its name.
    fn is_stale(&self, phase: Phase) -> bool {
        self.is_replay
            && match self.age {
                Age::Earlier => phase >= Phase::Back,
                Age::Spanning if self.is_pending() => false,
                Age::Latest | Age::Spanning => phase == Phase::MovedOn,
            }
    }
}

impl Journal {
    /// How many lines it is saved as.
    pub(super) fn len(&self) -> usize {
        self.lines.len() + self.exits.iter().count()
    }

    /// Whether it is small enough for its room to be kept for another leaf.
    pub(super) fn is_short(&self) -> bool {
        self.lines.len() <= SHORT
    }

    /// It must be [short](Self::is_short).
    pub(super) fn clear(&mut self) {
        self.lines.clear();
        self.exits.clear();
        (self.lap, self.resumption) = (0, None);
    }

    fn place(&self, name: &str, kind: Kind) -> Option<usize> {
        if self.is_short() {
            self.lines.iter().position(|(known, line)| line.kind() == kind && known == name)
        } else {
            self.places[kind as usize].get(name).copied()
        }
    }

    fn line(&mut self, name: &str, kind: Kind) -> Option<&mut Line> {
        self.place(name, kind).map(|place| &mut self.lines[place].1)
    }

    fn write(&mut self, name: Name, line: Line) -> usize {
        if let Some(place) = self.place(&name, line.kind()) {
            self.lines[place].1 = line;
            return place;
        }
        self.lines.push((name, line));
        if !self.is_short() {
            let listed = self.places.iter().map(HashMap::len).sum();
            for (place, (name, line)) in self.lines.iter().enumerate().skip(listed) {
                self.places[line.kind() as usize].insert(name.clone(), place);
            }
        }
        self.lines.len() - 1
    }

    fn waits(&self) -> impl Iterator<Item = &WaitLine> {
        self.lines.iter().filter_map(|(_, line)| match line {
            Line::Wait(line) => Some(line),
            Line::Step(_) => None,
        })
    }

    pub(super) fn step(&mut self, name: &str) -> Option<&mut Record> {
        match self.line(name, Kind::Step)? {
            Line::Step(result) => Some(result),
            Line::Wait(_) => None,
        }
    }

    pub(super) fn write_step(&mut self, name: Name, result: Record) {
        self.write(name, Line::Step(result));
    }

    /// Gives the wait's place.
    pub(super) fn write_wait(&mut self, name: Name, wait: NamedWait) -> usize {
        let line = WaitLine { wait, age: Age::Latest, lap: self.lap, is_replay: false };
        self.write(name, Line::Wait(line))
    }

    /// Replaces the wait at `place`, which keeps its age.
    pub(super) fn rewrite(&mut self, place: usize, wait: NamedWait) {
        // There is none if the wait has strayed from another leaf.
        if let Some((_, Line::Wait(line))) = self.lines.get_mut(place) {
            if line.age(self.lap) == Age::Spanning {
                line.age = Age::Spanning;
            }
            line.wait = wait;
        }
    }

    /// When the first pending wait ends.
    pub(super) fn deadline(&self) -> Option<Time> {
        let deadlines = self.waits().filter_map(|line| match line.wait {
            NamedWait::Until(deadline) => Some(deadline),
            NamedWait::Over(_) | NamedWait::Lost => None,
        });
        deadlines.min()
    }

    /// The wait of this name and its place, the first time that it is asked for after a restore.
    pub(crate) fn take_replay(&mut self, name: &str, now: Moment) -> Option<(NamedWait, usize)> {
        self.catch_up(now);
        let place = self.place(name, Kind::Wait)?;
        let Line::Wait(line) = &mut self.lines[place].1 else { return None };
        let phase = self.resumption.as_ref().map_or(Phase::Unread, |it| it.phase());
        if !line.is_replay || line.is_stale(phase) {
            return None;
        }
        if let Some(resumption) = self.resumption.as_mut().filter(|_| line.is_landmark()) {
            resumption.reach_latest_wait();
        }
        (line.is_replay, line.lap) = (false, self.lap);
        Some((line.wait, place))
    }

    /// Whether a restored leaf has yet to come back to a wait that it was in.
    pub(crate) fn has_wait_to_resume(&self) -> bool {
        self.lines.iter().any(|(_, line)| {
            matches!(line, Line::Wait(WaitLine { wait: NamedWait::Until(_), is_replay: true, .. }))
        })
    }

    /// The leaf reads its progress.
    pub(crate) fn note_read(&mut self, now: Moment) {
        self.resumption.iter_mut().for_each(|resumption| resumption.read(now));
    }

    /// The leaf has replaced its progress with this.
    #[inline]
    pub(super) fn note_record(&mut self, progress: &Record, now: impl FnOnce() -> Moment) {
        self.lap = self.lap.wrapping_add(1);
        if let Some(resumption) = &mut self.resumption {
            let now = now();
            resumption.record(progress, now);
            self.catch_up(now);
        }
    }

    /// Forgets the stale waits of a leaf that has moved on, which then needs no more following.
    fn catch_up(&mut self, now: Moment) {
        if self.resumption.take_if(|it| it.catch_up(now) == Phase::MovedOn).is_some() {
            for (_, line) in &mut self.lines {
                if let Line::Wait(line) = line
                    && line.is_stale(Phase::MovedOn)
                {
                    (line.wait, line.is_replay) = (NamedWait::Lost, false);
                }
            }
        }
    }

    /// Appends each line as postcard would a `(String, SavedLine)`.
    pub(super) fn append(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        for (id, outcome) in self.exits.iter() {
            codec::append_compactly(&("", SavedLine::Exit(id, outcome)), out)?;
        }
        let phase = self.resumption.as_ref().map_or(Phase::Unread, |it| it.phase_after_poll());
        self.lines.iter().try_for_each(|(name, line)| match line {
            Line::Step(result) => append_step(name, result, out),
            Line::Wait(line) if line.is_stale(phase) => {
                append_wait(name, NamedWait::Lost, Age::Earlier, out)
            }
            Line::Wait(line) => append_wait(name, line.wait, line.age(self.lap), out),
        })
    }

    /// Fills an empty journal. `progress` is what was saved with the lines.
    pub(super) fn load(&mut self, lines: Vec<(String, SavedLine)>, progress: Option<&[u8]>) {
        let replay = |wait, age| Line::Wait(WaitLine { wait, age, lap: 0, is_replay: true });
        for (name, line) in lines {
            let line = match line {
                SavedLine::Wait(wait) => replay(wait, Age::Latest),
                SavedLine::OlderWait(wait, age) => replay(wait, age),
                SavedLine::Step(result) => Line::Step(Record::encoded(rename_in(result))),
                SavedLine::Exit(id, outcome) => {
                    self.exits.load(id.renamed(), outcome);
                    continue;
                }
            };
            self.write(name.into(), line);
        }
        let has_landmark = self.waits().any(WaitLine::is_landmark);
        let progress = progress.filter(|_| self.waits().next().is_some());
        self.resumption = progress.map(|saved| Box::new(Resumption::new(saved, has_landmark)));
    }
}

pub(super) fn append_wait(
    name: &str,
    wait: NamedWait,
    age: Age,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    let line = match age {
        Age::Latest => SavedLine::Wait(wait),
        Age::Earlier | Age::Spanning => SavedLine::OlderWait(wait, age),
    };
    codec::append_compactly(&(name, line), out)
}

pub(super) fn append_step(
    name: &str,
    result: &Record,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    codec::append_compactly(&name, out).and_then(|()| append_value(result, out))
}

/// Appends what postcard would for `Some` of the value's bytes, or for a [`SavedLine::Step`].
pub(super) fn append_value(value: &Record, out: &mut Vec<u8>) -> Result<(), CodecError> {
    out.push(1);
    codec::append_with_length(out, |out| value.append(out))
}
