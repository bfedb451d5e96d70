//! What a running node keeps beside its state: mostly an async leaf's named steps and waits.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::mem;

use serde::{Deserialize, Serialize};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::alarms::Alarms;
use super::ports::Ports;
use super::wide::Wide;
use crate::Outcome;
use crate::base::Name;
use crate::base::codec::{self, CodecError, Record};
use crate::base::literal::Literal;
use crate::base::time::{FrameStamp, Time};

/// The first record has a place in the agent's block. Any more go to the heap.
#[derive(Default)]
pub(crate) enum Records {
    #[default]
    None,
    Step(Literal, Record),
    Wait(Literal, NamedWait),
    Progress(Record),
    Many(Box<Details>),
}

#[derive(Default)]
pub(crate) struct Details {
    journal: Vec<(Name, Line)>,
    /// Where each name is in a journal that is too long to search.
    places: HashMap<Name, usize>,
    progress: Option<Record>,
    /// The count in this activation's idempotency key, once it has taken one.
    pub(crate) activation: Option<u64>,
    /// Cancels the stop token if the leaf is dropped.
    token: Option<(CancellationToken, DropGuard)>,
    pub(crate) alarms: Alarms,
    /// The last frame in which the leaf spent all its tokio budget.
    pub(crate) spent_in: FrameStamp,
    pub(crate) ports: Ports,
    pub(crate) wide: Option<Box<Wide>>,
}

pub(crate) enum Line {
    /// `is_replay` holds from a restore until the leaf comes to this wait again.
    Wait {
        wait: NamedWait,
        is_replay: bool,
    },
    Step(Record),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum NamedWait {
    Until(Time),
    Over(Outcome),
}

/// The longest journal that is searched line by line.
const SHORT: usize = 16;
/// How many spare details a thread keeps, so that a steady frame allocates nothing.
const MAX_SPARES: usize = 1024;

thread_local! {
    #[expect(clippy::vec_box, reason = "it is the boxes that are kept")]
    static SPARES: RefCell<Vec<Box<Details>>> = const { RefCell::new(Vec::new()) };
}

/// Works on the records in `cell`, which are out of it meanwhile.
#[inline(always)]
pub(crate) fn with_taken<T>(cell: &Cell<Records>, work: impl FnOnce(&mut Records) -> T) -> T {
    let mut records = cell.take();
    let result = work(&mut records);
    // Nearly always nothing is there, and a call to drop it would keep the moves from being elided.
    if let stand_in @ Records::None = cell.replace(records) {
        mem::forget(stand_in);
    }
    result
}

impl Records {
    pub(crate) fn existing_details(&mut self) -> Option<&mut Details> {
        match self {
            Self::Many(details) => Some(details),
            _ => None,
        }
    }

    pub(crate) fn details(&mut self) -> &mut Details {
        if self.existing_details().is_none() {
            let spare = SPARES.try_with(|spares| spares.borrow_mut().pop());
            let mut details = spare.ok().flatten().unwrap_or_default();
            match mem::take(self) {
                Self::Step(name, result) => {
                    _ = details.write(name.as_str().into(), Line::Step(result))
                }
                Self::Wait(name, wait) => _ = details.write(name.as_str().into(), Line::new(wait)),
                Self::Progress(progress) => details.progress = Some(progress),
                Self::None | Self::Many(_) => {}
            }
            *self = Self::Many(details);
        }
        self.existing_details().expect("they were just made")
    }

    /// Drops them, and keeps their room for another node.
    pub(crate) fn recycle(self) {
        let Self::Many(mut details) = self else { return };
        if details.journal.len() <= SHORT && details.wide.is_none() {
            (details.token, details.activation) = (None, None);
            (details.progress, details.spent_in) = (None, FrameStamp::default());
            details.journal.clear();
            details.alarms.clear();
            details.ports.reset(std::iter::empty());
            let _ = SPARES.try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() < MAX_SPARES {
                    spares.push(details);
                }
            });
        }
    }

    /// The result of the step of this name.
    #[inline]
    pub(crate) fn step(&mut self, name: &str) -> Option<&mut Record> {
        match self {
            Self::Step(known, result) if known.as_str() == name => Some(result),
            Self::Many(details) => match details.line(name)? {
                Line::Step(result) => Some(result),
                Line::Wait { .. } => None,
            },
            _ => None,
        }
    }

    /// The wait of this name, the first time that it is asked for after a restore.
    pub(crate) fn take_replay(&mut self, name: &str) -> Option<NamedWait> {
        match self.existing_details()?.line(name)? {
            Line::Wait { wait, is_replay } => mem::take(is_replay).then_some(*wait),
            Line::Step(_) => None,
        }
    }

    /// Adds or replaces the line of this name, and gives its place in the journal.
    pub(crate) fn write(&mut self, name: Name, line: Line) -> usize {
        let fits = match self {
            Self::None => true,
            Self::Step(known, _) | Self::Wait(known, _) => known.as_str() == name,
            Self::Progress(_) | Self::Many(_) => false,
        };
        *self = match (Literal::of(&name).filter(|_| fits), line) {
            (Some(name), Line::Step(result)) => Self::Step(name, result),
            (Some(name), Line::Wait { wait, .. }) => Self::Wait(name, wait),
            (None, line) => return self.details().write(name, line),
        };
        0
    }

    /// Replaces the line at a place that [`write`](Self::write) gave.
    pub(crate) fn rewrite(&mut self, place: usize, wait: NamedWait) {
        match self {
            Self::Step(name, _) | Self::Wait(name, _) => *self = Self::Wait(*name, wait),
            Self::Many(details) if place < details.journal.len() => {
                details.journal[place].1 = Line::new(wait);
            }
            // The wait has strayed from another leaf.
            _ => {}
        }
    }

    pub(crate) fn progress(&mut self) -> Option<&mut Record> {
        match self {
            Self::Progress(progress) => Some(progress),
            _ => self.existing_details()?.progress.as_mut(),
        }
    }

    pub(crate) fn set_progress(&mut self, progress: Record) {
        match self {
            Self::None | Self::Progress(_) => *self = Self::Progress(progress),
            _ => self.details().progress = Some(progress),
        }
    }

    /// When the first pending named wait ends.
    pub(crate) fn named_deadline(&self) -> Option<Time> {
        match self {
            Self::Wait(_, NamedWait::Until(deadline)) => Some(*deadline),
            Self::Many(details) => {
                let pending = details.journal.iter().filter_map(|(_, line)| match line {
                    Line::Wait { wait: NamedWait::Until(deadline), .. } => Some(*deadline),
                    _ => None,
                });
                pending.min()
            }
            _ => None,
        }
    }

    /// Gives `keep` a copy for any thread to encode, unless there are none. Returns `false` if they
    /// must be encoded now instead, since they are many or hold a type of the user's.
    #[inline(always)]
    pub(crate) fn copy_plain(&self, keep: impl FnOnce(Self)) -> bool {
        let copy = match self {
            Self::Step(name, result) => result.plain_copy().map(|copy| Self::Step(*name, copy)),
            Self::Wait(name, wait) => Some(Self::Wait(*name, *wait)),
            Self::Progress(progress) => progress.plain_copy().map(Self::Progress),
            Self::None | Self::Many(_) => None,
        };
        copy.map(keep).is_some() || matches!(self, Self::None)
    }

    /// Appends them as postcard would an `Option<SavedRecords>`.
    pub(crate) fn append(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let wait = |name: &str, wait: NamedWait, out: &mut Vec<u8>| {
            codec::append_compactly(&(name, SavedLine::Wait(wait)), out)
        };
        let value = |value: &Record, out: &mut Vec<u8>| {
            out.push(1);
            codec::append_with_length(out, |out| value.append(out))
        };
        let step = |name: &str, result: &Record, out: &mut Vec<u8>| {
            codec::append_compactly(&name, out).and_then(|()| value(result, out))
        };
        let (lines, progress, activation) = match self {
            Self::None => return codec::append_compactly(&None::<()>, out),
            Self::Step(..) | Self::Wait(..) => (1, None, None),
            Self::Progress(progress) => (0, Some(progress), None),
            Self::Many(many) => (many.journal.len(), many.progress.as_ref(), many.activation),
        };
        codec::append_compactly(&Some(lines), out)?;
        match self {
            Self::None | Self::Progress(_) => {}
            Self::Step(name, result) => step(name.as_str(), result, out)?,
            Self::Wait(name, until) => wait(name.as_str(), *until, out)?,
            Self::Many(many) => many.journal.iter().try_for_each(|(name, line)| match line {
                Line::Wait { wait: until, .. } => wait(name, *until, out),
                Line::Step(result) => step(name, result, out),
            })?,
        }
        match progress {
            Some(progress) => value(progress, out)?,
            None => out.push(0),
        }
        codec::append_compactly(&activation, out)
    }
}

impl Line {
    pub(crate) fn new(wait: NamedWait) -> Self {
        Self::Wait { wait, is_replay: false }
    }
}

impl Details {
    fn place(&self, name: &str) -> Option<usize> {
        match self.journal.len() {
            ..=SHORT => self.journal.iter().position(|(known, _)| known == name),
            _ => self.places.get(name).copied(),
        }
    }

    fn line(&mut self, name: &str) -> Option<&mut Line> {
        self.place(name).map(|place| &mut self.journal[place].1)
    }

    fn write(&mut self, name: Name, line: Line) -> usize {
        if let Some(place) = self.place(&name) {
            self.journal[place].1 = line;
            return place;
        }
        self.journal.push((name, line));
        if self.journal.len() > SHORT {
            let unlisted = self.journal.iter().enumerate().skip(self.places.len());
            self.places.extend(unlisted.map(|(place, (name, _))| (name.clone(), place)));
        }
        self.journal.len() - 1
    }

    pub(crate) fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub(crate) fn token(&mut self) -> CancellationToken {
        let (token, _) = self.token.get_or_insert_with(|| {
            let token = CancellationToken::new();
            (token.clone(), token.drop_guard())
        });
        token.clone()
    }

    /// The leaf has ended by itself, which is no stop.
    pub(crate) fn spare_token(&mut self) {
        if let Some((_, guard)) = self.token.take() {
            guard.disarm();
        }
    }

    pub(crate) fn deliver_stop(&mut self) {
        if let Some((token, _)) = &self.token {
            token.cancel();
        }
        self.alarms.ring_all();
    }
}

#[derive(Deserialize)]
pub(crate) struct SavedRecords {
    journal: Vec<(String, SavedLine)>,
    progress: Option<Vec<u8>>,
    activation: Option<u64>,
}

#[derive(Serialize, Deserialize)]
enum SavedLine {
    Wait(NamedWait),
    Step(Vec<u8>),
}

impl From<SavedRecords> for Records {
    fn from(saved: SavedRecords) -> Self {
        let mut records = Self::None;
        let details = records.details();
        for (name, line) in saved.journal {
            let line = match line {
                SavedLine::Wait(wait) => Line::Wait { wait, is_replay: true },
                SavedLine::Step(result) => Line::Step(Record::encoded(result)),
            };
            details.write(name.into(), line);
        }
        details.progress = saved.progress.map(Record::encoded);
        details.activation = saved.activation;
        records
    }
}
