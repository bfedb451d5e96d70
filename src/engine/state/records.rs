//! What a running node keeps beside its state: mostly an async leaf's named steps and waits.

use std::cell::{Cell, RefCell};
use std::mem;

use serde::Deserialize;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::alarms::Alarms;
use super::answer::WeakAnswer;
use super::journal::{Age, Journal, NamedWait, SavedLine, append_step, append_value, append_wait};
use super::ports::Ports;
use super::resumption::Moment;
use super::wide::Wide;
use crate::base::Name;
use crate::base::codec::ids::rename_in;
use crate::base::codec::{self, CodecError, Record};
use crate::base::literal::Literal;
use crate::base::time::{FrameStamp, Time};
use crate::{AgentId, Outcome};

/// The first record has a place in the agent's block. Any more go to the heap.
#[derive(Default)]
pub(crate) enum Records {
    #[default]
    None,
    Step(Literal, Record),
    Wait(Literal, NamedWait),
    Progress(Record),
    Ticket(WeakAnswer),
    Many(Box<Details>),
}

#[derive(Default)]
pub(crate) struct Details {
    pub(crate) journal: Journal,
    progress: Option<Record>,
    ticket: Option<WeakAnswer>,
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
                    details.journal.write_step(name.as_str().into(), result)
                }
                Self::Wait(name, wait) => {
                    _ = details.journal.write_wait(name.as_str().into(), wait)
                }
                Self::Progress(progress) => details.progress = Some(progress),
                Self::Ticket(answer) => details.ticket = Some(answer),
                Self::None | Self::Many(_) => {}
            }
            *self = Self::Many(details);
        }
        self.existing_details().expect("they were just made")
    }

    /// Drops them, and keeps their room for another node.
    pub(crate) fn recycle(self) {
        let Self::Many(mut details) = self else { return };
        if details.journal.is_short() && details.wide.is_none() {
            (details.token, details.activation) = (None, None);
            (details.progress, details.spent_in) = (None, FrameStamp::default());
            details.ticket = None;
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
            Self::Many(details) => details.journal.step(name),
            _ => None,
        }
    }

    /// Adds or replaces the step of this name.
    pub(crate) fn write_step(&mut self, name: Name, result: Record) {
        let fits = match self {
            Self::Step(known, _) => known.as_str() == name,
            _ => matches!(self, Self::None),
        };
        match Literal::of(&name).filter(|_| fits) {
            Some(name) => *self = Self::Step(name, result),
            None => self.details().journal.write_step(name, result),
        }
    }

    /// Adds or replaces the wait of this name, and gives its place in the journal.
    pub(crate) fn write_wait(&mut self, name: Name, wait: NamedWait) -> usize {
        let fits = match self {
            Self::Wait(known, _) => known.as_str() == name,
            _ => matches!(self, Self::None),
        };
        match Literal::of(&name).filter(|_| fits) {
            Some(name) => *self = Self::Wait(name, wait),
            None => return self.details().journal.write_wait(name, wait),
        }
        0
    }

    /// Replaces the wait at a place in the journal.
    pub(crate) fn rewrite(&mut self, place: usize, wait: NamedWait) {
        match self {
            Self::Wait(_, known) => *known = wait,
            Self::Many(details) => details.journal.rewrite(place, wait),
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

    /// The leaf has just replaced its progress.
    #[inline]
    pub(crate) fn note_record(&mut self, now: impl FnOnce() -> Moment) {
        if let Some(Details { journal, progress: Some(progress), .. }) = self.existing_details() {
            journal.note_record(progress, now);
        }
    }

    /// Has a save keep this answer, once it has come, as a step.
    pub(crate) fn set_ticket(&mut self, answer: WeakAnswer) {
        match self {
            Self::None => *self = Self::Ticket(answer),
            _ => self.details().ticket = Some(answer),
        }
    }

    fn answer(&self) -> Option<(&'static str, bool)> {
        let ticket = match self {
            Self::Ticket(ticket) => ticket,
            Self::Many(details) => details.ticket.as_ref()?,
            _ => return None,
        };
        ticket.upgrade()?.peek()
    }

    /// An exit that the leaf had been given, the first time that it is asked for after a restore.
    pub(crate) fn replay_exit(&mut self, id: AgentId) -> Option<Outcome> {
        self.existing_details()?.journal.exits.take_replay(id)
    }

    pub(crate) fn note_exit(&mut self, id: AgentId, outcome: Outcome) {
        self.details().journal.exits.note(id, outcome);
    }

    /// When the first pending named wait ends.
    pub(crate) fn named_deadline(&self) -> Option<Time> {
        match self {
            Self::Wait(_, NamedWait::Until(deadline)) => Some(*deadline),
            Self::Many(details) => details.journal.deadline(),
            _ => None,
        }
    }

    /// Gives `keep` a copy for any thread to encode, unless there are none. Returns `false` if they
    /// must be encoded now instead, since they are many, or hold an answer or a type of the user's.
    #[inline(always)]
    pub(crate) fn copy_plain(&self, keep: impl FnOnce(Self)) -> bool {
        let copy = match self {
            Self::Step(name, result) => result.plain_copy().map(|copy| Self::Step(*name, copy)),
            Self::Wait(name, wait) => Some(Self::Wait(*name, *wait)),
            Self::Progress(progress) => progress.plain_copy().map(Self::Progress),
            Self::Ticket(_) if self.answer().is_none() => return true,
            Self::None | Self::Ticket(_) | Self::Many(_) => None,
        };
        copy.map(keep).is_some() || matches!(self, Self::None)
    }

    /// Appends them as postcard would an `Option<SavedRecords>`.
    pub(crate) fn append(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let answer = self.answer();
        let (lines, progress, activation) = match self {
            Self::Ticket(_) if answer.is_some() => (0, None, None),
            Self::None | Self::Ticket(_) => return codec::append_compactly(&None::<()>, out),
            Self::Step(..) | Self::Wait(..) => (1, None, None),
            Self::Progress(progress) => (0, Some(progress), None),
            Self::Many(many) => (many.journal.len(), many.progress.as_ref(), many.activation),
        };
        codec::append_compactly(&Some(lines + usize::from(answer.is_some())), out)?;
        match self {
            Self::None | Self::Progress(_) | Self::Ticket(_) => {}
            Self::Step(name, result) => append_step(name.as_str(), result, out)?,
            Self::Wait(name, wait) => append_wait(name.as_str(), *wait, Age::Latest, out)?,
            Self::Many(many) => many.journal.append(out)?,
        }
        // Last, so that it takes the place of an answer that has been used.
        if let Some((step, succeeds)) = answer {
            append_step(step, &Record::new(succeeds), out)?;
        }
        match progress {
            Some(progress) => append_value(progress, out)?,
            None => out.push(0),
        }
        codec::append_compactly(&activation, out)
    }
}

impl Details {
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

impl From<SavedRecords> for Records {
    fn from(saved: SavedRecords) -> Self {
        let mut records = Self::None;
        let details = records.details();
        let progress = saved.progress.map(rename_in);
        details.journal.load(saved.journal, progress.as_deref());
        details.progress = progress.map(Record::encoded);
        details.activation = saved.activation;
        records
    }
}
