//! Between living agents and their records.

mod boards;
pub(super) mod capture;
mod checkpoints;
mod ledger;
pub(super) mod mapping;
mod reload;
mod restore;
mod revive;
pub(crate) mod salvage;

pub use self::checkpoints::Checkpoints;
pub use self::restore::Restore;
