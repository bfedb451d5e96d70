//! Counter-based randomness and stable hashing.
//!
//! Snapshots hold positions in these streams and hashes of node paths, so both algorithms are part
//! of the stored format. That is why they are spelled out here, where no upgrade can change them.

use std::hash::{BuildHasher, RandomState};

/// The `position`th number of the SplitMix64 stream that starts at `seed`.
pub(crate) fn draw(seed: u64, position: u64) -> u64 {
    let mut bits = seed.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Maps random bits evenly onto `0.0..1.0`.
pub(crate) fn unit(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// Mixes `text` into `hash`.
pub(crate) fn fold(hash: u64, text: &str) -> u64 {
    let start = draw(hash, text.len() as u64);
    text.bytes().fold(start, |hash, byte| draw(hash, byte.into()))
}

/// A number that differs from call to call and from process to process.
pub(crate) fn fresh() -> u64 {
    RandomState::new().hash_one(0u8)
}
