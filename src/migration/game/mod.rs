//! A stage and its world, played under a lease.

mod carrier;
pub(crate) mod checkpointer;
mod copies;
mod inbox;
pub(crate) mod run;
pub(crate) mod trial;

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::carrier::Carrier;
use self::checkpointer::Checkpointer;
use self::trial::Trials;
use super::save::catching;
use super::{Advert, Arrival, Border, Host, HostError, Loss, Receipt};
use crate::driver::playable::Playable;
use crate::{Checkpoints, ShardedStage, Stage, Tree};

/// A stage and its world, played by a [`Host`] and checkpointed together. Made by [`Host::play`] or
/// [`Host::play_sharded`].
///
/// A checkpoint copies the agents and clones the world on the caller's thread. It is encoded,
/// compressed and written elsewhere, so the clone must not share what later frames change.
///
/// An agent that cannot be saved [ends](crate::Ending::Unsaveable) at the checkpoint, and the rest
/// are saved. If that would be more than eight and more than half, the checkpoint fails instead.
/// [`Host::health`] tells of that, and of whatever else would spoil a take-over.
///
/// Dropping a game is like a crash, and its agents are suspended, since they live on elsewhere.
pub struct Game<A: Send + 'static, W: 'static, S: Playable<A, W> = Stage<A, W>> {
    stage: S,
    world: S::World,
    checkpointer: Checkpointer<A, S::View>,
    clone_agent: Option<fn(&A) -> A>,
    host: Host,
    interval: u32,
    frames_to_checkpoint: u32,
    max_frame_gap: Option<Duration>,
    border: Option<(Border<A, W, S>, Carrier)>,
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
        let checkpoints = stage.keep_checkpoints();
        Game::new(self, stage, world, checkpoints)
    }

    /// Like [`play`](Self::play), for a sharded stage. A frame is given the world in the `Arc` that
    /// a tick takes, and the game keeps no clone of that.
    pub fn play_sharded<A, W, C>(
        self,
        mut stage: ShardedStage<A, W, C>,
        world: W,
    ) -> Game<A, W, ShardedStage<A, W, C>>
    where
        A: Serialize + Send + 'static,
        W: Clone + Serialize + Send + Sync + 'static,
        C: Send + 'static,
    {
        let checkpoints = stage.keep_checkpoints();
        Game::new(self, stage, Arc::new(world), checkpoints)
    }
}

impl<A, W, S: Playable<A, W>> Game<A, W, S>
where
    A: Serialize + Send + 'static,
    W: Clone + Serialize + Send + 'static,
{
    fn new(host: Host, mut stage: S, world: S::World, checkpoints: Checkpoints) -> Self {
        for stage in stage.stages_mut() {
            stage.set_epoch(host.epoch());
            stage.suspend_all_on(host.lost());
        }
        Self {
            stage,
            world,
            checkpointer: Checkpointer::new(checkpoints),
            clone_agent: None,
            host,
            interval: 10,
            frames_to_checkpoint: 1,
            max_frame_gap: None,
            border: None,
        }
    }

    /// Has a checkpoint clone each agent's data, and encode it off the game's thread. That shortens
    /// the frame where a clone is cheaper than the encoding. As with the world, the clone must not
    /// share what later frames change.
    ///
    /// If a clone does not encode, that checkpoint fails, and the next one ends the agent.
    #[must_use]
    pub fn clone_agents(mut self) -> Self
    where
        A: Clone,
    {
        self.clone_agent = Some(A::clone);
        self
    }

    /// Sets how many frames apart checkpoints are: 10 by default, and at least 1. The first frame
    /// always has one.
    #[must_use]
    pub fn checkpoint_every(mut self, frames: u32) -> Self {
        self.interval = frames.max(1);
        self
    }

    /// Gives the zone up, with [`Loss::Unsaved`], once checkpoints have been failing for this long:
    /// because the world or a shared board cannot be saved, or the store takes no writes.
    ///
    /// That loses those frames, and lets a host that may do better start from the last durable one.
    /// With no limit, the game plays on and has ever more to lose.
    #[must_use]
    pub fn max_unsaved(self, limit: Duration) -> Self {
        self.host.limit_unsaved(|_| limit);
        self
    }

    /// Gives the zone up, with [`Loss::Stalled`], if one frame or the time between two lasts this
    /// long. A hand-over gets its own time on top. With no limit, a game that has hung may keep its zone.
    #[must_use]
    pub fn max_frame_gap(mut self, limit: Duration) -> Self {
        self.max_frame_gap = Some(limit);
        self.expect_frame();
        self
    }

    /// Has the host restore its first checkpoint, and then one in each `period`, to find what would
    /// stop an heir: a tree that is not among `trees`, or a value that saves but does not load.
    /// Give it the very trees that the game's restore is given. It follows hot reloads by itself.
    ///
    /// A trial runs on tokio's blocking pool. It decodes and drops a copy of every agent and of the
    /// world, runs no leaf and touches no live board. A failure is logged, and shows in
    /// [`Health::trial`](super::Health::trial).
    #[must_use]
    pub fn trial_restores<'a>(
        mut self,
        trees: impl IntoIterator<Item = &'a Tree<A, S::View>>,
        period: Duration,
    ) -> Self
    where
        A: DeserializeOwned,
        W: DeserializeOwned,
    {
        let trees = trees.into_iter().cloned().collect();
        self.checkpointer.trials = Some(Trials::new(trees, period, |_: &W| Ok(())));
        self
    }

    /// Opens the zone's borders, through its store. The game can then
    /// [send agents](Stage::send_to_zone) to other zones, and theirs arrive at the start of a frame.
    ///
    /// Each arriving agent's tree is found among `trees` by its name. `hook` is called for each party,
    /// once it is on the stage.
    #[must_use]
    pub fn on_arrival<'a>(
        mut self,
        trees: impl IntoIterator<Item = &'a Tree<A, S::View>>,
        hook: impl FnMut(&mut S, &mut S::World, &mut Arrival) + Send + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
    {
        let border = Border::new(self.host.zone().clone(), &mut self.stage, trees, hook);
        let start = || Carrier::start(self.host.tasks());
        self.border = Some((border, self.border.take().map_or_else(start, |(_, carrier)| carrier)));
        self
    }

    fn receive_letters(&mut self) {
        let Some((border, carrier)) = &mut self.border else { return };
        for letter in carrier.take_incoming() {
            if let Err(error) = border.receive(&letter, &mut self.stage, &mut self.world) {
                tracing::error!(zone = %self.host.zone(), %error, "cannot read a letter");
            }
        }
    }

    fn post_letters(&mut self) {
        let Some((border, carrier)) = &mut self.border else { return };
        for (to, letter) in border.outgoing(&mut self.stage, &mut self.world) {
            carrier.post(to, letter);
        }
    }

    fn expect_frame(&self) {
        self.host.expect_frame_within(self.max_frame_gap);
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
    pub fn frame<T>(&mut self, work: impl FnOnce(&mut S, &mut S::World) -> T) -> Result<T, Loss> {
        if let Some(loss) = self.host.loss() {
            self.stage.settle(&mut self.world);
            return Err(loss);
        }
        self.expect_frame();
        self.receive_letters();
        let result = work(&mut self.stage, &mut self.world);
        self.post_letters();
        self.frames_to_checkpoint -= 1;
        if self.frames_to_checkpoint == 0 {
            self.checkpoint();
        }
        self.expect_frame();
        Ok(result)
    }

    /// Queues a checkpoint now. If the world or a shared board cannot be saved, that shows in
    /// [`Host::checkpoint_error`] and [`Host::wait_durable`].
    pub fn checkpoint(&mut self) -> Receipt {
        self.checkpoint_with(self.clone_agent)
    }

    /// A last checkpoint is given no `clone`, since none follows that could end a bad agent.
    fn checkpoint_with(&mut self, clone: Option<fn(&A) -> A>) -> Receipt {
        self.frames_to_checkpoint = self.interval;
        let draft = self.checkpointer.copy(&self.host, (&mut self.stage, &mut self.world), clone);
        draft.submit(&self.host, catching(|| self.world().clone()))
    }

    /// Checkpoints this frame, and [passes](Host::hand_over) the zone to the standby.
    ///
    /// After any error but [`HostError::Lost`], the game can play on as if it had never asked.
    pub async fn hand_over(&mut self) -> Result<Advert, HostError> {
        self.checkpoint_with(None);
        self.host.expect_hand_over(self.max_frame_gap);
        let heir = self.host.hand_over().await;
        self.expect_frame();
        heir
    }

    /// Checkpoints this frame, and [frees](Host::release) the zone for whoever wants it.
    pub async fn release(mut self) -> Result<(), HostError> {
        self.checkpoint_with(None);
        self.host.expect_hand_over(self.max_frame_gap);
        self.host.leave().await
    }

    /// The stage, between frames.
    pub fn stage(&self) -> &S {
        &self.stage
    }

    /// The world, between frames.
    pub fn world(&self) -> &W {
        self.world.borrow()
    }

    /// The lease, and how its checkpoints are faring.
    pub fn host(&self) -> &Host {
        &self.host
    }
}

impl<A: Send + 'static, W: 'static, S: Playable<A, W>> Drop for Game<A, W, S> {
    fn drop(&mut self) {
        // Dropping the stage would otherwise be a ForceStop.
        self.stage.stages_mut().iter_mut().for_each(Stage::suspend_all);
    }
}

impl<A: Send + 'static, W: 'static, S: Playable<A, W>> fmt::Debug for Game<A, W, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("zone", self.host.zone())
            .field("epoch", &self.host.epoch())
            .field("stage", &self.stage)
            .finish_non_exhaustive()
    }
}
