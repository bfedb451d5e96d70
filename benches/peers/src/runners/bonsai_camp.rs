//! `camp` on bonsai-bt: a tree for each raider, ticked from its root on every frame.
//!
//! Its memoryless composites would clone their children on every tick, and start their waits over.
//! So an interruptible branch is a `While`, whose condition runs while the branch applies.

use bonsai_bt::{
    Action, BT, Behavior, Event, Failure, RUNNING, Select, Sequence, Status, Success, UpdateArgs,
    Wait, While,
};

use super::bonsai::Bonsai;
use crate::workloads::camp::{CHASE, GLANCE, RECOVERY, REST, Raider, SQUAD, WATCH, WIND_UP};
use crate::workloads::measure::Runner;
use crate::workloads::spec::{FRAME, Sums, Workload};

pub struct BonsaiCamp {
    trees: Vec<BT<Leaf, Blackboard>>,
    /// One for each squad.
    alarms: Vec<bool>,
}

impl Runner for BonsaiCamp {
    const NAME: &'static str = Bonsai::NAME;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        (workload == Workload::Camp).then(|| Self {
            trees: (0..agents).map(|id| BT::new(tree(), Blackboard::new(id))).collect(),
            alarms: vec![false; agents.div_ceil(SQUAD) as usize],
        })
    }

    fn step(&mut self, frame: u32) {
        let event = Event::from(UpdateArgs { dt: FRAME.as_secs_f64() });
        for (squad, &is_alarmed) in self.trees.chunks_mut(SQUAD as usize).zip(&self.alarms) {
            for tree in squad {
                let board = tree.blackboard_mut();
                if (frame + board.raider.id).is_multiple_of(GLANCE) {
                    board.glance(frame);
                }
                // Starting over from outside saves a loop at the root, and its copy of the tree.
                while let Some((Success | Failure, _)) =
                    tree.tick(&event, &mut |args, board| board.run(*args.action, is_alarmed))
                {
                    tree.reset_bt();
                }
            }
        }
    }

    fn sums(self) -> Sums {
        self.trees.iter().map(|tree| tree.blackboard().raider).sum()
    }
}

fn tree() -> Behavior<Leaf> {
    let wait = |frames| Wait((FRAME * frames).as_secs_f64());
    let during = |condition, body| While(Box::new(Action(condition)), body);
    let fight = vec![Action(Leaf::Chase), wait(WIND_UP), Action(Leaf::Strike), wait(RECOVERY)];
    Select(vec![
        Sequence(vec![Action(Leaf::IsHurt), Action(Leaf::Walk), wait(REST)]),
        during(Leaf::WhileFighting, fight),
        during(Leaf::WhileAlarmed, vec![Action(Leaf::Walk)]),
        during(Leaf::WhileCalm, vec![Action(Leaf::Walk), wait(WATCH)]),
    ])
}

#[derive(Clone, Copy)]
enum Leaf {
    IsHurt,
    WhileFighting,
    WhileAlarmed,
    WhileCalm,
    Walk,
    Chase,
    Strike,
}

struct Blackboard {
    raider: Raider,
    /// As of the last glance.
    is_hurt: bool,
    sees_enemy: bool,
    /// Of the current walk or chase, kept here because leaves have no state.
    steps_left: Option<u32>,
}

impl Blackboard {
    fn new(id: u32) -> Self {
        let raider = Raider::new(id);
        Self {
            raider,
            is_hurt: raider.is_hurt(0),
            sees_enemy: raider.sees_enemy(0),
            steps_left: None,
        }
    }

    fn glance(&mut self, frame: u32) {
        self.is_hurt = self.raider.is_hurt(frame);
        self.sees_enemy = self.raider.sees_enemy(frame);
    }

    /// A leaf that ends leaves no time over, or a `Wait` that follows would end a frame early.
    fn run(&mut self, leaf: Leaf, is_alarmed: bool) -> (Status, f64) {
        let is_safe = !self.is_hurt && !self.sees_enemy;
        match leaf {
            Leaf::IsHurt => (if self.is_hurt { Success } else { Failure }, 0.0),
            Leaf::WhileFighting => self.run_while(!self.is_hurt && self.sees_enemy),
            Leaf::WhileAlarmed => self.run_while(is_safe && is_alarmed),
            Leaf::WhileCalm => self.run_while(is_safe && !is_alarmed),
            Leaf::Walk => self.walk(Raider::next_walk),
            Leaf::Chase => self.walk(|_| CHASE),
            Leaf::Strike => {
                self.raider.blows += 1;
                (Success, 0.0)
            }
        }
    }

    fn run_while(&mut self, applies: bool) -> (Status, f64) {
        if applies {
            return RUNNING;
        }
        // No leaf is told that it was interrupted.
        self.steps_left = None;
        (Failure, 0.0)
    }

    fn walk(&mut self, length: impl Fn(&Raider) -> u32) -> (Status, f64) {
        self.steps_left = self.steps_left.unwrap_or_else(|| length(&self.raider)).checked_sub(1);
        if self.steps_left.is_none() {
            return (Success, 0.0);
        }
        self.raider.step();
        RUNNING
    }
}
