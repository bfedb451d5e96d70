//! One line of a story.

use std::time::Duration;

use serde_json::Value;

use crate::{AgentId, Ending, NodeRef, Outcome, StopReason};

/// One thing that happened to an agent. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The frame, from 0. What the game does between two frames counts with the earlier one.
    pub frame: u64,
    /// The stage's game time, to the millisecond.
    pub time: Duration,
    /// The node that it happened to, if any. It equals no node of a live tree, so compare paths.
    pub node: Option<NodeRef>,
    /// What happened.
    pub change: Change,
    /// Whether a [`Story`](crate::history::Story) prints it. Composites that only pass results on, and
    /// tests that answer as before, are not.
    pub is_notable: bool,
}

/// What an [`Entry`] tells of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// Older records were dropped, to keep within the budget.
    #[non_exhaustive]
    Gap {
        /// Set if only the writes of this key were.
        key: Option<String>,
    },
    /// Some keys were dropped whole, for the same reason: of this shared board, or of the agent's own.
    KeysDropped(Option<String>),
    /// A restore has gone back to an earlier save, so the entries just before this did not count.
    #[non_exhaustive]
    Undone {
        /// The first frame that is played again.
        first_frame: u64,
    },
    /// The agent was spawned. The node is its tree's root, as for the next four.
    Spawned,
    /// It came from a snapshot, as after a move from another host or zone.
    Restored,
    /// The recorder was turned on.
    RecordingBegan,
    /// It began another tree.
    Switched,
    /// It carried on in an edited tree.
    Reloaded,
    /// The node was running already, at one of the changes above.
    Running,
    /// The node began.
    Started,
    /// The node ended, or was dropped.
    #[non_exhaustive]
    Ended {
        /// How.
        outcome: Outcome,
        /// What it gave to [`Halt::failed_because`](crate::Halt::failed_because).
        reason: Option<String>,
    },
    /// A test gave its first answer in a run of its guard, or a different one.
    #[non_exhaustive]
    Answered {
        /// Whether it succeeded.
        answer: bool,
        /// What it gave to [`Halt::failed_because`](crate::Halt::failed_because).
        reason: Option<String>,
    },
    /// The node was asked to stop. Only the innermost that were running are told of.
    #[non_exhaustive]
    StopRequested {
        /// Who asked.
        reason: StopReason,
        /// The tests whose turning led to that, with their new answers.
        turned: Vec<(NodeRef, bool)>,
    },
    /// What the node had asked to stop was not done by the deadline.
    GraceExpired,
    /// A utility selector scored its children, to choose one.
    Scored(Vec<(NodeRef, f32)>),
    /// The node's own [note](crate::history::note), or a named step that a routine took.
    Note(String),
    /// What it gave to [`Halt::failed_because`](crate::Halt::failed_because), if it did not fail just then.
    Reason(String),
    /// An error or a panic began at the node. This is its message.
    Error(String),
    /// The inspector's breakpoint at the node was hit.
    Breakpoint,
    /// A key changed, on the agent's own board or on one that it shared.
    #[non_exhaustive]
    KeyChanged {
        /// The shared board's name.
        board: Option<String>,
        /// The key's name.
        key: String,
        /// `None` if it was unset. One that is transient or over 1 KiB is a text that says so.
        value: Option<Value>,
        /// The agent whose leaf wrote it, if that is known.
        by: Option<AgentId>,
        /// How many writes of the key just before this one are not notable, for being so many.
        earlier: u32,
    },
    /// These are the shared boards above its own from now on, nearest first.
    SharesBoards(Vec<String>),
    /// A message was sent to it.
    #[non_exhaustive]
    Message {
        /// The topic's name.
        topic: String,
        /// As for a key.
        value: Value,
        /// The agent whose leaf sent it, if that is known.
        from: Option<AgentId>,
        /// Whether its mailbox was full.
        was_refused: bool,
    },
    /// It took the oldest message of this topic.
    MessageRead(String),
    /// Its unread messages of this topic were dropped, as stale.
    MessagesDiscarded(String),
    /// It was paused.
    Paused,
    /// Its pause ended.
    Resumed,
    /// What it had just done came again, the last time at this entry's.
    #[non_exhaustive]
    Repeated {
        /// How often.
        times: u64,
        /// The lap's first notable entry, as it displays.
        first: String,
        /// Whether the lap has others.
        has_more: bool,
    },
    /// It was sent to this zone.
    SentToZone(String),
    /// It has just been restored from what another zone sent.
    #[non_exhaustive]
    CameFromZone {
        /// Which.
        zone: String,
        /// If it had been sent there from here, why it was not let in.
        refusal: Option<String>,
    },
    /// This zone did not let it in, for this reason.
    TurnedAway(String),
    /// It left the stage.
    #[non_exhaustive]
    Left {
        /// How that came about.
        ending: Ending,
        /// Its tree's outcome.
        outcome: Outcome,
    },
}
