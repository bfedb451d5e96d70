//! One agent on its tree, and what the game's calls do to it.

use std::rc::Rc;

use arborway::{Ending, Outcome, StopCause};

use super::agent::{Agent, World};
use super::scope::{Branch, Scope};
use crate::generate::{Call, Spec};
use crate::support::{Driver, STOPPED};

/// So many polls in one frame will never end.
const ENDLESS_POLLS: u32 = 200;

pub(super) struct Actor<'a> {
    pub(super) agent: Rc<Agent>,
    world: Rc<World>,
    tree: &'a Spec,
    root: Branch<'a>,
    fate: Fate<'a>,
    /// Calls take effect at the start of the next tick, so these wait until then.
    requests: Vec<(StopCause, Option<u32>)>,
    /// Whether it has been given a stop or a switch since its last turn.
    pub(super) is_called: bool,
    pub(super) is_paused: bool,
}

/// Each of these overrides those before it.
#[derive(Clone, Copy)]
enum Fate<'a> {
    Stays,
    Switches(&'a Spec),
    Leaves,
    Forced,
}

impl<'a> Actor<'a> {
    pub(super) fn new(agent: Rc<Agent>, world: Rc<World>, tree: &'a Spec) -> Self {
        let root = Branch::new(tree, &Scope::root(Rc::clone(&world), Rc::clone(&agent)));
        let (fate, requests) = (Fate::Stays, Vec::new());
        Self { agent, world, tree, root, fate, requests, is_called: false, is_paused: false }
    }

    pub(super) fn is_leaving(&self) -> bool {
        matches!(self.fate, Fate::Leaves | Fate::Forced)
    }

    pub(super) fn take(&mut self, call: Call, trees: &'a [Spec]) {
        match call {
            Call::SetKey(key, value) => self.agent.set_key(key, value),
            Call::Send(message) => _ = self.agent.deliver(message),
            Call::Recheck => self.agent.demands.update(|demands| demands + 1),
            Call::Pause => self.is_paused = !self.is_leaving(),
            Call::Resume => self.is_paused = false,
            Call::RequestStop => self.dismiss(StopCause::Caller),
            Call::RequestStopWithin(frames) => {
                self.dismiss(StopCause::Caller);
                self.call(self.fate, Some((StopCause::Caller, Some(frames))));
            }
            Call::ForceStop => self.force(),
            // A stop beats a switch, in either order.
            Call::Switch(_) if self.is_leaving() => self.call(self.fate, None),
            Call::Switch(tree) => {
                self.call(Fate::Switches(&trees[tree]), Some((StopCause::Switch, None)));
            }
            Call::Interval(_) | Call::Order { .. } => unimplemented!("{call:?}"),
        }
    }

    pub(super) fn dismiss(&mut self, cause: StopCause) {
        if !self.is_leaving() {
            self.requests.clear();
            self.call(Fate::Leaves, Some((cause, None)));
        }
    }

    pub(super) fn force(&mut self) {
        self.call(Fate::Forced, None);
    }

    /// Any stop or switch ends a pause.
    fn call(&mut self, fate: Fate<'a>, request: Option<(StopCause, Option<u32>)>) {
        (self.fate, self.is_called, self.is_paused) = (fate, true, false);
        self.requests.extend(request);
    }

    /// Plays one frame, and says how the agent leaves if it does.
    pub(super) fn play(&mut self) -> Option<(Outcome, Ending)> {
        match self.fate {
            Fate::Forced => return Some((STOPPED, Ending::Forced)),
            Fate::Leaves if self.agent.polls.get() == 0 => return Some((STOPPED, Ending::Stopped)),
            _ => self.requests.drain(..).for_each(|(cause, within)| self.root.ask(cause, within)),
        }
        for _ in 0..ENDLESS_POLLS {
            self.agent.begin_poll();
            match (self.root.poll(), self.fate) {
                // A run serves a wake-up at once, and a stage in the agent's next turn.
                (None, _) if self.world.driver == Driver::Run && self.agent.is_woken.get() => {}
                (None, _) => return None,
                (Some(outcome), Fate::Stays) => return Some((outcome, Ending::Finished)),
                (Some(_), Fate::Switches(tree)) => self.begin(tree),
                _ if self.root.has_expired() => return Some((STOPPED, Ending::GraceExpired)),
                _ => return Some((STOPPED, Ending::Stopped)),
            }
        }
        self.world.is_spinning.set(true);
        None
    }

    /// Only a restart of the same tree keeps what its nodes remember.
    fn begin(&mut self, tree: &'a Spec) {
        if !std::ptr::eq(tree, self.tree) {
            self.agent.memory.take();
        }
        self.agent.has_caught.set(false);
        *self = Self::new(Rc::clone(&self.agent), Rc::clone(&self.world), tree);
    }
}
