//! One NPC's own data. What it is doing is not here: that is its tree's state.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::geometry::Vec2;

pub(crate) const FULL_HEALTH: u8 = 4;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Npc {
    /// From 0, which is the merchant.
    pub number: u32,
    pub at: Vec2,
    /// Its squad's camp, its stall or its lair.
    pub home: Vec2,
    /// The boss has its own in a key instead.
    pub health: u8,
}

impl Npc {
    pub(crate) fn new(number: u32, at: Vec2, home: Vec2) -> Self {
        Self { number, at, home, health: FULL_HEALTH }
    }

    /// Moves towards `goal` for `dt`, and says whether it has arrived.
    pub(crate) fn approach(&mut self, goal: Vec2, speed: f32, dt: Duration) -> bool {
        self.at = self.at + (goal - self.at).at_most(speed * dt.as_secs_f32());
        self.at.distance(goal) < 1.0
    }
}
