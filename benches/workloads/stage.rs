//! The small workloads on an arborway stage.

use arborway::prelude::*;

use super::measure::Runner;
use super::spec::{self, Agent, FRAME, SPIKE_FRAME, Sums, Workload};
use super::trees::{ALARM, tree};

pub struct OnStage {
    stage: Stage<Agent, u32>,
    /// Only where the game has to reach single agents.
    watchers: Vec<AgentId>,
    stops_all: bool,
}

impl OnStage {
    pub fn new(workload: Workload, tree: &Tree<Agent, u32>, agents: u32) -> Self {
        let mut stage = Stage::new();
        let ids = (0..agents).map(|id| stage.spawn(tree, Agent::new(id)));
        let watchers = ids.filter(|_| workload == Workload::WakeOnKey).collect();
        Self {
            stage,
            watchers,
            stops_all: matches!(workload, Workload::StopAll | Workload::StopAllWithCleanup),
        }
    }
}

impl Runner for OnStage {
    const NAME: &'static str = "arborway";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        Some(Self::new(workload, &tree(workload)?, agents))
    }

    fn step(&mut self, mut frame: u32) {
        for agent in spec::alarms(self.watchers.len() as u32, frame) {
            let board = self.stage.board(self.watchers[agent as usize]);
            board.expect("no agent leaves").set(&ALARM, true);
        }
        if self.stops_all && frame == SPIKE_FRAME {
            self.stage.request_stop_all();
        }
        self.stage.tick(&mut frame, FRAME);
    }

    /// Counts only the agents that are where they should be: on the stage, or else stopped.
    fn sums(mut self) -> Sums {
        if self.stops_all {
            let stopped =
                self.stage.drain_exits().filter(|(_, exit)| exit.outcome == Err(Halt::Stopped));
            stopped.map(|(_, exit)| exit.agent).sum()
        } else {
            self.stage.agents().map(|(_, agent)| *agent).sum()
        }
    }
}

/// [`OnStage`], with ten times the crowd.
pub struct Million(OnStage);

impl Runner for Million {
    const NAME: &'static str = "arborway-million";
    const AGENTS: u32 = 1_000_000;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        Workload::COMPARED.contains(&workload).then(|| OnStage::build(workload, agents))?.map(Self)
    }

    fn step(&mut self, frame: u32) {
        self.0.step(frame);
    }

    fn sums(self) -> Sums {
        self.0.sums()
    }
}
