//! A restore changes nothing: generated stages give the trace of a run that never moved.

use std::sync::{Arc, Mutex};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{Event, EventKind, Restore};

use super::through_bytes;
use crate::generate::{Call, Case, Cue, FLAGS, GRACE, Size, Spec, Trees, World, seeds};
use crate::support::FRAME;

/// One host of a case.
pub(super) struct Host {
    pub(super) stage: Stage<u32, World>,
    pub(super) trees: Trees,
    world: World,
    squad: SharedBoard,
    /// `None` leaves the stage unobserved, and so on its fast path.
    events: Option<Arc<Mutex<Vec<String>>>>,
}

impl Host {
    pub(super) fn new(case: &Case, is_observed: bool) -> Self {
        let (mut stage, squad) = (Stage::with_seed(case.seed), SharedBoard::new("squad"));
        stage.set_grace(FRAME * GRACE);
        squad.set(&FLAGS[0], false);
        let (trees, events) = (Trees::new(&case.trees), is_observed.then(Arc::default));
        let mut host = Self { stage, trees, world: World::default(), squad, events };
        host.observe();
        host
    }

    fn observe(&mut self) {
        let Some(events) = self.events.clone() else { return };
        self.stage.add_observer(
            Observer::new(move |Event { agent, node, kind, time, silent, .. }| {
                let kind = match kind {
                    EventKind::StopRequested(why) => format!("asked by {:?}", why.cause),
                    kind => format!("{kind:?}"),
                };
                events.lock().unwrap().push(format!("{agent} at {time:?}: {node} {kind} {silent}"));
            })
            .nodes_only(),
        );
    }

    /// The host dies, and an heir takes over in the same world.
    fn migrate(&mut self) {
        let snapshot = through_bytes(&self.stage);
        let told = self.events.as_ref().map(|events| events.lock().unwrap().clone());
        self.stage = Stage::new();
        self.events = told.map(|told| Arc::new(Mutex::new(told)));
        let restore = Restore::new(&snapshot, &self.trees.0);
        self.stage = restore.board(&self.squad).into_stage().unwrap();
        self.observe();
    }

    /// Plays a frame, moving before and after its cues as `moves` says, and gives its trace.
    pub(super) fn frame(&mut self, case: &Case, frame: usize, moves: [bool; 2]) -> Vec<String> {
        let mut trace = Vec::new();
        // A flush that comes before an heir's first tick cannot know who has had this frame's step.
        if moves[0] && !case.script[frame].iter().any(|cue| matches!(cue, Cue::Flush)) {
            self.migrate();
        }
        for cue in &case.script[frame] {
            trace.extend(cue.give(&mut self.stage, &mut self.world, &self.trees, &self.squad));
        }
        trace.extend(self.exits());
        if moves[1] {
            self.migrate();
        }
        self.world.work(frame as u64);
        self.stage.tick(&mut self.world, FRAME);
        let deeds = self.world.take_log().into_iter().filter(|line| !line.is_of_a_future());
        trace.extend(deeds.map(|line| format!("{line:?}")));
        if let Some(events) = &self.events {
            trace.append(&mut events.lock().unwrap());
        }
        trace.extend(self.exits());
        for (id, deeds) in self.stage.agents() {
            let running = self.stage.running(id);
            let names: Vec<_> = running.iter().map(|node| node.name()).collect();
            trace.push(format!("{id} has {deeds} deeds, and is in {names:?}"));
        }
        trace
    }

    fn exits(&mut self) -> Vec<String> {
        let line = |(id, exit): (_, Exit<u32>)| {
            let error = exit.error.map(|error| error.to_string());
            format!("{id} left: {:?} {:?} {error:?}", exit.outcome, exit.ending)
        };
        self.stage.drain_exits().map(line).collect()
    }
}

/// Where a run that moves first differs from one that does not.
fn difference(case: &Case) -> Option<String> {
    let is_observed = case.seed.is_multiple_of(2);
    let play = |moves: &dyn Fn(usize) -> [bool; 2]| -> Vec<_> {
        let mut host = Host::new(case, is_observed);
        (0..case.script.len()).map(|frame| host.frame(case, frame, moves(frame))).collect()
    };
    let expected = play(&|_| [false; 2]);
    // A restore polls everyone, so only frames without one can show a wake-up that it lost.
    let now_and_then = |frame: usize| [0, 4].map(|phase| (frame + case.seed as usize) % 9 == phase);
    let plans: [(_, &dyn Fn(_) -> _); 2] =
        [("at every frame", &|_| [true; 2]), ("now and then", &now_and_then)];
    plans.into_iter().find_map(|(plan, moves)| {
        let found = play(moves);
        let frame = (0..found.len()).find(|&frame| found[frame] != expected[frame])?;
        let (expected, found) = (&expected[frame], &found[frame]);
        Some(format!("moving {plan}, frame {frame} should be {expected:#?} and is {found:#?}"))
    })
}

/// An agent with an interval starts its async leaves again on its next turn, and until then a
/// message cannot hurry it. So a case has either intervals or leaves that await messages.
pub(super) fn case(seed: u64) -> Case {
    let mut case = Case::new(seed, Size { trees: 3, agents: 3, frames: 48 });
    if case.trees.iter().any(Spec::awaits_mail) {
        case.keep_cues(|cue| !matches!(cue, Cue::To(_, Call::Interval(_))));
    }
    case
}

#[test]
fn generated_stages_go_on_as_if_they_had_never_moved() {
    for case in seeds(60).map(case) {
        if difference(&case).is_some() {
            let case = case.shrink(|case| difference(case).is_some());
            panic!("{case}{}", difference(&case).unwrap());
        }
    }
}
