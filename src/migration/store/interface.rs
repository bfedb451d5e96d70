//! What every store implements.

use std::fmt::Debug;

use futures::future::BoxFuture;

use super::{Command, StoreError, ZoneState};
use crate::migration::{Checkpoint, Zone};

/// Keeps each zone's [`ZoneState`] and last [`Checkpoint`].
///
/// To write one, put [`ZoneState::apply`] inside a transaction, then run the
/// [conformance suite](crate::migration::conformance) on it.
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
