//! Restoring snapshots.

pub(super) mod import;
mod options;
mod shortcuts;
mod whole;

pub use self::options::Restore;
