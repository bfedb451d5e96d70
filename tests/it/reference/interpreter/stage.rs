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
use crate::support::{ERROR, FRAME};

/// The tree of summoned agents.
static ADD: Spec = Spec::leaf(Leaf::Linger);

/// What should happen in `case`, frame by frame.
///
/// A run whose branches keep waking each other never comes to the end of its frame. The trace stops
/// before that one.
pub(crate) fn interpret(case: &Case, setting: Setting) -> Vec<Frame> {
    let world = Rc::new(World::new(setting.driver, case.seed));
    let mut stage = Stage { world, cast: BTreeMap::new(), shared_key: Key::set_to(false).into() };
    let play = |(frame, cues): (_, &Vec<Cue>)| {
        // A restore changes nothing, except that tests on keys look again.
        if setting.mode.moves_before(frame) {
            stage.cast.values().for_each(|actor| actor.agent.touch_keys());
        }
        cues.iter().for_each(|cue| stage.take(*cue, &case.trees));
        let frame = stage.tick();
        (!stage.world.is_spinning.get()).then_some(frame)
    };
    case.script.iter().enumerate().map_while(play).collect()
}

struct Stage<'a> {
    world: Rc<World>,
    cast: BTreeMap<AgentId, Actor<'a>>,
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
            Cue::Flush => unimplemented!("a flush"),
        }
    }

    fn tick(&mut self) -> Frame {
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
            exits.extend(self.turn(id));
        }
        self.world.frame.update(|frame| frame + 1);
        Frame { lines: self.world.log.take(), exits }
    }

    fn first_called(&self) -> Option<AgentId> {
        self.cast.values().find(|actor| actor.is_called).map(|actor| actor.agent.id)
    }

    fn turn(&mut self, id: AgentId) -> Option<Departure> {
        let actor = self.cast.get_mut(&id)?;
        actor.is_called = false;
        if actor.is_paused {
            return None;
        }
        // A panic ends that agent alone.
        let (end, culprit) = match catch_unwind(AssertUnwindSafe(|| actor.play())) {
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
