//! The drivers: who is polled when, and what the game's calls do.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use arborway::{AgentId, Ending, Outcome, StopCause};

use super::agent::{Agent, Key, World};
use super::scope::{Branch, Scope};
use crate::generate::spec::{Leaf, Spec, Tag};
use crate::generate::{Call, Case, Cue};
use crate::reference::trace::{Departure, Frame};
use crate::support::{Driver, ERROR, FRAME, STOPPED};

static ADD: Spec = Spec::leaf(Leaf::Linger);

/// What should happen in `case`, frame by frame.
pub(crate) fn interpret(case: &Case, driver: Driver) -> Vec<Frame> {
    let world = Rc::new(World::new(driver, case.seed));
    let mut stage =
        Stage { world, cast: BTreeMap::new(), shared_key: Rc::default(), exits: vec![] };
    let play = |cues: &Vec<Cue>| {
        cues.iter().for_each(|cue| stage.take(*cue, &case.trees));
        stage.tick()
    };
    case.script.iter().map(play).collect()
}

struct Stage<'a> {
    world: Rc<World>,
    cast: BTreeMap<AgentId, Actor<'a>>,
    /// The first key is on a board that the game's own agents share.
    shared_key: Rc<Key>,
    exits: Vec<Departure>,
}

struct Actor<'a> {
    agent: Rc<Agent>,
    tree: &'a Spec,
    root: Branch<'a>,
    is_paused: bool,
    /// Calls take effect at the start of the next tick.
    requests: Vec<(StopCause, Option<u32>)>,
    is_called: bool,
    has_begun: bool,
    is_forced: bool,
    is_leaving: bool,
    next_tree: Option<&'a Spec>,
}

impl<'a> Stage<'a> {
    fn enter(&mut self, agent: Rc<Agent>, tree: &'a Spec) {
        let root = Branch::new(tree, &Scope::root(Rc::clone(&self.world), Rc::clone(&agent)));
        let actor = Actor {
            agent,
            tree,
            root,
            is_paused: false,
            requests: Vec::new(),
            is_called: false,
            has_begun: false,
            is_forced: false,
            is_leaving: false,
            next_tree: None,
        };
        self.cast.insert(actor.agent.id, actor);
    }

    fn take(&mut self, cue: Cue, trees: &'a [Spec]) {
        match cue {
            Cue::Input(input, value) => self.world.inputs[input].set(value),
            Cue::Curse => self.world.is_cursed.set(true),
            Cue::Spawn(tree) => {
                let agent = self.world.admit(0, self.world.now(), None);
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
            actor.agent.clock.update(|now| now - FRAME);
        }
        // Each agent has one turn, in the order of their ids. Those that are given a stop go first.
        let mut waiting: BTreeSet<_> = self.cast.keys().copied().collect();
        while let Some(id) = self.first_called().or_else(|| waiting.first().copied()) {
            waiting.remove(&id);
            self.turn(id);
        }
        // Those that leaves have spawned are first polled on the next frame.
        for agent in self.world.agents() {
            if !self.cast.contains_key(&agent.id) {
                self.enter(agent, &ADD);
            }
        }
        self.world.frame.update(|frame| frame + 1);
        self.cast.values().for_each(|actor| actor.agent.clock.update(|now| now + FRAME));
        Frame { lines: self.world.log.take(), exits: std::mem::take(&mut self.exits) }
    }

    fn first_called(&self) -> Option<AgentId> {
        self.cast.values().find(|actor| actor.is_called).map(|actor| actor.agent.id)
    }

    fn turn(&mut self, id: AgentId) {
        let Some(actor) = self.cast.get_mut(&id) else { return };
        actor.is_called = false;
        if actor.is_paused {
            return;
        }
        let is_asked = actor.is_leaving;
        // A panic ends that agent alone.
        let (outcome, ending, culprit) =
            match catch_unwind(AssertUnwindSafe(|| actor.play(&self.world))) {
                Ok(Some((outcome, ending))) => (outcome, ending, None),
                Ok(None) if is_asked => return self.dismiss_owned(id, false),
                Ok(None) => return,
                Err(panic) => (ERROR, Ending::Panicked, Some(*panic.downcast::<Tag>().unwrap())),
            };
        let Actor { agent, .. } = self.cast.remove(&id).unwrap();
        agent.exit.set(Some(outcome));
        self.exits.push(Departure {
            agent: id,
            outcome,
            ending,
            deeds: agent.deeds.get(),
            culprit,
        });
        self.dismiss_owned(id, ending == Ending::Forced);
    }

    /// An owned agent is asked when its owner is asked or leaves, and is forced with its owner.
    fn dismiss_owned(&mut self, owner: AgentId, by_force: bool) {
        for agent in self.world.agents().into_iter().filter(|agent| agent.owner == Some(owner)) {
            let id = agent.id;
            if !self.cast.contains_key(&id) {
                self.enter(agent, &ADD);
            }
            let actor = self.cast.get_mut(&id).unwrap();
            if by_force { actor.force() } else { actor.dismiss(StopCause::Owner, None) }
        }
    }
}

impl<'a> Actor<'a> {
    fn take(&mut self, call: Call, trees: &'a [Spec]) {
        match call {
            Call::SetKey(key, value) => self.agent.set_key(key, value),
            Call::Send(message) => _ = self.agent.deliver(message),
            Call::Recheck => self.agent.demands.update(|demands| demands + 1),
            Call::Pause => self.is_paused = !(self.is_leaving || self.is_forced),
            Call::Resume => self.is_paused = false,
            Call::RequestStop => self.dismiss(StopCause::Caller, None),
            Call::RequestStopWithin(frames) => self.dismiss(StopCause::Caller, Some(frames)),
            Call::ForceStop => self.force(),
            // A stop beats a switch, in either order.
            Call::Switch(_) if self.is_leaving => self.is_called = true,
            Call::Switch(tree) => {
                self.requests.push((StopCause::Switch, None));
                (self.next_tree, self.is_paused, self.is_called) =
                    (Some(&trees[tree]), false, true);
            }
            Call::Interval(_) | Call::Order { .. } => unimplemented!("{call:?}"),
        }
    }

    fn dismiss(&mut self, cause: StopCause, within: Option<u32>) {
        self.requests.retain(|(cause, _)| *cause != StopCause::Switch);
        self.requests.push((cause, within));
        self.is_called = true;
        (self.is_leaving, self.next_tree, self.is_paused) = (true, None, false);
    }

    fn force(&mut self) {
        (self.is_forced, self.is_paused, self.is_called) = (true, false, true);
    }

    /// Plays one frame, and says how the agent leaves if it does.
    fn play(&mut self, world: &Rc<World>) -> Option<(Outcome, Ending)> {
        if self.is_forced {
            return Some((STOPPED, Ending::Forced));
        }
        if !std::mem::replace(&mut self.has_begun, true) && self.is_leaving {
            return Some((STOPPED, Ending::Stopped));
        }
        self.requests.drain(..).for_each(|(cause, within)| self.root.ask(cause, within));
        loop {
            self.agent.polls.update(|polls| polls + 1);
            self.agent.is_woken.set(false);
            self.agent.has_just_demanded.set(false);
            let Some(outcome) = self.root.poll() else {
                // A run serves a wake-up at once, and a stage in the agent's next turn.
                if world.driver == Driver::Run && self.agent.is_woken.get() {
                    continue;
                }
                return None;
            };
            let Some(tree) = self.next_tree.take() else {
                return Some(match (self.root.was_asked(), self.root.has_expired()) {
                    (false, _) => (outcome, Ending::Finished),
                    (true, false) => (STOPPED, Ending::Stopped),
                    (true, true) => (STOPPED, Ending::GraceExpired),
                });
            };
            if !std::ptr::eq(tree, self.tree) {
                self.agent.memory.take();
            }
            let scope = Scope::root(Rc::clone(world), Rc::clone(&self.agent));
            (self.tree, self.root) = (tree, Branch::new(tree, &scope));
        }
    }
}
