//! A game-like crowd on a stage: bare, or under a host that takes checkpoints.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::MemoryStore;
use arborway::migration::{Game, Standby, Timing, Zone};
use arborway::prelude::*;
use serde::Serialize;
use tokio::runtime::{Builder, Runtime};

use super::measure::Runner;
use super::spec::{Sums, Workload};
use super::stage::OnStage;

/// The name of a [`Hosted`] runner.
pub const HOSTED: &str = "arborway-hosted";
/// The name of a [`Cloning`] runner.
pub const CLONING: &str = "arborway-cloning";

/// A game's default, stated so that the harness knows which frames take a checkpoint.
const CHECKPOINT_EVERY: u32 = 10;
/// Long enough to outlast a stall under a profiler.
const PATIENCE: Duration = Duration::from_secs(600);

/// The game's side of a workload: what it spawns, and what it does on each frame.
pub trait Crowd: Sized {
    type Agent: Clone + Serialize + Send + 'static;
    type World: Clone + Default + Serialize + Send + 'static;

    const WORKLOAD: Workload;

    fn spawn(stage: &mut Stage<Self::Agent, Self::World>, agents: u32) -> Self;

    /// Gives the frame's inputs, and ticks.
    fn play(
        &self,
        stage: &mut Stage<Self::Agent, Self::World>,
        world: &mut Self::World,
        frame: u32,
    );

    fn sums(stage: &Stage<Self::Agent, Self::World>, world: &Self::World) -> Sums;
}

pub struct Bare<C: Crowd> {
    crowd: C,
    stage: Stage<C::Agent, C::World>,
    world: C::World,
}

impl<C: Crowd> Runner for Bare<C> {
    const NAME: &'static str = OnStage::NAME;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        (workload == C::WORKLOAD).then(|| {
            let mut stage = Stage::new();
            Self { crowd: C::spawn(&mut stage, agents), stage, world: C::World::default() }
        })
    }

    fn step(&mut self, frame: u32) {
        self.crowd.play(&mut self.stage, &mut self.world, frame);
    }

    fn sums(self) -> Sums {
        C::sums(&self.stage, &self.world)
    }
}

/// A [`Game`] on a store in memory. What the host's other threads do is not counted in its time.
pub struct Hosted<C: Crowd, const CLONES_AGENTS: bool = false> {
    crowd: C,
    game: Game<C::Agent, C::World>,
    runtime: Runtime,
}

/// [`Hosted`], where a checkpoint clones the agents, to encode them off the ticking thread.
pub type Cloning<C> = Hosted<C, true>;

impl<C: Crowd, const CLONES_AGENTS: bool> Runner for Hosted<C, CLONES_AGENTS> {
    const NAME: &'static str = if CLONES_AGENTS { CLONING } else { HOSTED };
    const CHECKPOINT_EVERY: Option<u32> = Some(CHECKPOINT_EVERY);

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let Bare { crowd, stage, world } = Bare::<C>::build(workload, agents)?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_time().build();
        let runtime = runtime.expect("the system has a thread to spare");
        let zone = Zone::new(workload.name()).expect("a workload's name suits a zone");
        let standby = Standby::new(Arc::new(MemoryStore::new()), zone)
            .timing(Timing::default().lease(PATIENCE).transfer(PATIENCE));
        let start = standby.take_over(async |_| io::Result::Ok(()));
        let (host, ()) = runtime.block_on(start).expect("nobody else wants the zone");
        let game = host.play(stage, world).checkpoint_every(CHECKPOINT_EVERY);
        let game = if CLONES_AGENTS { game.clone_agents() } else { game };
        Some(Self { crowd, game, runtime })
    }

    fn step(&mut self, frame: u32) {
        let played = self.game.frame(|stage, world| self.crowd.play(stage, world, frame));
        played.expect("the host keeps its lease");
    }

    /// Also checks that the checkpoints were real, since failed ones would be cheap.
    fn sums(mut self) -> Sums {
        let last = self.game.checkpoint();
        let host = self.game.host();
        self.runtime.block_on(host.wait_durable(last)).expect("the last checkpoint is written");
        let health = host.health();
        let failures = health.failed_checkpoints + health.unsaveable_agents;
        assert!(health.is_ok() && failures == 0, "the host is unwell: {health:?}");
        C::sums(self.game.stage(), self.game.world())
    }
}
