//! Restores with no options.

use serde::de::DeserializeOwned;

use super::Restore;
use crate::{Replica, RestoreError, Run, ShardedStage, Snapshot, Stage, Tree, WorldView};

impl<A: Send + 'static> Tree<A> {
    /// Carries on with a run that was [suspended](Run::suspend_on), perhaps on another host. For a
    /// world and other options, see [`Restore::into_run`].
    #[doc(alias = "resume")]
    pub fn restore(&self, snapshot: &Snapshot) -> Result<Run<A>, RestoreError>
    where
        A: DeserializeOwned,
    {
        Restore::new(snapshot, [self]).into_run(())
    }

    #[doc(hidden)]
    pub fn resume(&self, snapshot: &Snapshot) -> Result<Run<A>, RestoreError>
    where
        A: DeserializeOwned,
    {
        self.restore(snapshot)
    }
}

impl<A: DeserializeOwned + Send + 'static, W: 'static> Stage<A, W> {
    /// A stage that carries on from a snapshot, with each agent's tree found among `trees` by name.
    /// [`Restore`] has the options.
    pub fn restore<'a>(
        snapshot: &'a Snapshot,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Result<Self, RestoreError> {
        Restore::new(snapshot, trees).into_stage()
    }
}

impl<A, W, C> ShardedStage<A, W, C>
where
    A: DeserializeOwned + Send + 'static,
    W: Send + Sync + 'static,
    C: Send + 'static,
{
    /// Like [`Stage::restore`], with as many shards as the snapshot has.
    pub fn restore<'a>(
        snapshot: &'a Snapshot,
        trees: impl IntoIterator<Item = &'a Tree<A, WorldView<W, C>>>,
    ) -> Result<Self, RestoreError> {
        Restore::new(snapshot, trees).into_sharded_stage()
    }
}

impl Replica {
    /// Becomes the host: restores the mirrored state as a stage of the next epoch, so that other
    /// replicas accept its deltas and refuse the old host's. A replica of
    /// [chosen agents](Stage::snapshot_of) is refused, with [`RestoreError::NotWhole`].
    #[doc(alias = "wake")]
    pub fn restore<'a, A, W>(
        &'a self,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Result<Stage<A, W>, RestoreError>
    where
        A: DeserializeOwned + Send + 'static,
        W: 'static,
    {
        if !self.snapshot().0.header.is_whole {
            return Err(RestoreError::NotWhole);
        }
        let mut stage = Stage::restore(self.snapshot(), trees)?;
        stage.set_epoch(stage.epoch().saturating_add(1));
        Ok(stage)
    }

    #[doc(hidden)]
    pub fn wake<'a, A, W>(
        &'a self,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Result<Stage<A, W>, RestoreError>
    where
        A: DeserializeOwned + Send + 'static,
        W: 'static,
    {
        self.restore(trees)
    }
}
