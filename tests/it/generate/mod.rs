//! Seeded random trees and scripts, for property tests.
//!
//! A [`Case`] is plain data, so it can be printed, shrunk or interpreted. [`Trees`] builds it.

#[macro_use]
mod build;
mod busy;
mod grow;
mod leaves;
mod script;
mod shrink;
pub(crate) mod spec;
mod tuned;
mod typed;
mod world;

use std::fmt;

use fastrand::Rng;

pub(crate) use self::build::Trees;
pub(crate) use self::leaves::{FLAGS, MAIL, SHOWN};
pub(crate) use self::script::{Call, Cue, Order, agent_at};
pub(crate) use self::spec::Spec;
pub(crate) use self::world::{Deed, Line, World};

/// How many keys and inputs a case has, and the most trees and first agents.
pub(crate) const FEW: usize = 3;

/// The driver's grace period, in frames.
pub(crate) const GRACE: u32 = 4;

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) trees: Vec<Spec>,
    /// What is done from outside before each frame.
    pub(crate) script: Vec<Vec<Cue>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub(crate) trees: usize,
    /// How many there are on the first frame.
    pub(crate) agents: usize,
    pub(crate) frames: usize,
}

impl Case {
    pub(crate) fn new(seed: u64, size: Size) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let mut trees: Vec<_> = (0..size.trees).map(|_| Spec::root(rng)).collect();
        let mut tags = 1..;
        trees.iter_mut().for_each(|tree| tree.edit(&mut |node| node.tag = tags.next().unwrap()));
        let mut script: Vec<_> = (0..size.frames).map(|_| Cue::some(rng, size.trees)).collect();
        script[0].splice(0..0, (0..size.agents).map(|_| Cue::Spawn(rng.usize(..size.trees))));
        Self { seed, trees, script }
    }

    pub(crate) fn keep_cues(&mut self, keep: impl Fn(&Cue) -> bool) {
        self.script.iter_mut().for_each(|cues| cues.retain(&keep));
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "ARBORWAY_SEED={}, for {} frames", self.seed, self.script.len())?;
        for (index, tree) in self.trees.iter().enumerate() {
            write!(f, "tree {index}:\n{tree}")?;
        }
        let mut cued = self.script.iter().enumerate().filter(|(_, cues)| !cues.is_empty());
        cued.try_for_each(|(frame, cues)| writeln!(f, "before frame {frame}: {cues:?}"))
    }
}

/// The seeds to try: `quick` of them, or as many as `ARBORWAY_CASES` says, from `ARBORWAY_SEED` on.
pub(crate) fn seeds(quick: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse().expect(name));
    let first = setting("ARBORWAY_SEED").unwrap_or(0);
    first..first + setting("ARBORWAY_CASES").unwrap_or(quick)
}
