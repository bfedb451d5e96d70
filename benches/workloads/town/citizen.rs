//! The town's data, with arithmetic for its senses.

use serde::Serialize;

use crate::workloads::spec::scramble;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Citizen {
    /// Its place in the crowd, from 0.
    pub id: u32,
    pub steps: u32,
    /// The frame of its last meal.
    pub ate_at: u32,
    /// What a watchman noticed when it last looked around.
    pub sees_thief: bool,
}

impl Citizen {
    pub fn new(id: u32) -> Self {
        Self { id, steps: 0, ate_at: 0, sees_thief: false }
    }

    /// The steps in a walk that starts now.
    pub fn next_walk(&self) -> u32 {
        32 + scramble(self.id, self.steps) % 64
    }

    /// How much it wants to eat, to sleep and to work.
    pub fn needs(&self, square: &Square) -> [f32; 3] {
        let appetite = 400 + scramble(self.id, 1) % 800;
        let hunger = (square.frame - self.ate_at) as f32 / appetite as f32;
        let is_tired = self.chance(square, 6);
        [hunger, if is_tired { 0.9 } else { 0.0 }, 0.5]
    }

    pub fn look_around(&mut self, square: &mut Square) {
        self.sees_thief = self.chance(square, 5);
    }

    /// True of one in `odds`, for two seconds at a time.
    fn chance(&self, square: &Square, odds: u32) -> bool {
        scramble(!self.id, (square.frame + self.id) / 128).is_multiple_of(odds)
    }
}

/// The end of a branch of one of the trees.
#[derive(Clone, Copy, Debug)]
pub enum Deed {
    Eat,
    Sleep,
    Work,
    Chat,
    Sell,
    Hawk,
    Restock,
    Arrest,
    GiveUp,
    CallTheHour,
    Patrol,
}

impl Deed {
    pub const ALL: [Self; 11] = [
        Self::Eat,
        Self::Sleep,
        Self::Work,
        Self::Chat,
        Self::Sell,
        Self::Hawk,
        Self::Restock,
        Self::Arrest,
        Self::GiveUp,
        Self::CallTheHour,
        Self::Patrol,
    ];
}

/// The world.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Square {
    pub frame: u32,
    deeds: [u64; Deed::ALL.len()],
}

impl Square {
    pub fn note(&mut self, deed: Deed) {
        self.deeds[deed as usize] += 1;
    }

    pub fn count(&self, deed: Deed) -> u64 {
        self.deeds[deed as usize]
    }
}
