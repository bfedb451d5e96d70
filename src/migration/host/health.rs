//! How a host is faring.

use std::time::Duration;

use tokio::time::Instant;

use super::{HostError, Loss, Receipt};
use crate::SnapshotError;
use crate::migration::SaveError;

/// A host's state at one moment, for a metrics system or a health check. Made by
/// [`Host::health`](super::Host::health) and [`Tenure::health`](super::Tenure::health).
///
/// Counts are for one lease, and start at zero with the next.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Health {
    /// The lease's epoch.
    pub epoch: u64,
    /// Why the lease has ended, if it has.
    pub loss: Option<Loss>,
    /// How long the host will play on if no further renewal is confirmed.
    pub lease_left: Duration,
    /// How many renewals have failed or gone unanswered.
    pub failed_renewals: u64,
    /// The last checkpoint that the store confirmed.
    pub durable: Option<Receipt>,
    /// How long ago that checkpoint was taken, or with none the lease began. It is the play that a
    /// crash would lose.
    pub durable_age: Duration,
    /// How many tries at encoding or writing a checkpoint have failed.
    pub failed_checkpoints: u64,
    /// The last of those failures, unless a checkpoint has become durable since.
    pub checkpoint_error: Option<HostError>,
    /// How many agents were [ended](crate::Ending::Unsaveable) because they could not be saved.
    pub unsaveable_agents: u64,
    /// Two trees or two shared boards of one name in the last checkpoint. After a take-over, the
    /// agents of both trees would run the same one, and the second board would have another name.
    pub name_clash: Option<SnapshotError>,
    /// The last [trial restore](crate::migration::Game::trial_restores).
    pub trial: Option<TrialRestore>,
}

impl Health {
    /// Whether the lease is held, checkpoints are being written, and nothing is known that would
    /// spoil a take-over. Alert on it, and on a rise in `unsaveable_agents`.
    pub fn is_ok(&self) -> bool {
        self.loss.is_none()
            && self.checkpoint_error.is_none()
            && self.name_clash.is_none()
            && self.trial.as_ref().is_none_or(|trial| trial.result.is_ok())
    }
}

/// What came of a host's restoring one of its own checkpoints.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrialRestore {
    /// The checkpoint's frame.
    pub frame: u64,
    /// How long the restore took. An heir must fit that into [`Timing::hand_over`](super::Timing::hand_over).
    pub took: Duration,
    /// The first thing that an heir would refuse or lose.
    pub result: Result<(), SaveError>,
}

/// What the writer and the game note as they go.
#[derive(Debug)]
pub(super) struct HealthRecord {
    pub(super) durable: Option<Receipt>,
    pub(super) durable_at: Instant,
    /// The last failure since then.
    pub(super) error: Option<HostError>,
    /// The last checkpoint since then that will never be written.
    pub(super) abandoned: Option<(Receipt, HostError)>,
    pub(super) failed_checkpoints: u64,
    pub(super) failed_renewals: u64,
    pub(super) unsaveable_agents: u64,
    pub(super) name_clash: Option<SnapshotError>,
    pub(super) trial: Option<TrialRestore>,
}

impl HealthRecord {
    pub(super) fn new(began: Instant) -> Self {
        Self {
            durable: None,
            durable_at: began,
            error: None,
            abandoned: None,
            failed_checkpoints: 0,
            failed_renewals: 0,
            unsaveable_agents: 0,
            name_clash: None,
            trial: None,
        }
    }
}
