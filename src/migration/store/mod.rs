//! Where leases and checkpoints are kept.
//!
//! | Store | Shared between | Survives |
//! |---|---|---|
//! | [`MemoryStore`] | the tasks of a process | nothing |
//! | [`FolderStore`] | the processes of a machine | a crash or a power cut |
//! | `RedisStore` (feature `redis`) | machines | what the server is set up to survive |
//!
//! [`open`] picks one at run time. The rest of this module is for those who watch a zone
//! ([`Command::Inspect`]) or write a [`Store`] of their own.

mod command;
mod error;
mod folder;
mod location;
mod memory;
#[cfg(feature = "redis")]
mod redis;
mod rules;
mod state;

use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};
use std::process;
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;

pub use self::command::Command;
pub use self::error::StoreError;
pub use self::folder::FolderStore;
pub use self::location::open;
pub use self::memory::MemoryStore;
#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
pub use self::state::{OwnerId, Saved, Seat, Stamp, ZoneState};
use super::{Checkpoint, Zone};

/// Keeps each zone's [`ZoneState`] and last [`Checkpoint`].
///
/// To write one, put [`ZoneState::apply`] inside a transaction, then run the
/// [conformance suite](super::conformance) on it.
///
/// While a game's runtime is held up, renewals are sent from a thread and a runtime of the crate's.
/// They get through only if the store's connections do not depend on the game's runtime.
///
/// # Cancel safety
///
/// Callers drop these futures when they time out. A command that was dropped or failed may still
/// take effect, even after later ones, so long as it does so wholly or not at all.
pub trait Store: Debug + Send + Sync + 'static {
    /// Carries out `command` in one atomic step, and returns the state after it.
    ///
    /// A refusal is not an error: the state shows it. A new epoch or checkpoint must be durable
    /// before it is reported to the holder.
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>>;

    /// Reads the last checkpoint, if the zone ever had one.
    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>>;
}

/// Stores count time in whole milliseconds.
fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// A number that no other call is likely to give, on any machine.
fn nonce() -> u64 {
    // The system seeds the keys. The input tells apart processes that were forked after that.
    RandomState::new().hash_one((process::id(), SystemTime::now()))
}
