//! Playing a trial from its start, with the same inputs each time.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::difference::{Difference, Finding};
use super::state::State;
use crate::Tree;
use crate::base::unwind::catch;
use crate::testing::trial::Trial;

/// What all the plays of one check have in common.
pub(super) struct Plays<'a, A: 'static, W: 'static> {
    pub(super) start: Box<dyn Fn() -> Trial<A, W> + 'a>,
    pub(super) inputs: Vec<Input<'a, A, W>>,
    pub(super) trees: Vec<Tree<A, W>>,
    pub(super) frames: u32,
}

pub(super) struct Input<'a, A: 'static, W: 'static> {
    pub(super) frame: u64,
    pub(super) give: Give<'a, A, W>,
    pub(super) is_answer: bool,
}

type Give<'a, A, W> = Box<dyn Fn(&mut Trial<A, W>) + 'a>;
type Look<'a, A, W> = &'a dyn Fn(&mut Trial<A, W>) -> State;

impl<A: Serialize + DeserializeOwned + Send + 'static, W: 'static> Plays<'_, A, W> {
    pub(super) fn can_move_after(&self, frame: u64) -> bool {
        !self.inputs.iter().any(|input| input.is_answer && input.frame == frame + 1)
    }

    /// Plays with no move, and gives the state after each frame.
    #[track_caller]
    pub(super) fn record(&self, look: Look<'_, A, W>) -> Vec<State> {
        let (mut trial, mut states) = (self.begin(), Vec::new());
        while states.len() < self.frames as usize && trial.exit().is_none() {
            self.step(&mut trial, states.len() as u64);
            states.push(look(&mut trial));
        }
        let length = states.len() as u64;
        if let Some(Input { frame, .. }) = self.inputs.iter().find(|input| input.frame >= length) {
            panic!(
                "there is an input for frame {frame}, but the play is over after {length} frames"
            );
        }
        states
    }

    /// Plays with a move after each of `moves`, which are sorted, until it differs from `unmoved`.
    pub(super) fn compare(
        &self,
        unmoved: &[State],
        moves: &[u64],
        look: Look<'_, A, W>,
    ) -> Option<Difference> {
        let (mut trial, mut made, mut running) = (self.begin(), 0, Vec::new());
        for (frame, expected) in (0..).zip(unmoved) {
            let played = catch(|| {
                if moves.get(made).is_some_and(|&after| after + 1 == frame) {
                    (made, running) = (made + 1, running_leaves(&mut trial));
                    if let Err(cause) = self.migrate(&mut trial) {
                        return vec![Finding::Refusal(cause)];
                    }
                }
                self.step(&mut trial, frame);
                if made == 0 && !moves.is_empty() {
                    // Up to here it is the play that never moves, and looking is most of the cost.
                    return Vec::new();
                }
                expected.differences::<A>(&look(&mut trial))
            });
            let findings = played.unwrap_or_else(|it| vec![Finding::Panic(it.message().into())]);
            if !findings.is_empty() {
                return Some(Difference {
                    frame,
                    moves: moves[..made].to_vec(),
                    running,
                    findings,
                });
            }
        }
        None
    }

    fn begin(&self) -> Trial<A, W> {
        let mut trial = (self.start)();
        trial.stage().0.set_origin(0);
        trial
    }

    #[track_caller]
    fn step(&self, trial: &mut Trial<A, W>, frame: u64) {
        let due = self.inputs.iter().filter(|input| input.frame == frame);
        due.for_each(|input| (input.give)(trial));
        let frames = trial.stage().0.frames();
        assert!(frames <= frame, "the check steps the trial, so `start` and inputs must not");
        trial.tick();
    }

    fn migrate(&self, trial: &mut Trial<A, W>) -> Result<(), String> {
        let stage = &*trial.stage().0;
        let in_use = stage.agents().filter_map(|(id, _)| stage.tree(id));
        let mut trees: Vec<_> = in_use.chain(self.trees.iter().cloned()).collect();
        // The sort is stable, so a tree that is in use is kept over a given one of its name.
        trees.sort_by(|a, b| a.name().cmp(b.name()));
        trees.dedup_by(|a, b| a.name() == b.name());
        trial.try_migrate(&Vec::from_iter(&trees))
    }
}

/// The paths of all agents' running leaves, since a spawned agent's may be the one at fault.
fn running_leaves<A: Send, W>(trial: &mut Trial<A, W>) -> Vec<String> {
    let stage = &*trial.stage().0;
    let nodes = stage.agents().flat_map(|(id, _)| stage.running(id));
    let mut paths: Vec<_> = nodes.filter(|node| node.is_leaf()).map(|leaf| leaf.path()).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}
