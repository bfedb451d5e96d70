//! What a leaf sees of the stage, and what it leaves for the stage to do after its poll.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use tokio::sync::oneshot;

use super::cast::Agent;
use super::lender::Lender;
use crate::base::bitset::BitSet;
use crate::base::wakers::Alert;
use crate::driver::mind::Mind;
use crate::engine::host::{Call, Host, Outbox, Parcel};
use crate::{AgentId, Mailbox, Outcome, Tree};

pub(super) struct Post<A> {
    /// Whether `births` or `calls` has anything, for a look without the borrow.
    pub(super) has_mail: Cell<bool>,
    pub(super) desk: RefCell<Desk<A>>,
    pub(super) outbox: Outbox,
}

/// Which shard a stage is, of how many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::driver) struct Place {
    pub(super) number: usize,
    pub(super) count: usize,
}

impl Place {
    pub(in crate::driver) const ALONE: Self = Self { number: 0, count: 1 };
}

pub(super) struct Desk<A> {
    pub(super) place: Place,
    pub(super) vacant: BitSet,
    /// The number of slots, counting those promised to `births`.
    pub(super) slots: usize,
    /// In the order of their ids.
    pub(super) births: Vec<(AgentId, Agent<A>)>,
    pub(super) calls: Vec<Call>,
    pub(super) exit_watchers: HashMap<AgentId, Vec<oneshot::Sender<Outcome>>>,
}

impl<A> Default for Post<A> {
    fn default() -> Self {
        let desk = Desk {
            place: Place::ALONE,
            vacant: BitSet::default(),
            slots: 0,
            births: Vec::new(),
            calls: Vec::new(),
            exit_watchers: HashMap::new(),
        };
        Self { has_mail: Cell::new(false), desk: RefCell::new(desk), outbox: Outbox::default() }
    }
}

impl<A> Post<A> {
    fn outbox_for(&self, to: AgentId) -> Option<&Outbox> {
        let Place { number, count } = self.desk.borrow().place;
        (to.shard() != number && to.shard() < count).then_some(&self.outbox)
    }
}

impl<A> Desk<A> {
    /// Takes the lowest free slot. That follows from who is on the stage, so it survives a restore.
    pub(super) fn reserve(&mut self, generation_of: impl FnOnce(usize) -> Option<u32>) -> AgentId {
        let index = self.vacant.pop_first().unwrap_or_else(|| {
            self.slots += 1;
            self.slots - 1
        });
        let narrow = index.try_into().expect("memory runs out before the ids do");
        let first = AgentId::first(self.place.number, narrow);
        AgentId { generation: generation_of(index).unwrap_or(first.generation), ..first }
    }

    fn newborn(&self, id: AgentId) -> Option<&Agent<A>> {
        let at = self.births.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(&self.births[at].1)
    }
}

/// The stage, as the agent that is being polled sees it.
pub(super) struct Neighbours<'a, A> {
    pub(super) slots: Lender<'a, A>,
    pub(super) post: &'a Post<A>,
    pub(super) alert: Alert<'a>,
}

impl<A> Neighbours<'_, A> {
    /// Raises the wakers' alert too, so that a sweep has one thing to look at after each agent.
    fn announce_mail(&self) {
        self.post.has_mail.set(true);
        self.alert.raise();
    }

    fn agent(&self, id: AgentId) -> Option<&Agent<A>> {
        self.slots.other(id.index())?.get(id)
    }
}

impl<A, W> Host<A, W> for Neighbours<'_, A> {
    fn outbox(&self, to: AgentId) -> Option<&Outbox> {
        self.post.outbox_for(to)
    }

    fn other(&self, id: AgentId) -> Option<&A> {
        Some(&self.agent(id)?.data)
    }

    fn mailbox(&self, id: AgentId) -> Option<Mailbox> {
        let desk = self.post.desk.borrow();
        let agent = self.agent(id).or_else(|| desk.newborn(id))?;
        Some(agent.mind.extras().mailbox().clone())
    }

    fn spawn(&self, tree: &Tree<A, W>, data: A, owner: Option<AgentId>) -> Option<AgentId> {
        let mind = Mind::new(&tree.definition);
        if owner.is_some() {
            mind.extras().family(|family| family.owner = owner);
        }
        let mut desk = self.post.desk.borrow_mut();
        let id = desk.reserve(|index| Some(self.slots.other(index)?.generation()));
        desk.births.push((id, Agent::new(mind, data)));
        self.announce_mail();
        Some(id)
    }

    fn call(&self, call: Call) {
        if let Some(outbox) = self.post.outbox_for(call.target()) {
            return outbox.borrow_mut().push((call.target(), Parcel::Call(call)));
        }
        self.post.desk.borrow_mut().calls.push(call);
        self.announce_mail();
    }

    fn watch_exit(&self, asker: AgentId, id: AgentId, reply: oneshot::Sender<Outcome>) {
        if let Some(outbox) = self.post.outbox_for(id) {
            return outbox.borrow_mut().push((id, Parcel::WatchExit(reply)));
        }
        let mut desk = self.post.desk.borrow_mut();
        if id == asker || self.agent(id).or_else(|| desk.newborn(id)).is_some() {
            enlist(desk.exit_watchers.entry(id).or_default(), reply);
        }
    }
}

pub(super) fn enlist(
    watchers: &mut Vec<oneshot::Sender<Outcome>>,
    reply: oneshot::Sender<Outcome>,
) {
    // Pruning only when the list would grow keeps both its size and its cost in step.
    if watchers.len() == watchers.capacity() {
        watchers.retain(|watcher| !watcher.is_closed());
        watchers.reserve(watchers.len());
    }
    watchers.push(reply);
}
