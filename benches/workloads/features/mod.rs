//! What each feature costs when it is added alone to the plain loop,
//! `forever(sequence(walk(patrol_walk), wait(patrol_wait)))`.
//!
//! No guard fires, no token is cancelled and no cooldown is waited for, so the work is the same.

mod stage;
mod table;
mod tree;

pub use self::stage::Loops;
pub use self::table::FeatureTable;

/// What is added to the plain loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Nothing.
    Plain,
    /// `.jitter` on the wait.
    Jitter,
    /// A higher branch, guarded by a key on a board that a squad shares.
    SquadKey,
    /// A higher branch behind a condition, in a reactive selector.
    Reactive,
    /// Two higher branches, whose guards test the agent every few frames.
    TwoGuards,
    /// One `cx.once` in the walk.
    Once,
    /// A `CancellationToken` for each agent.
    Token,
    /// A higher branch, guarded by a key that is set on each agent's own board.
    OwnKey,
    /// A race with `on_event`. Each agent has had one message, and gets no more.
    Mail,
    /// A cooldown on the walk, which is over by the next lap.
    Cooldown,
    /// An interval of one frame for each agent.
    Interval,
    /// A cue on the walk and one on the wait.
    Cues,
    /// A cue that the walk sets as it begins.
    OwnCue,
}

impl Feature {
    /// The name of its workload.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain-loop",
            Self::Jitter => "with-jitter",
            Self::SquadKey => "with-squad-key",
            Self::Reactive => "with-reactive-selector",
            Self::TwoGuards => "with-two-guards",
            Self::Once => "with-once",
            Self::Token => "with-token",
            Self::OwnKey => "with-own-key",
            Self::Mail => "with-mail",
            Self::Cooldown => "with-cooldown",
            Self::Interval => "with-interval",
            Self::Cues => "with-cues",
            Self::OwnCue => "with-own-cue",
        }
    }
}
