//! The lines of a journal. Every serde type here is stored data, by the order of its fields and
//! variants.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Halt;
use crate::base::codec::{self, CodecError, UNIT};
use crate::cx::notes::note;
use crate::snapshot::record::Bytes;

/// Counts a journal's steps from 0.
pub(super) type StepId = u32;

/// The method of `Routine` that took a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    With,
    Wait,
    Receive,
    Call,
    Run,
    Request,
    ExitOf,
    Section,
    Laps,
    Version,
    Now,
    Random,
    Get,
    Set,
    Send,
    Spawn,
    SpawnOwned,
    SetCue,
    TryReceive,
    GoToZone,
}

/// What a replay knows a step by. It displays as the code that takes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Title<'a> {
    kind: Kind,
    #[serde(borrow)]
    name: Bytes<'a>,
}

impl<'a> Title<'a> {
    pub(super) fn new(kind: Kind, name: &'a str) -> Self {
        Self { kind, name: Bytes(name.as_bytes()) }
    }

    /// Tells a recorder of a step that does what only the game's code knows.
    #[inline]
    pub(super) fn note(self) {
        if matches!(self.kind, Kind::With | Kind::Call | Kind::Request) {
            note(format_args!("step {self}"));
        }
    }

    /// Whether the step's [`argument`](Branching::argument) is an agent's id.
    pub(super) fn is_about_an_agent(self) -> bool {
        matches!(self.kind, Kind::ExitOf | Kind::Send)
    }
}

impl fmt::Display for Title<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = match self.kind {
            Kind::With => "with",
            Kind::Wait => "wait",
            Kind::Receive => "receive",
            Kind::Call => "call",
            Kind::Run => "run",
            Kind::Request => "request",
            Kind::ExitOf => "exit_of",
            Kind::Section => "section",
            Kind::Laps => "laps",
            Kind::Version => "version",
            Kind::Now => "now",
            Kind::Random => "random",
            Kind::Get => "get",
            Kind::Set => "set",
            Kind::Send => "send",
            Kind::Spawn => "spawn",
            Kind::SpawnOwned => "spawn_owned",
            Kind::SetCue => "set_cue",
            Kind::TryReceive => "try_receive",
            Kind::GoToZone => "go_to_zone",
        };
        match String::from_utf8_lossy(self.name.0) {
            name if name.is_empty() => write!(f, "`{method}`"),
            name => write!(f, "`{method}({name:?})`"),
        }
    }
}

/// What a step gave.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Answer<'a> {
    Unit,
    Value(#[serde(borrow)] Bytes<'a>),
    Halt(Halt),
}

/// An [`Answer`] that owns its value.
pub(super) type OwnAnswer = Result<Vec<u8>, Halt>;

impl<'a> Answer<'a> {
    pub(super) fn new(result: Result<&'a [u8], Halt>) -> Self {
        match result {
            Ok(UNIT) => Self::Unit,
            Ok(value) => Self::Value(Bytes(value)),
            Err(halt) => Self::Halt(halt),
        }
    }

    pub(super) fn of(own: &'a OwnAnswer) -> Self {
        Self::new(own.as_deref().map_err(|halt| *halt))
    }

    pub(super) fn bytes(self) -> Result<&'a [u8], Halt> {
        match self {
            Self::Unit => Ok(UNIT),
            Self::Value(value) => Ok(value.0),
            Self::Halt(halt) => Err(halt),
        }
    }

    #[inline]
    pub(super) fn decode<T: DeserializeOwned>(self) -> Result<Result<T, Halt>, CodecError> {
        self.bytes().map_or_else(|halt| Ok(Err(halt)), |value| codec::decode(value).map(Ok))
    }
}

/// What a step that is not awaited gave, and where in the function's future its `Routine` was.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Immediate<'a> {
    #[serde(borrow)]
    pub(super) answer: Answer<'a>,
    pub(super) handle_at: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Line<'a> {
    /// A step that is awaited, or one that answers at once.
    Step(#[serde(borrow)] Title<'a>, Option<Immediate<'a>>),
    /// A round begins: the step that has this many after it has ended.
    End(u32, Answer<'a>),
    /// The round's steps were taken by several branches. This many [`Branching`]s follow, one for
    /// each.
    Branches(u32),
}

impl Line<'_> {
    /// Whether the first of `lines` is [`Branches`](Self::Branches), by its variant's number.
    pub(super) fn is_branches(lines: &[u8]) -> bool {
        lines.first() == Some(&2)
    }
}

/// What tells a step from one of the same title in another branch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Branching {
    /// Whether another branch may have come between the step before and this.
    pub(super) begins_branch: bool,
    /// A hash of where in the code and in the future it was taken, which holds for one build.
    pub(super) place: u32,
    /// A hash of its duration or agent.
    pub(super) argument: u32,
    /// Where in the function's future it was first polled, or zero. That too holds for one build.
    pub(super) pinned_at: u32,
    /// The laxest matching that tells it from the steps that were polled in a random order with it.
    pub(super) needs: Matching,
}

/// What must agree for a step to be one in the journal, beside its title.
///
/// A replay uses one of these throughout, and the strictest that fits. After a deploy one step may
/// have moved to where another was, but not all of them to each other's places.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

    /// The part of a step that it compares.
    pub(super) fn of(self, step: Branching) -> (u32, u32) {
        match self {
            Self::Place => (step.place, step.argument),
            Self::Argument => (0, step.argument),
            Self::Order => (0, 0),
        }
    }
}

/// Reads a record off the front of `bytes`.
#[inline(always)]
pub(super) fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let record;
    (record, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(record)
}

/// Names a step of a journal, for an error.
#[cold]
pub(super) fn describe(mut lines: &[u8], step: StepId) -> String {
    let mut titles = std::iter::from_fn(|| {
        loop {
            match take(&mut lines)? {
                Line::Step(title, _) => return Some(title),
                Line::End(..) => {}
                Line::Branches(count) => {
                    (0..count).try_for_each(|_| take::<Branching>(&mut lines).map(drop))?
                }
            }
        }
    });
    titles.nth(step as usize).map_or_else(|| "a step".to_owned(), |title| title.to_string())
}
