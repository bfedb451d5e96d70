//! bonsai-bt: a tree for each agent, ticked from its root on every frame.

use bonsai_bt::{
    Action, BT, Behavior, Event, Failure, RUNNING, Select, Sequence, Status, Success, UpdateArgs,
    Wait, WaitForever, While,
};

use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, BUSY_WALK, CHOICES, FRAME, REST_AFTER_WALK, Sums, Workload};

pub struct Bonsai {
    trees: Vec<BT<Leaf, Blackboard>>,
}

impl Runner for Bonsai {
    const NAME: &'static str = "bonsai-bt";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let mut trees = Vec::with_capacity(agents as usize);
        for agent in (0..agents).map(Agent::new) {
            let blackboard = Blackboard { agent, walked: 0 };
            trees.push(BT::new(tree(workload, &agent)?, blackboard));
        }
        Some(Self { trees })
    }

    fn step(&mut self, frame: u32) {
        // A `Wait` consumes the time step of the tick it starts on, so the first must be zero.
        let dt = if frame == 0 { 0.0 } else { FRAME.as_secs_f64() };
        let event = Event::from(UpdateArgs { dt });
        for tree in &mut self.trees {
            tree.tick(&event, &mut |args, board| board.run(*args.action, frame));
        }
    }

    fn sums(self) -> Sums {
        self.trees.iter().map(|tree| tree.blackboard().agent).sum()
    }
}

fn tree(workload: Workload, agent: &Agent) -> Option<Behavior<Leaf>> {
    let wait = |frames| Wait((FRAME * frames).as_secs_f64());
    let branch = |branch| {
        let leaves = [Leaf::Picks(branch), Leaf::Act, Leaf::Step];
        Sequence(leaves.map(Action).into())
    };
    // A loop's body is already a sequence, which saves a node on every tick.
    let forever = |body| While(Box::new(WaitForever), body);
    Some(match workload {
        Workload::LongWaits => forever(vec![wait(agent.long_wait()), Action(Leaf::Act)]),
        Workload::OneBusyLeaf => forever(vec![
            Action(Leaf::Is(true)),
            Select(vec![
                Action(Leaf::Is(false)),
                Sequence(vec![Action(Leaf::Is(true)), Action(Leaf::Walk(BUSY_WALK))]),
            ]),
        ]),
        // Without memory the selector needs no loop, which would clone it on every frame.
        Workload::ChooseEveryFrame => Select((0..CHOICES).map(branch).collect()).memory(false),
        Workload::WaitAndWalk => forever(vec![
            wait(agent.short_wait()),
            Action(Leaf::Walk(agent.short_walk())),
            Action(Leaf::Act),
            wait(REST_AFTER_WALK),
        ]),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
enum Leaf {
    Is(bool),
    Picks(u32),
    Act,
    Walk(u32),
    /// `walk(1)` under a memoryless selector, which ends it by starting over on the next tick.
    Step,
}

struct Blackboard {
    agent: Agent,
    /// Progress of the current walk, kept here because leaves have no state.
    walked: u32,
}

impl Blackboard {
    fn run(&mut self, leaf: Leaf, frame: u32) -> (Status, f64) {
        // No time is left over, or a `Wait` that follows would end a frame early.
        let done = |success| (if success { Success } else { Failure }, 0.0);
        match leaf {
            Leaf::Is(value) => done(value),
            Leaf::Picks(branch) => done(self.agent.picks(branch, frame)),
            Leaf::Act => {
                self.agent.acts += 1;
                done(true)
            }
            Leaf::Walk(frames) if self.walked == frames => {
                self.walked = 0;
                done(true)
            }
            Leaf::Walk(_) => {
                self.walked += 1;
                self.agent.x += 1;
                RUNNING
            }
            Leaf::Step => {
                self.agent.x += 1;
                RUNNING
            }
        }
    }
}
