//! The workloads on an arborway stage, written as a user would write them.

use arborway::prelude::*;

use super::measure::Runner;
use super::spec::{self, Agent, BUSY_WALK, CHASE_REST, DECIDE_BRANCHES, FRAME, Sums, Workload};

/// The world is the number of the frame.
type Frame = u32;

const ALARM: Key<bool> = Key::new("alarm");

pub struct OnStage {
    stage: Stage<Agent, Frame>,
    /// Only where the game has to reach single agents.
    watchers: Vec<AgentId>,
}

impl Runner for OnStage {
    const NAME: &'static str = "arborway";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let (tree, mut stage) = (tree(workload), Stage::new());
        let ids = (0..agents).map(|id| stage.spawn(&tree, Agent::new(id)));
        let watchers = ids.filter(|_| workload == Workload::Watch).collect();
        Some(Self { stage, watchers })
    }

    fn step(&mut self, mut frame: u32) {
        for agent in spec::alarms(self.watchers.len() as u32, frame) {
            let board = self.stage.board(self.watchers[agent as usize]);
            board.expect("no agent leaves").set(&ALARM, true);
        }
        self.stage.tick(&mut frame, FRAME);
    }

    fn sums(&self) -> Sums {
        self.stage.agents().map(|(_, agent)| *agent).sum()
    }
}

pub fn tree(workload: Workload) -> Tree<Agent, Frame> {
    let name = workload.name();
    let is = |answer| condition("constant", move |_: &Agent, _| answer);
    match workload {
        Workload::Sleep => Tree::new(name, forever(sequence((rest(Agent::sleep_wait), act())))),
        Workload::Busy => {
            let inner = sequence((is(true), walk(|_| BUSY_WALK)));
            Tree::new(name, forever(sequence((is(true), selector((is(false), inner))))))
        }
        Workload::Decide => {
            let branches: [_; DECIDE_BRANCHES as usize] = std::array::from_fn(|branch| {
                let picks = move |agent: &Agent, frame: &Frame| agent.picks(branch as u32, *frame);
                sequence((condition("picks", picks), act(), walk(|_| 1)))
            });
            Tree::new(name, forever(selector(branches)))
        }
        Workload::Chase => {
            let (lurk, nap) = (rest(Agent::chase_wait), wait(FRAME * CHASE_REST));
            Tree::new(name, forever(sequence((lurk, walk(Agent::chase_walk), act(), nap))))
        }
        Workload::Watch => {
            let respond = guard(ALARM.is(true), sequence((act(), ALARM.set_to(false))));
            Tree::new(name, forever(selector((respond.stops(Stops::LowerAndRestart), idle()))))
        }
    }
}

fn act() -> impl Behavior<Agent, Frame> {
    effect("act", |agent: &mut Agent, _| agent.acts += 1)
}

fn rest(
    frames: impl Fn(&Agent) -> u32 + Copy + Send + Sync + 'static,
) -> impl Behavior<Agent, Frame> {
    wait_with(move |agent: &Agent, _| FRAME * frames(agent))
}

fn walk(
    frames: impl Fn(&Agent) -> u32 + Copy + Send + Sync + 'static,
) -> impl Behavior<Agent, Frame> {
    action("walk", async move |cx: Cx<Agent, Frame>| {
        for _ in 0..cx.with(|agent, _| frames(agent)) {
            cx.with(|agent, _| agent.x += 1);
            cx.next_frame().await?;
        }
        Ok(())
    })
}
