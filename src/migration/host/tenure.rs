//! What other tasks can see of a host's lease.

use std::sync::Arc;

use super::lease::Lease;
use super::{Health, TrialRestore};
use crate::SnapshotError;
use crate::base::lock;

/// A view of one [`Host`](super::Host)'s lease, which does not keep it alive. Made by
/// [`Host::tenure`](super::Host::tenure).
#[derive(Clone, Debug)]
pub struct Tenure(pub(super) Arc<Lease>);

impl Tenure {
    /// Whether the zone is still that host's. Like [`Host::is_held`](super::Host::is_held), it
    /// reads the clock.
    #[must_use]
    pub fn is_held(&self) -> bool {
        self.0.loss().is_none()
    }

    /// That host's [health](super::Host::health), also after its lease has ended.
    pub fn health(&self) -> Health {
        self.0.health()
    }

    /// Sets whether the host is to hand over once it sees a standby.
    pub(in crate::migration) fn plan_move(&self, is_planned: bool) {
        lock(&self.0.wish).is_planned = is_planned;
    }

    pub(in crate::migration) fn note_unsaveable(&self, ended: &[SnapshotError]) {
        let zone = &self.0.link.zone;
        ended.iter().for_each(|error| tracing::error!(%zone, %error, "an agent is ended"));
        self.0.record.send_modify(|record| record.unsaveable_agents += ended.len() as u64);
    }

    pub(in crate::migration) fn note_name_clash(&self, name_clash: Option<SnapshotError>) {
        if let Some(error) = &name_clash
            && name_clash != self.0.record.borrow().name_clash
        {
            tracing::warn!(zone = %self.0.link.zone, %error, "a take-over would not be exact");
        }
        self.0.record.send_modify(|record| record.name_clash = name_clash);
    }

    pub(in crate::migration) fn note_trial(&self, trial: TrialRestore) {
        let (zone, TrialRestore { frame, took, .. }) = (&self.0.link.zone, &trial);
        if let Err(error) = &trial.result {
            tracing::error!(%zone, frame, %error, "a checkpoint does not restore");
        } else if *took > self.0.link.timing.hand_over {
            tracing::warn!(%zone, frame, ?took, "a restore takes longer than a hand-over allows");
        }
        self.0.record.send_modify(|record| record.trial = Some(trial));
    }
}
