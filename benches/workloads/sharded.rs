//! The small workloads on a stage in shards, by the wall clock.

use std::sync::Arc;

use arborway::{ShardedStage, WorldView};

use super::measure::Runner;
use super::spec::{Agent, FRAME, Sums, Workload};
use super::trees::{World, tree};

pub const SHARDS: usize = 16;

pub type OneThread = Sharded<1>;
pub type TwoThreads = Sharded<2>;

pub struct Sharded<const THREADS: usize> {
    stage: ShardedStage<Agent, u32>,
    frame: Arc<u32>,
}

impl World for WorldView<u32> {
    fn frame(&self) -> u32 {
        **self
    }
}

impl<const THREADS: usize> Runner for Sharded<THREADS> {
    const NAME: &'static str = ["shards-1-thread", "shards-2-threads"][THREADS - 1];
    const USES_THREADS: bool = true;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let tree = Workload::COMPARED.contains(&workload).then(|| tree(workload))??;
        let mut stage = ShardedStage::new(SHARDS);
        stage.set_threads(THREADS);
        (0..agents).for_each(|id| _ = stage.spawn(&tree, Agent::new(id)));
        Some(Self { stage, frame: Arc::new(0) })
    }

    fn step(&mut self, frame: u32) {
        *Arc::make_mut(&mut self.frame) = frame;
        self.stage.tick(&self.frame, FRAME);
    }

    fn sums(self) -> Sums {
        self.stage.agents().map(|(_, agent)| *agent).sum()
    }
}
