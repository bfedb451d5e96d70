//! A stage and its world, played under a lease.

use std::fmt;

use serde::Serialize;

use super::{Advert, Host, HostError, Loss, Receipt, Save, SaveError};
use crate::{Checkpoints, Snapshot, Stage};

/// A stage and its world, played by a [`Host`] and checkpointed together. Made by [`Host::play`].
///
/// A checkpoint takes a snapshot and a clone of the world on the caller's thread. It is encoded and
/// written elsewhere, so the clone must not share what later frames change.
///
/// Dropping a game is like a crash, and its agents are suspended, since they live on elsewhere.
pub struct Game<A: Send + 'static, W: 'static> {
    stage: Stage<A, W>,
    world: W,
    host: Host,
    checkpoints: Checkpoints,
    interval: u32,
    frames_to_checkpoint: u32,
}

impl Host {
    /// Wires this host to a stage. The stage takes the lease's [epoch](crate::Cx::epoch), is
    /// suspended when the lease ends, and hears when a checkpoint is
    /// [durable](crate::Cx::checkpointed).
    pub fn play<A, W>(self, mut stage: Stage<A, W>, world: W) -> Game<A, W>
    where
        A: Serialize + Send + 'static,
        W: Clone + Serialize + Send + 'static,
    {
        stage.set_epoch(self.epoch());
        stage.suspend_all_on(self.lost());
        let checkpoints = stage.keep_checkpoints();
        Game { stage, world, host: self, checkpoints, interval: 10, frames_to_checkpoint: 1 }
    }
}

impl<A, W> Game<A, W>
where
    A: Serialize + Send + 'static,
    W: Clone + Serialize + Send + 'static,
{
    /// Sets how many frames apart checkpoints are: 10 by default, and at least 1. The first frame
    /// always has one.
    #[must_use]
    pub fn checkpoint_every(mut self, frames: u32) -> Self {
        self.interval = frames.max(1);
        self
    }

    /// Has `work` play one frame, and then queues a checkpoint if one is due. It never waits, and
    /// needs no runtime.
    ///
    /// Do all of a frame in `work`: inputs, the tick, and taking the [exits](Stage::drain_exits), which
    /// are not saved. No checkpoint then shows half of one.
    ///
    /// # Errors
    ///
    /// If the lease has ended. `work` is not called, and every agent has been suspended.
    pub fn frame<T>(
        &mut self,
        work: impl FnOnce(&mut Stage<A, W>, &mut W) -> T,
    ) -> Result<T, Loss> {
        if let Some(loss) = self.host.loss() {
            self.stage.flush(&mut self.world);
            return Err(loss);
        }
        let result = work(&mut self.stage, &mut self.world);
        self.frames_to_checkpoint -= 1;
        if self.frames_to_checkpoint == 0 {
            self.checkpoint();
        }
        Ok(result)
    }

    /// Queues a checkpoint now. If the stage or the world cannot be saved, that shows in
    /// [`Host::checkpoint_error`] and [`Host::wait_durable`].
    pub fn checkpoint(&mut self) -> Receipt {
        self.frames_to_checkpoint = self.interval;
        let (snapshot, world) = (self.stage.snapshot(), self.world.clone());
        let (mark, checkpoints) =
            (snapshot.as_ref().ok().map(Snapshot::mark), self.checkpoints.clone());
        self.host.submit(
            self.stage.frames(),
            move || Save::new(snapshot.map_err(SaveError::from)?, world).to_bytes(),
            move || mark.into_iter().for_each(|mark| checkpoints.confirm(mark)),
        )
    }

    /// Checkpoints this frame, and [passes](Host::hand_over) the zone to the standby.
    ///
    /// After any error but [`HostError::Lost`], the game can play on as if it had never asked.
    pub async fn hand_over(&mut self) -> Result<Advert, HostError> {
        self.checkpoint();
        self.host.hand_over().await
    }

    /// Checkpoints this frame, and [frees](Host::release) the zone for whoever wants it.
    pub async fn release(mut self) -> Result<(), HostError> {
        self.checkpoint();
        self.host.leave().await
    }

    /// The stage, between frames.
    pub fn stage(&self) -> &Stage<A, W> {
        &self.stage
    }

    /// The world, between frames.
    pub fn world(&self) -> &W {
        &self.world
    }

    /// The lease, and how its checkpoints are faring.
    pub fn host(&self) -> &Host {
        &self.host
    }
}

impl<A: Send + 'static, W: 'static> Drop for Game<A, W> {
    fn drop(&mut self) {
        // Dropping the stage would otherwise be a ForceStop.
        self.stage.suspend_all();
    }
}

impl<A: Send + 'static, W: 'static> fmt::Debug for Game<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("zone", self.host.zone())
            .field("epoch", &self.host.epoch())
            .field("stage", &self.stage)
            .finish_non_exhaustive()
    }
}
