//! The camp on a stage in shards, by the wall clock.

use std::sync::Arc;

use arborway::ShardedStage;

use super::tree::{spawn_squad, tree};
use super::{Raider, SQUAD};
use crate::workloads::measure::Runner;
use crate::workloads::sharded::{self, SHARDS};
use crate::workloads::spec::{FRAME, Sums, Workload};

pub struct Sharded<const THREADS: usize> {
    stage: ShardedStage<Raider, u32>,
    frame: Arc<u32>,
}

impl<const THREADS: usize> Runner for Sharded<THREADS> {
    const NAME: &'static str = sharded::Sharded::<THREADS>::NAME;
    const USES_THREADS: bool = true;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        (workload == Workload::Camp).then(|| {
            let (tree, mut stage) = (tree(), ShardedStage::new(SHARDS));
            stage.set_threads(THREADS);
            for squad in 0..agents.div_ceil(SQUAD) {
                spawn_squad(&mut stage.shards_mut()[squad as usize % SHARDS], &tree, squad, agents);
            }
            Self { stage, frame: Arc::new(0) }
        })
    }

    fn step(&mut self, frame: u32) {
        *Arc::make_mut(&mut self.frame) = frame;
        self.stage.tick(&self.frame, FRAME);
    }

    fn sums(self) -> Sums {
        self.stage.agents().map(|(_, raider)| *raider).sum()
    }
}
