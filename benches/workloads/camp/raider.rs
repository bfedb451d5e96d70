//! One raider's data and senses, the same in every runner.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::workloads::spec::{Sums, scramble};

/// Frames for which a sense gives the same answer.
const SPELL: u32 = 256;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Raider {
    /// Its place in the crowd, from 0.
    pub id: u32,
    place: [f32; 2],
    /// Unused by the tree, like much of a real agent, but saved with the rest.
    health: u8,
    pub steps: u32,
    pub blows: u32,
}

impl Raider {
    pub fn new(id: u32) -> Self {
        Self { id, ..Self::default() }
    }

    /// True of one in 64.
    pub fn is_hurt(&self, frame: u32) -> bool {
        scramble(!self.id, self.spell(frame)).is_multiple_of(64)
    }

    /// True of one in 8.
    pub fn sees_enemy(&self, frame: u32) -> bool {
        scramble(self.id, self.spell(frame)).is_multiple_of(8)
    }

    /// The steps in a walk that starts now.
    pub fn next_walk(&self) -> u32 {
        64 + scramble(self.id, self.steps) % 128
    }

    pub fn step(&mut self) {
        self.place = [self.place[0] + 0.25, self.place[1] - 0.125];
        self.steps += 1;
    }

    /// Staggered, so that about as many senses change on each frame.
    fn spell(&self, frame: u32) -> u32 {
        (frame + self.id) / SPELL
    }
}

impl Sum<Raider> for Sums {
    fn sum<I: Iterator<Item = Raider>>(raiders: I) -> Self {
        raiders.fold(Self::default(), |sums, raider| Self {
            x: sums.x + u64::from(raider.steps),
            acts: sums.acts + u64::from(raider.blows),
        })
    }
}
