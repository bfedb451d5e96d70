//! What an async leaf keeps beside its future, if it needs more than a few flags.

use std::task::Waker;

use serde::{Deserialize, Serialize};
use slab::Slab;
use smallvec::SmallVec;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::scope::Scope;
use crate::Outcome;
use crate::base::Name;
use crate::base::codec::{CodecError, Stored};
use crate::base::time::{FrameStamp, Time};

#[derive(Default)]
pub(crate) struct Notes {
    /// Cancels the stop token if the leaf is dropped.
    token: Option<(CancellationToken, DropGuard)>,
    /// Waits that are polled under a combinator's waker, which has to be told when they are due.
    pub(crate) alarms: Slab<Alarm>,
    /// Named waits and steps.
    pub(crate) journal: SmallVec<[(Name, Line); 2]>,
    pub(crate) progress: Option<Stored>,
    /// The count in this activation's idempotency key, once it has taken one.
    pub(crate) activation: Option<u64>,
    /// The last frame in which the leaf spent all its [budget](super::budget).
    pub(super) spent_in: FrameStamp,
    /// The children of a user's own composite.
    pub(crate) ports: SmallVec<[Port; 12]>,
}

pub(crate) struct Alarm {
    pub(crate) at: Time,
    pub(crate) set_in: FrameStamp,
    /// Whether the wait must outlast that frame.
    pub(crate) is_held: bool,
    /// `None` once it has rung.
    pub(crate) waker: Option<Waker>,
}

pub(crate) enum Line {
    /// `is_replay` holds from a restore until the leaf comes to this wait again.
    Wait {
        wait: NamedWait,
        is_replay: bool,
    },
    Step(Stored),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum NamedWait {
    Until(Time),
    Over(Outcome),
}

/// How things stand between a user's composite and one of its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Port {
    /// Nobody awaits the child. If it is running, it has to stop.
    #[default]
    Idle,
    /// The child is to begin, once those that are stopping have ended.
    Wanted,
    Running,
    Ended(Outcome),
    /// The child was running when the composite's future began, and can be awaited again.
    Restored,
}

impl Notes {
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
        self.ring_alarms(|_| true);
    }

    pub(crate) fn ring_due_alarms(&mut self, scope: &Scope<'_>) {
        self.ring_alarms(|alarm| match alarm.at {
            Time::NEXT_FRAME => alarm.set_in != scope.frame,
            at => at <= scope.now,
        });
    }

    pub(crate) fn ring_alarms(&mut self, is_due: impl Fn(&Alarm) -> bool) {
        for (_, alarm) in self.alarms.iter_mut().filter(|(_, alarm)| is_due(alarm)) {
            if let Some(waker) = alarm.waker.take() {
                waker.wake();
            }
        }
    }

    pub(crate) fn earliest_alarm(&self) -> Time {
        let set = self.alarms.iter().filter(|(_, alarm)| alarm.waker.is_some());
        set.map(|(_, alarm)| alarm.at).fold(Time::NEVER, Time::min)
    }

    /// When the first pending named wait ends.
    pub(crate) fn named_deadline(&self) -> Option<Time> {
        let pending = self.journal.iter().filter_map(|(_, line)| match line {
            Line::Wait { wait: NamedWait::Until(deadline), .. } => Some(*deadline),
            _ => None,
        });
        pending.min()
    }

    pub(crate) fn line(&mut self, name: &str) -> Option<&mut Line> {
        let found = self.journal.iter_mut().find(|(known, _)| known == name);
        found.map(|(_, line)| line)
    }

    pub(crate) fn write_line(&mut self, name: &Name, line: Line) {
        match self.line(name) {
            Some(old) => *old = line,
            None => self.journal.push((name.clone(), line)),
        }
    }

    pub(crate) fn save(&self) -> Result<SavedNotes, CodecError> {
        let mut journal = Vec::new();
        for (name, line) in &self.journal {
            let line = match line {
                Line::Wait { wait, .. } => Some(SavedLine::Wait(*wait)),
                Line::Step(result) => result.to_bytes().transpose()?.map(SavedLine::Step),
            };
            journal.extend(line.map(|line| (name.to_string(), line)));
        }
        Ok(SavedNotes {
            journal,
            progress: self.progress.as_ref().and_then(Stored::to_bytes).transpose()?,
            activation: self.activation,
        })
    }

    pub(crate) fn load(saved: SavedNotes) -> Self {
        let line = |(name, line): (String, SavedLine)| {
            let line = match line {
                SavedLine::Wait(wait) => Line::Wait { wait, is_replay: true },
                SavedLine::Step(result) => Line::Step(Stored::Encoded(result)),
            };
            (name.into(), line)
        };
        Self {
            journal: saved.journal.into_iter().map(line).collect(),
            progress: saved.progress.map(Stored::Encoded),
            activation: saved.activation,
            ..Self::default()
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedNotes {
    journal: Vec<(String, SavedLine)>,
    progress: Option<Vec<u8>>,
    activation: Option<u64>,
}

#[derive(Serialize, Deserialize)]
enum SavedLine {
    Wait(NamedWait),
    Step(Vec<u8>),
}
