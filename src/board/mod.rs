//! The blackboard: typed values that nodes, agents and the game share.

mod after_unlock;
mod change;
mod drafts;
mod dynamic;
mod entries;
mod entry;
mod handle;
mod key;
mod listeners;
mod observer;
mod read;
mod reporting;
mod restored;
mod saved;
mod shards;
mod shared;
mod short_name;
mod stages;
#[cfg(test)]
mod tests;
mod value;
mod watch;
mod watchers;
mod write;

pub use self::handle::Board;
pub use self::key::{Key, KeyError};
pub(crate) use self::listeners::{Encoded, KeyListener};
pub use self::observer::KeyObserver;
pub(crate) use self::restored::{Merge, RestoredBoard};
pub(crate) use self::saved::SavedEntries;
pub use self::shared::SharedBoard;
pub(crate) use self::stages::OtherStages;
pub use self::value::KeyValue;
