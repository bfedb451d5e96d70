//! One agent on its tree, and what the game's calls do to it.

use std::rc::Rc;

use arborway::{Ending, Outcome, StopCause};

use super::agent::{Agent, World};
use super::interval::Interval;
use super::orders::{Name, Part};
use super::scope::{Branch, Scope};
use crate::generate::spec::Tag;
use crate::generate::{Call, Order, Spec};
use crate::support::{Driver, FRAME, STOPPED};

/// So many polls in one frame will never end.
const ENDLESS_POLLS: u32 = 200;

pub(super) struct Actor<'a> {
    pub(super) agent: Rc<Agent>,
    scope: Scope,
    tree: &'a Spec,
    root: Branch<'a>,
    fate: Fate<'a>,
    /// Calls take effect at the start of the next tick or at a flush, so these wait until then.
    requests: Vec<(StopCause, Option<u32>)>,
    changes: Vec<Change>,
    /// Whether it has been given a stop, a switch or an order since its last turn.
    pub(super) is_called: bool,
    pub(super) is_paused: bool,
    interval: Interval,
    /// The strongest stop that it has a token for, and the strongest whose token is cancelled.
    token: Option<Token>,
    cancelled: Option<Token>,
}

/// Each of these overrides those before it.
#[derive(Clone, Copy)]
enum Fate<'a> {
    Stays,
    /// To the top of this tree, or to one of its nodes.
    Switches(&'a Spec, Option<Tag>),
    Leaves,
    Forced,
}

/// A silent order, or a loud one that must wait for those before it.
#[derive(Clone, Copy)]
enum Change {
    Start(Tag),
    End(Name, Outcome),
    Loud(Name, Order),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    Requests,
    Forces,
}

impl<'a> Actor<'a> {
    pub(super) fn new(agent: Rc<Agent>, world: Rc<World>, tree: &'a Spec) -> Self {
        let scope = Scope::root(world, Rc::clone(&agent));
        Self {
            agent,
            tree,
            root: Branch::new(tree, &scope),
            fate: Fate::Stays,
            requests: Vec::new(),
            changes: Vec::new(),
            is_called: false,
            is_paused: false,
            interval: Interval { length: None, last_poll: scope.now() },
            token: None,
            cancelled: None,
            scope,
        }
    }

    pub(super) fn is_leaving(&self) -> bool {
        matches!(self.fate, Fate::Leaves | Fate::Forced)
    }

    pub(super) fn take(&mut self, call: Call, trees: &'a [Spec]) {
        match call {
            Call::SetKey(key, value) => self.agent.set_key(key, value),
            Call::Send(message) => _ = self.agent.deliver(message),
            Call::Recheck => self.agent.demand(),
            Call::Pause => self.is_paused = !self.is_leaving(),
            Call::Resume => self.is_paused = false,
            Call::RequestStop => self.dismiss(StopCause::Caller),
            Call::RequestStopWithin(frames) => {
                self.dismiss(StopCause::Caller);
                self.call(self.fate, Some((StopCause::Caller, Some(frames))));
            }
            Call::ForceStop => self.force(),
            Call::RequestStopOnToken => self.token = self.token.max(Some(Token::Requests)),
            Call::ForceStopOnToken => self.token = Some(Token::Forces),
            Call::Switch(tree) => self.switch(&trees[tree], None),
            Call::Interval(frames) => self.set_interval(frames),
            Call::Order { node, order, is_silent } => self.order(node, order, is_silent),
        }
    }

    pub(super) fn cancel_tokens(&mut self) {
        self.cancelled = self.cancelled.max(self.token.take());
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

    /// A stop beats a switch, in either order.
    fn switch(&mut self, tree: &'a Spec, start_at: Option<Tag>) {
        if self.is_leaving() {
            self.call(self.fate, None);
        } else {
            self.call(Fate::Switches(tree, start_at), Some((StopCause::Switch, None)));
        }
    }

    /// Any stop, switch or order ends a pause.
    fn call(&mut self, fate: Fate<'a>, request: Option<(StopCause, Option<u32>)>) {
        (self.fate, self.is_called, self.is_paused) = (fate, true, false);
        self.requests.extend(request);
    }

    fn set_interval(&mut self, frames: u32) {
        let had_none = self.interval.length.is_none_or(|length| length.is_zero());
        if had_none && frames > 0 {
            self.forget_old_news();
        }
        if frames > 0 || !had_none {
            self.interval.length = Some(FRAME * frames);
        }
    }

    /// A message that has been read does not hurry an interval's first turn.
    fn forget_old_news(&self) {
        let agent = &self.agent;
        if agent.mail.borrow().is_empty() {
            agent.has_news.set(false);
            agent.has_had_news.set(false);
        } else if agent.has_had_news.get() && !agent.has_news.get() && !agent.is_hurried.get() {
            // The crate takes any unread message for the one that a leaf was waiting for.
            self.scope.world.give_up();
        }
    }

    fn order(&mut self, place: usize, order: Order, is_silent: bool) {
        let (all, running) = (self.tree.nodes(), self.agent.running.nodes());
        let start_at = all[place % all.len()].tag;
        let node =
            running.get(place % running.len().max(1)).copied().filter(|it| self.will_run(*it));
        match (order, node, is_silent) {
            (Order::Start, _, false) => self.switch(self.tree, Some(start_at)),
            (Order::Start, _, true) => self.change_silently(Change::Start(start_at)),
            (_, None, _) => {}
            (_, Some(node), false) => {
                self.agent.running.node(node).give(order);
                if !self.changes.is_empty() {
                    self.changes.push(Change::Loud(node, order));
                }
                self.call(self.fate, None);
            }
            (Order::RequestStop, Some(node), true) => {
                self.change_silently(Change::End(node, STOPPED))
            }
            (Order::End(outcome), Some(node), true) => {
                self.change_silently(Change::End(node, outcome))
            }
        }
    }

    /// Whether a running node still is, once the silent orders so far have taken effect.
    fn will_run(&self, node: Name) -> bool {
        self.changes.iter().fold(true, |is_running, change| match *change {
            Change::Start(target) => self.covers(node, (target, Part::Node)),
            Change::End(target, _) => is_running && !self.covers(target, node),
            Change::Loud(..) => is_running,
        })
    }

    fn covers(&self, above: Name, below: Name) -> bool {
        let top = self.tree.nodes().into_iter().find(|it| (it.tag, Part::Node) == above);
        above == below || top.is_some_and(|top| top.nodes().iter().any(|it| it.tag == below.0))
    }

    /// An agent that has been asked to stop, if only for a switch, refuses.
    fn change_silently(&mut self, change: Change) {
        if matches!(self.fate, Fate::Stays) {
            if let Change::Start(target) = change {
                self.agent.running.withdraw_orders(|node| self.covers(node, (target, Part::Node)));
            }
            self.changes.push(change);
            (self.is_called, self.is_paused) = (true, true);
            self.agent.is_hurried.set(true);
        }
    }

    /// Plays one turn, of a tick or else of a flush, and says how the agent leaves if it does.
    pub(super) fn play(&mut self, is_tick: bool) -> Option<(Outcome, Ending)> {
        // A token is heard in the agent's own turn, so it does not go first.
        match self.cancelled.take() {
            Some(Token::Requests) => self.dismiss(StopCause::Caller),
            Some(Token::Forces) => self.force(),
            None => {}
        }
        self.is_called = false;
        let has_begun = !self.agent.running.is_empty();
        self.make_changes();
        match self.fate {
            _ if self.is_paused => return None,
            // No tree begins in a flush.
            Fate::Stays if !is_tick && !has_begun => return None,
            Fate::Forced => return Some((STOPPED, Ending::Forced)),
            Fate::Leaves if self.agent.running.is_empty() => {
                return Some((STOPPED, Ending::Stopped));
            }
            _ => self.requests.drain(..).for_each(|(cause, within)| self.root.ask(cause, within)),
        }
        for polls in 1..=ENDLESS_POLLS {
            self.begin_poll()?;
            match (self.root.poll(), self.fate) {
                (None, _) if self.is_polled_again(polls) => {}
                (None, _) => {
                    self.interval.last_poll = self.scope.now();
                    return None;
                }
                (Some(outcome), Fate::Stays) => return Some((outcome, Ending::Finished)),
                (Some(_), Fate::Switches(tree, start_at)) => {
                    self.begin(tree, start_at);
                    if !is_tick {
                        return None;
                    }
                }
                _ if self.root.has_expired() => return Some((STOPPED, Ending::GraceExpired)),
                _ => return Some((STOPPED, Ending::Stopped)),
            }
        }
        // A run whose branches keep waking each other never comes to the end of its frame.
        self.scope.world.give_up();
        None
    }

    fn make_changes(&mut self) {
        for change in std::mem::take(&mut self.changes) {
            let running = &self.agent.running;
            match change {
                Change::Start(node) => self.start_over(self.tree, Some(node)),
                Change::End(node, outcome) => running.node(node).end_silently(outcome, &self.scope),
                Change::Loud(node, order) => running.node(node).give(order),
            }
        }
    }

    /// A run serves a wake-up at once, and a stage in the agent's next turn.
    fn is_polled_again(&self, polls: u32) -> bool {
        let world = &self.scope.world;
        world.driver == Driver::Run
            && (self.agent.is_woken.get() || polls < world.least_polls.get())
    }

    /// Gives `None` if the agent is to wait for its turn.
    fn begin_poll(&self) -> Option<()> {
        let (agent, world) = (&self.agent, &self.scope.world);
        let (now, frame) = (self.scope.now(), world.frame_length.get());
        let is_winding_down = Rc::strong_count(&agent.wind_downs) > 1;
        let is_hurried = agent.is_hurried.get()
            || agent.has_news.get()
            || is_winding_down
            || agent.running.has_orders();
        if !is_hurried && !self.interval.has_turn(agent.id, now, frame) {
            return None;
        }
        agent.dt.set(self.interval.dt(now, frame, is_hurried));
        agent.begin_poll();
        Some(())
    }

    /// Only a restart of the same tree keeps what its nodes remember.
    fn begin(&mut self, tree: &'a Spec, start_at: Option<Tag>) {
        if !std::ptr::eq(tree, self.tree) {
            self.agent.memory.take();
        }
        self.agent.has_caught.set(false);
        // A start by hand is an order, which does not wait for a turn as a switch's tree does.
        self.agent.is_hurried.update(|is_hurried| is_hurried || start_at.is_some());
        self.fate = Fate::Stays;
        self.start_over(tree, start_at);
    }

    fn start_over(&mut self, tree: &'a Spec, start_at: Option<Tag>) {
        (self.tree, self.root) = (tree, Branch::new(tree, &self.scope));
        if let Some(node) = start_at {
            self.agent.running.place(tree, node);
        }
    }
}
