//! No tree at all: a hand-written state machine for each workload, to show what the work itself
//! costs.

use std::hint::black_box;
use std::mem;

use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, BUSY_WALK, CHOICES, REST_AFTER_WALK, Sums, Workload};

pub struct Floor {
    agents: Vec<Agent>,
    machine: Machine,
}

enum Machine {
    LongWaits { waiting: Wheel },
    OneBusyLeaf { steps_left: Vec<u32> },
    ChooseEveryFrame,
    WaitAndWalk { waiting: Wheel, walkers: Vec<Walker> },
}

struct Walker {
    id: u32,
    arrives: u32,
}

impl Runner for Floor {
    const NAME: &'static str = "floor";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let agents: Vec<_> = (0..agents).map(Agent::new).collect();
        let machine = match workload {
            Workload::LongWaits => {
                Machine::LongWaits { waiting: Wheel::new(&agents, Agent::long_wait) }
            }
            Workload::OneBusyLeaf => Machine::OneBusyLeaf { steps_left: vec![0; agents.len()] },
            Workload::ChooseEveryFrame => Machine::ChooseEveryFrame,
            Workload::WaitAndWalk => Machine::WaitAndWalk {
                waiting: Wheel::new(&agents, Agent::short_wait),
                walkers: Vec::new(),
            },
            _ => return None,
        };
        Some(Self { agents, machine })
    }

    fn step(&mut self, frame: u32) {
        let agents = &mut self.agents;
        match &mut self.machine {
            Machine::LongWaits { waiting } => long_waits(agents, waiting, frame),
            Machine::OneBusyLeaf { steps_left } => one_busy_leaf(agents, steps_left),
            Machine::ChooseEveryFrame => choose_every_frame(agents, frame),
            Machine::WaitAndWalk { waiting, walkers } => {
                wait_and_walk(agents, waiting, walkers, frame)
            }
        }
    }

    fn sums(self) -> Sums {
        self.agents.iter().copied().sum()
    }
}

fn long_waits(agents: &mut [Agent], waiting: &mut Wheel, frame: u32) {
    for id in waiting.take(frame) {
        let agent = &mut agents[id as usize];
        agent.acts += 1;
        waiting.insert(id, frame + agent.long_wait());
    }
}

fn one_busy_leaf(agents: &mut [Agent], steps_left: &mut [u32]) {
    for (agent, left) in agents.iter_mut().zip(steps_left) {
        if *left == 0 && black_box(true) && !black_box(false) && black_box(true) {
            *left = BUSY_WALK;
        }
        if *left > 0 {
            *left -= 1;
            agent.x += 1;
        }
    }
}

fn choose_every_frame(agents: &mut [Agent], frame: u32) {
    for agent in agents {
        // Left unobserved, the choice would be optimised away, since every branch does the same.
        let choice = (0..CHOICES).find(|&branch| agent.picks(branch, frame));
        if black_box(choice).is_some() {
            agent.acts += 1;
            agent.x += 1;
        }
    }
}

fn wait_and_walk(agents: &mut [Agent], waiting: &mut Wheel, walkers: &mut Vec<Walker>, frame: u32) {
    walkers.extend(
        waiting
            .take(frame)
            .into_iter()
            .map(|id| Walker { id, arrives: frame + agents[id as usize].short_walk() }),
    );
    walkers.retain(|&Walker { id, arrives }| {
        let agent = &mut agents[id as usize];
        let walking = frame < arrives;
        if walking {
            agent.x += 1;
        } else {
            agent.acts += 1;
            // The last wait of this lap and the first of the next need only one timer.
            waiting.insert(id, frame + REST_AFTER_WALK + agent.short_wait());
        }
        walking
    });
}

/// The ids of waiting agents, by the frame they wake on.
struct Wheel(Vec<Vec<u32>>);

impl Wheel {
    /// More than the longest wait, so a slot never mixes two frames.
    const SLOTS: usize = 2_048;

    fn new(agents: &[Agent], first_wait: fn(&Agent) -> u32) -> Self {
        let mut wheel = Self(vec![Vec::new(); Self::SLOTS]);
        for agent in agents {
            wheel.insert(agent.id, first_wait(agent));
        }
        wheel
    }

    fn insert(&mut self, id: u32, frame: u32) {
        self.0[frame as usize % Self::SLOTS].push(id);
    }

    fn take(&mut self, frame: u32) -> Vec<u32> {
        mem::take(&mut self.0[frame as usize % Self::SLOTS])
    }
}
