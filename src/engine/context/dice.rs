//! Each agent's own random numbers.

use super::scope::Scope;
use crate::base::random::{draw, unit};
use crate::model::agent_id::Birth;

impl Scope<'_> {
    pub(crate) fn birth(&self) -> Birth {
        let here = Birth { origin: self.tick.origin, seed: self.tick.seed, id: self.agent().id };
        self.state().in_lasting(|lasting| lasting.birth).unwrap_or(here)
    }

    /// The agent's next random bits, without using them up.
    pub(crate) fn peek_bits(&self) -> u64 {
        let Birth { seed, id, .. } = self.birth();
        let position = self.state().existing_extras().map_or(0, |extras| extras.rolls.get());
        draw(draw(seed, id.into()), position)
    }

    pub(crate) fn roll_bits(&self) -> u64 {
        let (bits, rolls) = (self.peek_bits(), &self.state().extras().rolls);
        rolls.set(rolls.get().wrapping_add(1));
        bits
    }

    /// The agent's next random number in `0.0..1.0`.
    pub(crate) fn roll(&self) -> f64 {
        unit(self.roll_bits())
    }
}
