//! Restoring snapshots.

#[cfg(feature = "bevy")]
mod entities;
pub(super) mod import;
mod options;
mod shortcuts;
mod whole;

pub use self::options::Restore;
