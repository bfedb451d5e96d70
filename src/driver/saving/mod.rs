//! Between living agents and their records.

pub(super) mod capture;
mod checkpoints;
mod ledger;
pub(super) mod mapping;
mod reload;
mod restore;
mod revive;

pub use self::checkpoints::Checkpoints;
pub use self::restore::Restore;
