//! Async behaviour trees for game servers.
//!
//! Leaves are futures, composites are combinators, stopping is cancellation, and a running tree can
//! move to another host.
//!
//! ```
//! use std::time::Duration;
//! use arborway::prelude::*;
//!
//! struct Wolf { hunger: u32 }
//!
//! async fn hunt(r: Routine<Wolf>) -> Outcome {
//!     r.wait(Duration::from_secs(2)).await?;
//!     r.with("eat", |wolf, _| wolf.hunger -= 1)
//! }
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
//! let hungry = condition("hungry", |wolf: &Wolf, _| wolf.hunger > 0);
//! let tree = Tree::new("wolf", while_do(hungry, routine("hunt", hunt)));
//! let exit = tree.run(Wolf { hunger: 3 }).await;
//! assert_eq!((exit.outcome, exit.agent.hunger), (Ok(()), 0));
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | build a tree | [`node`], [`Decorate`], [`Tree`] |
//! | write an async leaf that survives a move | [`node::routine`], [`Routine`] |
//! | write one that may await anything | [`node::action`], [`Cx`] |
//! | await one agent | [`Tree::run`], [`Tree::run_mut`] |
//! | step a crowd from a game loop | [`Stage`] |
//! | step it on several threads | [`ShardedStage`] |
//! | share state, and send messages | [`Board`], [`Key`], [`Topic`] |
//! | show clients what agents are doing | [`Decorate::cue`], [`Stage::cues`] |
//! | move agents to another host | [`Snapshot`], [`Restore`], [`Replica`] |
//! | keep a zone running when its host dies | [`migration`] |
//! | let a player's machine be the host | [`migration::Peer`] |
//! | spread zones over machines, and send agents between them | [`migration::Fleet`], [`Stage::send_to_zone`], [`LifelongId`] |
//! | load a tree from a file | `xml`, with the feature of that name |
//! | draw a tree | [`draw`] |
//! | see what agents are doing | [`observe`], [`Event`], and `inspector` with that feature |
//! | ask later why one did it | [`history`] |
//! | run trees in a Bevy app | `bevy`, with the feature of that name |
//! | test a tree | [`testing`] |

mod base;
#[cfg(feature = "bevy")]
pub mod bevy;
mod board;
mod cx;
#[cfg(doctest)]
mod doctests;
pub mod draw;
mod driver;
mod engine;
pub mod history;
#[cfg(feature = "inspector")]
pub mod inspector;
mod mailbox;
pub mod migration;
mod model;
pub mod node;
pub mod observe;
pub mod prelude;
mod recording;
mod snapshot;
pub mod testing;
mod tree_state;
#[cfg(feature = "xml")]
pub mod xml;

#[doc(no_inline)]
pub use tokio_util::sync::CancellationToken;

pub use self::base::codec::Transient;
pub use self::base::envelope::FormatError;
pub use self::board::{Board, Key, KeyError, KeyObserver, KeyValue, SharedBoard};
pub use self::cx::{Cx, IdempotencyKey, OrHalt, Recordable, Ticket, TooLate};
pub use self::driver::exit::Exit;
pub use self::driver::restore::Restore;
pub use self::driver::run::{BorrowedRun, Run};
pub use self::driver::saving::checkpoints::Checkpoints;
pub use self::driver::sharded::{ShardedHandle, ShardedStage, WorldView};
pub use self::driver::stage::{
    ControlError, FixedRate, HandleError, NodeControl, Stage, StageHandle,
};
pub use self::engine::build::tree::Tree;
pub use self::mailbox::{Mailbox, SendError, Topic};
pub use self::model::agent_id::{AgentId, NoSuchAgent};
pub use self::model::build_error::{BuildError, BuildProblem};
pub use self::model::cue::{Cue, CueKey};
pub use self::model::ending::Ending;
pub use self::model::event::{AgentChange, Event, EventKind};
pub use self::model::lifelong_id::LifelongId;
pub use self::model::outcome::{Halt, IntoOutcome, Outcome};
pub use self::model::outline::{NodeRef, PathError};
pub use self::model::stop::{StopCause, StopReason};
pub use self::model::tree_error::TreeError;
#[doc(no_inline)]
pub use self::node::{Behavior, Decorate, Routine};
pub use self::snapshot::{
    Delta, Replica, ReplicaError, RestoreError, Snapshot, SnapshotError, SnapshotMark,
};
