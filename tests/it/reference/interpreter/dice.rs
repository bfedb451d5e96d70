//! An agent's generator.
//!
//! The manual leaves the arithmetic open. But snapshots hold positions in this stream and seeds of
//! shuffles, so it can never change, and this copy of it holds the crate to that.

use std::cell::Cell;
use std::time::Duration;

#[derive(Clone)]
pub(super) struct Dice {
    seed: u64,
    rolls: Cell<u64>,
}

pub(super) fn split_mix(seed: u64, position: u64) -> u64 {
    let stir = |bits: u64, shift: u32, by: u64| (bits ^ (bits >> shift)).wrapping_mul(by);
    let state = seed.wrapping_add((position + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    stir(stir(stir(state, 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1)
}

impl Dice {
    pub(super) fn new(stage_seed: u64, agent: u64) -> Self {
        Self { seed: split_mix(stage_seed, agent), rolls: Cell::new(0) }
    }

    fn bits(&self) -> u64 {
        split_mix(self.seed, self.rolls.replace(self.rolls.get() + 1))
    }

    /// A number in `0.0..1.0`.
    pub(super) fn roll(&self) -> f64 {
        (self.bits() >> 11) as f64 / 2f64.powi(53)
    }

    pub(super) fn vary(&self, length: Duration, spread: Duration) -> Duration {
        if spread.is_zero() {
            return length;
        }
        let offset = (self.roll() * 2.0 - 1.0) * spread.as_nanos() as f64;
        Duration::from_nanos((length.as_nanos() as i64 + offset as i64).max(0) as u64)
    }

    /// The indices of `weights` in the order of a race, in which each runs at its own rate.
    pub(super) fn shuffle(&self, weights: &[f64]) -> Vec<usize> {
        let race = Self { seed: self.bits(), rolls: Cell::new(0) };
        let times: Vec<_> = weights.iter().map(|rate| -(1.0 - race.roll()).ln() / rate).collect();
        let mut order: Vec<_> = (0..weights.len()).filter(|&index| weights[index] > 0.0).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        order
    }
}
