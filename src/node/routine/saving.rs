//! A journal's stored form. Every serde type here is stored data.

use std::task::Poll;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::journal::{Journal, Kept, Open, Section, Standing};
use super::line::{Answer, StepId};
use super::renaming::{renamed_answer, renamed_lines};
use crate::base::codec::ids::rename_in;
use crate::base::codec::{self, CodecError};
use crate::base::time::{FrameStamp, Time};
use crate::snapshot::record::Bytes;

#[derive(Deserialize)]
pub(super) struct SavedJournal<'a> {
    #[serde(borrow)]
    lines: Bytes<'a>,
    size: u32,
    open: SmallVec<[SavedOpen<'a>; 2]>,
}

#[derive(Serialize, Deserialize)]
struct SavedOpen<'a> {
    step: StepId,
    is_abandoned: bool,
    is_cleanup: bool,
    #[serde(borrow)]
    kept: SavedKept<'a>,
}

#[derive(Serialize, Deserialize)]
enum SavedKept<'a> {
    Nothing,
    Deadline(Time),
    Key(u64, u64),
    Answer(#[serde(borrow)] Answer<'a>),
    /// A tree or a section. It is read when a replay comes to it, so the bytes cannot nest deeper
    /// than the code does.
    Nested(Bytes<'a>),
}

impl Journal {
    /// Appends what postcard would for an `Option<SavedJournal>`, which is `None` until it has begun.
    pub(super) fn save(&mut self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let head = self.has_begun.then(|| (Bytes(&self.lines), self.size, self.open_count()));
        codec::append_compactly(&head, out)?;
        self.open_mut().try_for_each(|open| open.save(out))
    }

    pub(super) fn load(saved: &SavedJournal<'_>) -> Self {
        let mut journal = Self::default();
        (journal.lines, journal.size) = (renamed_lines(saved.lines.0), saved.size);
        (journal.has_begun, journal.needs_replay) = (true, true);
        for &SavedOpen { step, is_abandoned, is_cleanup, ref kept } in &saved.open {
            let kept = match *kept {
                SavedKept::Nothing => Kept::Nothing,
                SavedKept::Deadline(time) => Kept::Deadline(time),
                SavedKept::Key(node, count) => Kept::Key(node, count),
                SavedKept::Answer(answer) => Kept::Answer(renamed_answer(answer)),
                SavedKept::Nested(bytes) => Kept::Unloaded(bytes.0.to_vec()),
            };
            let standing = if is_abandoned { Standing::Abandoned } else { Standing::Awaited };
            journal.may_have_trees |= matches!(kept, Kept::Unloaded(_));
            journal.push(Open {
                step,
                standing,
                is_cleanup,
                begun_in: FrameStamp::default(),
                kept,
            });
        }
        journal
    }
}

impl Open {
    fn save(&mut self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        if let Kept::Ticket(reply) = &mut self.kept
            && let Poll::Ready(answer) = reply.poll(None)
        {
            self.kept = Kept::Answer(answer?);
        }
        let nested = match &mut self.kept {
            Kept::Tree(tree) => tree.save()?,
            Kept::Section(section) => section.save()?,
            _ => Vec::new(),
        };
        let kept = match &self.kept {
            Kept::Nothing | Kept::Ticket(_) => SavedKept::Nothing,
            Kept::Deadline(time) => SavedKept::Deadline(*time),
            Kept::Key(node, count) => SavedKept::Key(*node, *count),
            Kept::Answer(answer) => SavedKept::Answer(Answer::of(answer)),
            Kept::Tree(_) | Kept::Section(_) => SavedKept::Nested(Bytes(&nested)),
            Kept::Unloaded(bytes) => SavedKept::Nested(Bytes(bytes)),
        };
        let (step, is_cleanup) = (self.step, self.is_cleanup);
        let is_abandoned = self.standing == Standing::Abandoned;
        codec::append_compactly(&SavedOpen { step, is_abandoned, is_cleanup, kept }, out)
    }
}

impl Section {
    fn save(&mut self) -> Result<Vec<u8>, CodecError> {
        let mut bytes = Vec::new();
        codec::append_compactly(&Bytes(&self.state), &mut bytes)?;
        self.journal.save(&mut bytes).map(|()| bytes)
    }

    pub(super) fn load(bytes: &[u8]) -> Result<Self, CodecError> {
        let (Bytes(state), saved): (_, Option<_>) = codec::read_compactly(bytes)?;
        Ok(Self {
            state: rename_in(state.to_vec()),
            journal: saved.as_ref().map(Journal::load).unwrap_or_default(),
        })
    }
}
