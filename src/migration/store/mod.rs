//! Where leases and checkpoints are kept.
//!
//! | Store | Shared between | Survives |
//! |---|---|---|
//! | [`MemoryStore`] | the tasks of a process | nothing |
//! | [`FolderStore`] | the processes of a machine | a crash or a power cut |
//! | `PostgresStore` (feature `postgres`) | machines | a crash, and with a synchronous replica a failover |
//! | `RedisStore` (feature `redis`) | machines | what the server or cluster is set up to survive |
//!
//! [`open`] picks one at run time. The rest of this module is for those who watch a zone
//! ([`Command::Inspect`]) or write a [`Store`] of their own.

mod command;
mod error;
mod folder;
mod interface;
mod location;
mod memory;
mod nonce;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
mod rules;
mod state;
mod time;

pub use self::command::Command;
pub use self::error::StoreError;
pub use self::folder::FolderStore;
pub use self::interface::Store;
pub use self::location::open;
pub use self::memory::MemoryStore;
#[cfg(feature = "postgres")]
pub use self::postgres::PostgresStore;
#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
pub use self::state::{OwnerId, Saved, Seat, ZoneState};
pub use super::stamp::Stamp;
