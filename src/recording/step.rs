//! The smallest things that are recorded. All of this is part of the file's format, so variants are
//! only ever added, and at the end.

use std::fmt::{self, Write};
use std::iter;

use serde::{Deserialize, Serialize};

use crate::base::codec::{CodecError, append_compactly};
use crate::base::envelope::take_record;
use crate::base::json::readable;
use crate::model::node_id::NodeId;
use crate::{AgentId, Ending, FormatError, Outcome, StopCause};

/// Of a note, an error's message, a label or a name.
pub(super) const MAX_TEXT: usize = 512;
const MAX_VALUE: usize = 1024;
pub(crate) const MAX_SCORES: usize = 256;
/// Of the shared boards above an agent's own.
pub(crate) const MAX_BOARDS: usize = 8;

/// A hash of a tree's outline. Trees that are built alike share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TreeId(#[serde(with = "postcard::fixint::le")] pub(super) u64);

/// Shared boards are numbered as the recorder meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct BoardId(pub(super) u64);

/// An [`AgentId`] in few bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShortId(u32, u32);

impl From<AgentId> for ShortId {
    fn from(id: AgentId) -> Self {
        Self(id.index, id.generation)
    }
}

impl From<ShortId> for AgentId {
    fn from(ShortId(index, generation): ShortId) -> Self {
        Self { index, generation }
    }
}

/// One thing that happened to an agent. A *turn* is a run of them, which is recorded as a whole.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Step<'a> {
    /// The nodes of the turn's later steps are in this tree.
    In(TreeId),
    Started(NodeId),
    /// It ends those of its `descendants` that are still running, too.
    Ended {
        node: NodeId,
        descendants: u32,
        outcome: Outcome,
    },
    Answered(NodeId, bool),
    /// What is running at or below `node` is asked to stop.
    Stop {
        node: NodeId,
        cause: StopCause,
        by: Option<NodeId>,
    },
    GraceExpired(NodeId),
    Scores(NodeId, Vec<f32>),
    Note(NodeId, &'a str),
    /// Why the node is about to fail. An empty one takes the last back.
    Reason(NodeId, &'a str),
    Error(NodeId, &'a str),
    Breakpoint(NodeId),
    /// This tree is the agent's own from now on. `Running` steps follow, and nothing else is running.
    Began(Beginning),
    Running(NodeId),
    /// The shared boards above the agent's own, nearest first.
    Boards(Vec<BoardId>),
    Message {
        topic: &'a str,
        value: Value<'a>,
        from: Option<ShortId>,
        was_refused: bool,
    },
    Read(&'a str),
    Discarded(&'a str),
    Paused(bool),
    SentTo(&'a str),
    Left(Ending, Outcome),
    /// With the reason, if that zone has sent it back.
    CameFrom(&'a str, Option<&'a str>),
    TurnedAway(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Beginning {
    Spawned,
    Restored,
    /// It was there before the recorder.
    Found,
    Switched,
    Reloaded,
    /// What came before has been dropped.
    AfterGap,
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub(super) fn append_to(&self, out: &mut Vec<u8>) {
        // Most steps are a few numbers below 128, each of which postcard writes as one byte.
        let small = |NodeId(node)| u8::try_from(node).ok().filter(|node| *node < 0x80);
        let start = out.len();
        match *self {
            Self::In(TreeId(tree)) => {
                out.push(0);
                out.extend(tree.to_le_bytes());
            }
            Self::Started(node) if let Some(node) = small(node) => out.extend([1, node]),
            Self::Ended { node, descendants, outcome }
                if let (Some(node), Some(count)) = (small(node), small(NodeId(descendants))) =>
            {
                match outcome {
                    Ok(()) => out.extend([2, node, count, 0]),
                    Err(halt) => out.extend([2, node, count, 1, halt as u8]),
                }
            }
            Self::Answered(node, answer) if let Some(node) = small(node) => {
                out.extend([3, node, answer.into()]);
            }
            _ => return append(self, out),
        }
        debug_assert_eq!(postcard::to_stdvec(self).as_deref(), Ok(&out[start..]));
    }

    /// The steps of a turn. An error is the last item.
    pub(super) fn all_in(mut turn: &'a [u8]) -> impl Iterator<Item = Result<Self, FormatError>> {
        iter::from_fn(move || {
            let taken = (!turn.is_empty()).then(|| take_record(turn))?;
            turn = taken.as_ref().map_or(&[], |(_, rest)| rest);
            Some(taken.map(|(step, _)| step))
        })
    }
}

/// One change of a key.
#[derive(Serialize, Deserialize)]
pub(crate) struct KeyWrite<'a> {
    pub(crate) by: Writer,
    /// Counts its board's changes. Two threads' writes can be filed in the other order.
    pub(crate) number: u64,
    /// `None` if it was unset.
    #[serde(borrow)]
    pub(crate) value: Option<Value<'a>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Writer {
    /// The recorder found the key so.
    Nobody,
    /// Any code outside the stage's leaves.
    Game,
    /// An agent, after so many steps of a turn that is recorded next, or with 0 outside any.
    Agent(ShortId, u32),
}

/// A key's value or a message.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value<'a> {
    /// In MessagePack.
    Stored(&'a [u8]),
    Transient,
    TooLarge(u64),
    Unsaveable,
}

impl<'a> Value<'a> {
    /// `encoded` is `None` for a transient one.
    pub(crate) fn of(encoded: Option<&'a Result<Vec<u8>, CodecError>>) -> Self {
        match encoded {
            Some(Ok(bytes)) if bytes.len() <= MAX_VALUE => Self::Stored(bytes),
            Some(Ok(bytes)) => Self::TooLarge(bytes.len() as u64),
            Some(Err(_)) => Self::Unsaveable,
            None => Self::Transient,
        }
    }

    pub(super) fn to_json(self) -> serde_json::Value {
        match self {
            Self::Stored(bytes) if bytes.len() > MAX_VALUE => {
                Self::TooLarge(bytes.len() as u64).to_json()
            }
            Self::Stored(bytes) => readable(bytes),
            Self::Transient => "<transient>".into(),
            Self::TooLarge(len) => format!("<{len} bytes>").into(),
            Self::Unsaveable => "<cannot be encoded>".into(),
        }
    }
}

#[inline(always)]
pub(super) fn append(record: &impl Serialize, out: &mut Vec<u8>) {
    append_compactly(record, out).expect("the recorder's own types always encode");
}

/// As much of a name as is recorded.
pub(crate) fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT)]
}

/// As much of the game's text as is recorded. The rest is never kept, however long it is.
pub(crate) fn abridged(text: impl fmt::Display) -> String {
    struct Start(String);

    impl Write for Start {
        fn write_str(&mut self, more: &str) -> fmt::Result {
            let room = (MAX_TEXT + char::MAX_LEN_UTF8).saturating_sub(self.0.len());
            self.0.push_str(&more[..more.floor_char_boundary(room)]);
            Ok(())
        }
    }

    let mut start = Start(String::new());
    let _ = write!(start, "{text}");
    if start.0.len() > MAX_TEXT { format!("{}…", cut(&start.0)) } else { start.0 }
}
