//! Seeded random trees and scripts, for property tests.
//!
//! A [`Case`] is plain data, so it can be printed, shrunk or interpreted. [`Trees`] builds it.

mod build;
mod grow;
mod leaves;
mod script;
mod spec;

use fastrand::Rng;

pub(crate) use self::build::Trees;
pub(crate) use self::leaves::{FLAGS, World};
pub(crate) use self::script::{Call, Cue};
pub(crate) use self::spec::Spec;

/// How many keys, inputs, trees and first agents a case has.
const FEW: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) trees: Vec<Spec>,
    /// What is done from outside before each frame.
    pub(crate) script: Vec<Vec<Cue>>,
}

impl Case {
    pub(crate) fn new(seed: u64, frames: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let trees: Vec<_> = (0..FEW).map(|_| Spec::root(rng)).collect();
        let mut script: Vec<_> = (0..frames).map(|_| Cue::some(rng)).collect();
        script[0].splice(0..0, (0..FEW).map(|_| Cue::Spawn(rng.usize(..FEW))));
        Self { seed, trees, script }
    }
}

/// The seeds to try: `quick` of them, or as many as `ARBORWAY_CASES` says, from `ARBORWAY_SEED` on.
pub(crate) fn seeds(quick: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse().expect(name));
    let first = setting("ARBORWAY_SEED").unwrap_or(0);
    first..first + setting("ARBORWAY_CASES").unwrap_or(quick)
}
