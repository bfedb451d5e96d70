//! The plain loop on a stage, with each feature that the game sets up.

use arborway::CancellationToken;
use arborway::prelude::*;

use super::Feature;
use super::tree::{NEWS, tree};
use crate::workloads::camp::SQUAD;
use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, FRAME, Sums, Workload};
use crate::workloads::stage::OnStage;
use crate::workloads::trees::ALARM;
use crate::workloads::usage::{growth_since, resident_bytes};

pub struct Loops {
    stage: Stage<Agent, u32>,
    props: Props,
}

impl Runner for Loops {
    const NAME: &'static str = OnStage::NAME;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let Workload::Loop(feature) = workload else { return None };
        let props = Props::new(feature, agents);
        let (tree, mut stage) = (tree(feature), Stage::new());
        for index in 0..agents {
            let id = stage.spawn(&tree, Agent::new(index));
            let (own, squad) = (index as usize, (index / SQUAD) as usize);
            match feature {
                Feature::SquadKey => stage.share_board(id, &props.boards[squad]).ok(),
                Feature::Token => stage.request_stop_on(id, props.tokens[own].clone()).ok(),
                Feature::OwnKey => stage.board(id).map(|board| board.set(&ALARM, false)),
                Feature::Mail => stage.send(id, &NEWS, 0).ok(),
                Feature::Interval => stage.set_interval(id, FRAME).ok(),
                _ => Some(()),
            }
            .expect("it was just spawned");
        }
        Some(Self { stage, props })
    }

    fn step(&mut self, mut frame: u32) {
        self.stage.tick(&mut frame, FRAME);
    }

    fn sums(self) -> Sums {
        self.stage.agents().map(|(_, agent)| *agent).sum()
    }

    /// Reading the message is a lap of its own.
    fn lag(workload: Workload) -> u32 {
        u32::from(workload == Workload::Loop(Feature::Mail))
    }

    fn game_bytes(&self) -> Option<u64> {
        self.props.bytes
    }
}

/// What the game makes and holds for a feature. It is made before any agent, to be weighed alone.
#[derive(Default)]
struct Props {
    tokens: Vec<CancellationToken>,
    boards: Vec<SharedBoard>,
    bytes: Option<u64>,
}

impl Props {
    fn new(feature: Feature, agents: u32) -> Self {
        let squad_board = |squad| {
            let board = SharedBoard::new(format!("squad {squad}"));
            board.set(&ALARM, false);
            board
        };
        let (mut props, before) = (Self::default(), resident_bytes());
        match feature {
            Feature::Token => {
                props.tokens = (0..agents).map(|_| CancellationToken::new()).collect()
            }
            Feature::SquadKey => {
                props.boards = (0..agents.div_ceil(SQUAD)).map(squad_board).collect()
            }
            _ => return props,
        }
        Self { bytes: growth_since(before), ..props }
    }
}
