//! What a leaf sees of the stage, and what it leaves for the stage to do after its poll.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::oneshot;

use super::lender::Lender;
use super::slots::Slot;
use crate::base::vacancies::Vacancies;
use crate::base::wakers::Alert;
use crate::driver::agent::Agent;
use crate::engine::context::host::{Call, Crowd, Host, Outbox, Outgoing};
use crate::engine::context::tick::Tick;
use crate::{AgentId, Mailbox, Outcome, Tree};

/// Which shard a stage is, of how many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::driver) struct Place {
    pub(in crate::driver) number: usize,
    pub(in crate::driver) count: usize,
}

impl Place {
    pub(in crate::driver) const ALONE: Self = Self { number: 0, count: 1 };
}

pub(in crate::driver) struct Requests<A> {
    pub(in crate::driver) place: Place,
    pub(super) vacancies: RefCell<Vacancies>,
    /// Whether `spawns` or `calls` has anything, for a look without the borrow.
    pub(super) any: Cell<bool>,
    /// In the order of their ids.
    pub(super) spawns: RefCell<Vec<(AgentId, Agent, A)>>,
    pub(super) calls: RefCell<Vec<Call>>,
    pub(super) exit_watchers: RefCell<ExitWatchers>,
    pub(in crate::driver) outbox: Outbox,
    /// For the slots of all shards, by their first ids, the last agent that left one for another zone.
    pub(in crate::driver) sent_away: Arc<HashMap<AgentId, AgentId>>,
}

impl<A> Default for Requests<A> {
    fn default() -> Self {
        Self {
            place: Place::ALONE,
            vacancies: RefCell::default(),
            any: Cell::new(false),
            spawns: RefCell::default(),
            calls: RefCell::default(),
            exit_watchers: RefCell::default(),
            outbox: Outbox::default(),
            sent_away: Arc::default(),
        }
    }
}

impl<A> Requests<A> {
    /// Sends the outcome of an agent that is there, in this shard or another, when it leaves.
    pub(in crate::driver) fn watch_exit(&self, id: AgentId, reply: oneshot::Sender<Outcome>) {
        match self.outbox_for(id) {
            Some(outbox) => outbox.borrow_mut().push((id, Outgoing::WatchExit(reply))),
            None => self.exit_watchers.borrow_mut().add(id, reply),
        }
    }

    fn outbox_for(&self, to: AgentId) -> Option<&Outbox> {
        let Place { number, count } = self.place;
        let has_left = || self.sent_away.get(&to.first_in_slot()).is_some_and(|&last| to <= last);
        (to.shard() != number && to.shard() < count && !has_left()).then_some(&self.outbox)
    }

    /// Takes the lowest free slot. That follows from who is on the stage, so it survives a restore.
    pub(super) fn reserve(&self, generation_of: impl FnOnce(usize) -> Option<u32>) -> AgentId {
        let (index, shed) = self.vacancies.borrow_mut().take();
        let narrow = index.try_into().expect("memory runs out before the ids do");
        let first = AgentId::first(self.place.number, narrow);
        AgentId { generation: generation_of(index).or(shed).unwrap_or(first.generation), ..first }
    }
}

/// Those who wait for agents to leave.
#[derive(Default)]
pub(in crate::driver) struct ExitWatchers(HashMap<AgentId, Vec<oneshot::Sender<Outcome>>>);

impl ExitWatchers {
    pub(in crate::driver) fn add(&mut self, id: AgentId, reply: oneshot::Sender<Outcome>) {
        let watchers = self.0.entry(id).or_default();
        // Pruning only when the list would grow keeps both its size and its cost in step.
        if watchers.len() == watchers.capacity() {
            watchers.retain(|watcher| !watcher.is_closed());
            watchers.reserve(watchers.len());
        }
        watchers.push(reply);
    }

    /// With no outcome, they learn that the agent is not there.
    #[inline]
    pub(in crate::driver) fn tell(&mut self, id: AgentId, outcome: Option<Outcome>) {
        if !self.0.is_empty() {
            let watchers = self.0.remove(&id).into_iter().flatten();
            watchers.for_each(|watcher| _ = outcome.map(|outcome| watcher.send(outcome)));
        }
    }
}

/// The stage, as the agent that is being polled sees it.
pub(super) struct StageHost<'a, A> {
    pub(super) slots: Lender<'a, Slot<A>>,
    pub(super) requests: &'a Requests<A>,
    pub(super) alert: Alert<'a>,
}

impl<A> StageHost<'_, A> {
    /// Raises the wakers' alert too, so that the stage has one thing to look at after each agent.
    fn announce(&self) {
        self.requests.any.set(true);
        self.alert.raise();
    }

    /// Reads another agent, even one that is being spawned.
    fn read<T>(&self, id: AgentId, work: impl Fn(&Agent) -> T) -> Option<T> {
        self.slots.read(id.index(), |slot| Some(work(&slot.get(id)?.agent))).or_else(|| {
            let spawns = self.requests.spawns.borrow();
            Some(work(&spawns[spawns.binary_search_by_key(&id, |spawn| spawn.0).ok()?].1))
        })
    }
}

impl<A, W> Host<A, Tree<A, W>> for StageHost<'_, A> {
    fn read_other(&self, id: AgentId, read: &mut dyn FnMut(&A)) {
        self.slots.read(id.index(), |slot| slot.get(id).map(|other| read(&other.data)));
    }

    fn spawn(&self, tree: &Tree<A, W>, data: A, owner: Option<AgentId>) -> Option<AgentId> {
        let agent = Agent::new(&tree.definition);
        if owner.is_some() {
            agent.state.family(|family| family.owner = owner);
        }
        let id = self.requests.reserve(|index| self.slots.read(index, |it| Some(it.generation())));
        self.requests.spawns.borrow_mut().push((id, agent, data));
        self.announce();
        Some(id)
    }
}

impl<A> Crowd for StageHost<'_, A> {
    fn outbox(&self, to: AgentId) -> Option<&Outbox> {
        self.requests.outbox_for(to)
    }

    fn has_other(&self, id: AgentId) -> bool {
        self.read(id, |_| ()).is_some()
    }

    fn mailbox(&self, id: AgentId, tick: &Tick) -> Option<Mailbox> {
        self.read(id, |agent| tick.mailbox_of(id, &agent.state).clone())
    }

    fn call(&self, call: Call) {
        if let Some(outbox) = self.requests.outbox_for(call.target()) {
            return outbox.borrow_mut().push((call.target(), Outgoing::Call(call)));
        }
        self.requests.calls.borrow_mut().push(call);
        self.announce();
    }

    fn watch_exit(&self, asker: AgentId, id: AgentId, reply: oneshot::Sender<Outcome>) {
        let is_elsewhere = self.requests.outbox_for(id).is_some();
        if is_elsewhere || id == asker || self.read(id, |_| ()).is_some() {
            self.requests.watch_exit(id, reply);
        }
    }
}
