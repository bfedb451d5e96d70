//! Who is polled when. A run is a stage of one agent.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use arborway::{AgentId, Ending, StopCause};

use super::actor::Actor;
use super::agent::{Agent, Key, World};
use crate::generate::spec::{Leaf, Spec, Tag};
use crate::generate::{Case, Cue};
use crate::reference::play::Setting;
use crate::reference::trace::{Departure, Frame};
use crate::support::{Driver, ERROR, FRAME};

/// The tree of summoned agents.
static ADD: Spec = Spec::leaf(Leaf::Linger);

/// What should happen in `case`, frame by frame.
///
/// The trace stops before a frame that the rules do not settle: see the callers of `give_up`.
///
/// A run may be polled more often than it needs, and then meets a leaf's demand a frame sooner. So
/// `polls` can say how often it was, in each frame.
pub(crate) fn interpret(case: &Case, setting: Setting, polls: &[u32]) -> Vec<Frame> {
    let world = Rc::new(World::new(setting.driver, case.seed));
    let mut stage = Stage {
        world,
        cast: BTreeMap::new(),
        flushed: Vec::new(),
        shared_key: Key::set_to(false).into(),
    };
    let play = |(frame, cues): (_, &Vec<Cue>)| {
        cues.iter().for_each(|cue| stage.take(*cue, &case.trees));
        if setting.mode.moves_before(frame) {
            stage.cast.values().for_each(|actor| actor.agent.restore());
        }
        stage.world.least_polls.set(polls.get(frame).copied().unwrap_or(1));
        let frame = stage.tick(frame as u64);
        (!stage.world.has_given_up.get()).then_some(frame)
    };
    case.script.iter().enumerate().map_while(play).collect()
}

struct Stage<'a> {
    world: Rc<World>,
    cast: BTreeMap<AgentId, Actor<'a>>,
    /// Who has left in a flush since the last tick.
    flushed: Vec<Departure>,
    /// The first key is on a board that the game's own agents share.
    shared_key: Rc<Key>,
}

impl<'a> Stage<'a> {
    fn enter(&mut self, agent: Rc<Agent>, tree: &'a Spec) {
        self.cast
            .entry(agent.id)
            .or_insert_with(|| Actor::new(agent, Rc::clone(&self.world), tree));
    }

    fn take(&mut self, cue: Cue, trees: &'a [Spec]) {
        match cue {
            Cue::Input(input, value) => self.world.inputs[input].set(value),
            Cue::Curse => self.world.is_cursed.set(true),
            Cue::Spawn(tree) => {
                let agent = self.world.admit(0, None);
                agent.keys.borrow_mut()[0] = Rc::clone(&self.shared_key);
                self.enter(agent, &trees[tree]);
            }
            Cue::To(place, call) => {
                let place = place % self.cast.len().max(1);
                self.cast.values_mut().nth(place).into_iter().for_each(|it| it.take(call, trees));
            }
            Cue::CancelTokens => self.cast.values_mut().for_each(Actor::cancel_tokens),
            // The clock stands still, and only those that are called have a turn.
            Cue::Flush => {
                while let Some(id) = self.first_called() {
                    let exit = self.turn(id, false);
                    self.flushed.extend(exit);
                }
            }
        }
    }

    fn tick(&mut self, frame: u64) -> Frame {
        self.world.frame.set(frame);
        self.world.frame_length.set(FRAME);
        // An agent's clock stands still in a pause.
        for actor in self.cast.values().filter(|actor| actor.is_paused) {
            actor.agent.time_paused.update(|time| time + FRAME);
        }
        // Each agent has one turn, in the order of their ids, and those that are called go first.
        // One that a leaf spawns has its first on the next frame.
        let mut waiting: BTreeSet<_> = self.cast.keys().copied().collect();
        let mut exits = Vec::new();
        while let Some(id) = self.first_called().or_else(|| waiting.first().copied()) {
            waiting.remove(&id);
            exits.extend(self.turn(id, true));
        }
        let on_a_stage = self.cast.iter().filter(|_| self.world.driver == Driver::Stage);
        let running = on_a_stage.map(|(id, it)| (*id, it.agent.running.nodes().len())).collect();
        Frame {
            lines: self.world.log.take(),
            flushed: std::mem::take(&mut self.flushed),
            exits,
            running,
        }
    }

    fn first_called(&self) -> Option<AgentId> {
        self.cast.values().find(|actor| actor.is_called).map(|actor| actor.agent.id)
    }

    fn turn(&mut self, id: AgentId, is_tick: bool) -> Option<Departure> {
        let actor = self.cast.get_mut(&id)?;
        // A panic ends that agent alone.
        let (end, culprit) = match catch_unwind(AssertUnwindSafe(|| actor.play(is_tick))) {
            Ok(end) => (end, None),
            Err(panic) => {
                (Some((ERROR, Ending::Panicked)), Some(*panic.downcast::<Tag>().unwrap()))
            }
        };
        let is_leaving = actor.is_leaving() || end.is_some();
        self.world.agents().into_iter().for_each(|agent| self.enter(agent, &ADD));

        // An owned agent is asked when its owner is asked or leaves, and is forced with its owner.
        for owned in self.cast.values_mut().filter(|it| is_leaving && it.agent.owner == Some(id)) {
            match end {
                Some((_, Ending::Forced)) => owned.force(),
                _ => owned.dismiss(StopCause::Owner),
            }
        }
        let (outcome, ending) = end?;
        let agent = self.cast.remove(&id)?.agent;
        agent.exit.set(Some(outcome));
        Some(Departure { agent: id, outcome, ending, deeds: agent.deeds.get(), culprit })
    }
}
