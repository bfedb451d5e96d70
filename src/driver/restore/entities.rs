//! Importing agents that know Bevy's entities, which have other ids here.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;

use super::Restore;
use crate::base::codec::ids::entities_in;
use crate::{AgentId, RestoreError, Snapshot, Stage};

impl<A: DeserializeOwned + Send + 'static, W: 'static> Restore<'_, A, W> {
    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The entities in all that it would load. It calls none of its options.
    pub(crate) fn entities(&self) -> Result<Vec<u64>, RestoreError> {
        let lenient = Restore::new(&self.snapshot, self.trees.iter().copied());
        entities_in(|| {
            lenient.restart_misfits(|_, _| {}).drop_unreadable(usize::MAX, |_| {}).dry_run()
        })
    }

    /// Imports the agents with every id replaced, and gives the new id for each old one. A whole
    /// stage brings the values of the boards that were given, as it does in a restore.
    pub(crate) fn import_with_entities(
        self,
        stage: &mut Stage<A, W>,
        entities: HashMap<u64, u64>,
    ) -> Result<BTreeMap<AgentId, AgentId>, RestoreError> {
        let is_whole = self.snapshot.0.header.is_whole;
        let load_boards: fn(&Self) = if is_whole { Self::overwrite_boards } else { |_| {} };
        Ok(self.import_renaming(stage, true, entities, load_boards)?.agents)
    }
}
