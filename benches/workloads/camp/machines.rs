//! No tree at all: a hand-written state machine for each raider, to show what the work costs.
//!
//! It does not watch the alarm, since such a game would set a squad's states as it raised one.

use super::{CHASE, GLANCE, RECOVERY, REST, Raider, WATCH, WIND_UP};
use crate::workloads::measure::Runner;
use crate::workloads::spec::{Sums, Workload};

pub struct Machines(Vec<Machine>);

impl Machines {
    /// The sums that the other runners must come near.
    pub fn sums_after(agents: u32, frames: u32) -> Sums {
        let mut machines = Self::new(agents);
        (0..frames).for_each(|frame| machines.step(frame));
        machines.sums()
    }

    fn new(agents: u32) -> Self {
        let machine =
            |id| Machine { raider: Raider::new(id), state: State::Watching, frames_left: 0 };
        Self((0..agents).map(machine).collect())
    }
}

impl Runner for Machines {
    const NAME: &'static str = "floor";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        (workload == Workload::Camp).then(|| Self::new(agents))
    }

    fn step(&mut self, frame: u32) {
        self.0.iter_mut().for_each(|machine| machine.step(frame));
    }

    fn sums(self) -> Sums {
        self.0.iter().map(|machine| machine.raider).sum()
    }
}

struct Machine {
    raider: Raider,
    state: State,
    frames_left: u32,
}

#[derive(Clone, Copy)]
enum State {
    Fleeing,
    Resting,
    Chasing,
    WindingUp,
    Recovering,
    Patrolling,
    Watching,
}

impl Machine {
    fn step(&mut self, frame: u32) {
        if (frame + self.raider.id).is_multiple_of(GLANCE) && self.is_interrupted(frame) {
            (self.state, self.frames_left) = self.choose(frame);
        } else if self.frames_left == 0 {
            (self.state, self.frames_left) = self.move_on(frame);
        }
        if matches!(self.state, State::Fleeing | State::Chasing | State::Patrolling) {
            self.raider.step();
        }
        self.frames_left -= 1;
    }

    fn is_interrupted(&self, frame: u32) -> bool {
        let is_fighting = match self.state {
            State::Fleeing | State::Resting => return false,
            State::Chasing | State::WindingUp | State::Recovering => true,
            State::Patrolling | State::Watching => false,
        };
        self.raider.is_hurt(frame) || self.raider.sees_enemy(frame) != is_fighting
    }

    fn choose(&self, frame: u32) -> (State, u32) {
        if self.raider.is_hurt(frame) {
            (State::Fleeing, self.raider.next_walk())
        } else if self.raider.sees_enemy(frame) {
            (State::Chasing, CHASE)
        } else {
            (State::Patrolling, self.raider.next_walk())
        }
    }

    fn move_on(&mut self, frame: u32) -> (State, u32) {
        match self.state {
            State::Fleeing => (State::Resting, REST),
            State::Chasing => (State::WindingUp, WIND_UP),
            State::WindingUp => {
                self.raider.blows += 1;
                (State::Recovering, RECOVERY)
            }
            State::Recovering => (State::Chasing, CHASE),
            State::Patrolling => (State::Watching, WATCH),
            State::Resting | State::Watching => self.choose(frame),
        }
    }
}
