//! All that a recorder keeps, and its budget.
//!
//! # Invariants
//!
//! 1. No user code runs under the store's lock, and no other lock is taken.
//! 2. After each call, what it holds is within the budget.
//! 3. What cannot be trimmed is at most two thirds of that. Past it, new agents are not recorded.

use std::collections::{BTreeMap, HashMap};

use slab::Slab;

use super::clock::{Clock, Stamp};
use super::shares::Shares;
use super::step::{BoardId, KeyWrite, TreeId, Writer, append, cut};
use super::subject::{Subject, Who};
use super::trees::{self, KnownTrees};
use crate::base::prefetch::prefetch_value;
use crate::model::outline::Outline;
use crate::{AgentId, LifelongId};

pub(super) const MAX_BUDGET: usize = 1 << 30;
/// Those that are gone are trimmed like the rest for so long, since a restore may bring them back.
const RETURN_MILLIS: u64 = 5000;
const MAX_SPARE: usize = 1024;
/// What a subject takes beyond its records and its label: itself, and its rows in the tables.
const SUBJECT_COST: usize = size_of::<Filed>() + 192;

/// Whose keys they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Agent(AgentId),
    Board(BoardId),
}

pub(super) struct Filed {
    pub(super) subject: Subject,
    pub(super) who: Who,
    /// Its place in the order of leaving.
    pub(super) left: Option<u64>,
}

impl Filed {
    fn cost(&self) -> usize {
        SUBJECT_COST + self.who.name().map_or(0, str::len)
    }
}

#[derive(Default)]
pub(super) struct Store {
    pub(super) budget: usize,
    pub(super) clock: Clock,
    pub(super) subjects: Slab<Box<Filed>>,
    pub(super) trees: KnownTrees,
    /// The agents that there was no room for.
    pub(super) unrecorded: u64,
    /// The slots of the agents that are on the stage, by shard and index, with their generations.
    present: Vec<Vec<Option<(u32, u32)>>>,
    boards: HashMap<BoardId, usize>,
    /// The slots of those that are gone, oldest first, each with the time at which it left.
    gone: BTreeMap<u64, (usize, u64)>,
    /// How much of the rest is theirs.
    gone_size: usize,
    departures: u64,
    /// The newest of those that are gone with each id, who may come back with a restore.
    gone_agents: HashMap<AgentId, usize>,
    shares: Shares,
    /// Ready for those to come, the first last. Their cost is counted already.
    #[expect(clippy::vec_box, reason = "it is the boxes that are made ahead")]
    spare: Vec<Box<Filed>>,
    costs: usize,
    next_board: u64,
}

/// # Who is recorded
impl Store {
    pub(super) fn new(budget: usize) -> Self {
        Self { budget: budget.min(MAX_BUDGET), ..Self::default() }
    }

    pub(super) fn used(&self) -> usize {
        self.costs + self.trees.size + self.shares.total()
    }

    /// The stage is no longer recorded.
    pub(super) fn end_stage(&mut self) {
        let present = self.subjects.iter().filter(|(_, filed)| filed.left.is_none());
        let mut present: Vec<_> = present.map(|(slot, _)| slot).collect();
        // Boards never come back, so they are the first to make way.
        present.sort_by_key(|&slot| matches!(self.subjects[slot].who, Who::Agent { .. }));
        present.into_iter().for_each(|slot| self.retire(slot));
        self.present = Vec::new();
    }

    /// Begins an agent's story, or carries on with the one that it had on an earlier stage. Says
    /// whether it had one.
    pub(super) fn add_agent(&mut self, id: AgentId, lifelong: LifelongId) -> bool {
        let lifelong = u128::from(lifelong).to_le_bytes();
        let is_same = |&slot: &usize| match self.subjects[slot].who {
            Who::Agent { lifelong: known, .. } => known == lifelong,
            Who::Board { .. } => false,
        };
        let past = self.gone_agents.get(&id).copied().filter(is_same);
        past.inspect(|&slot| self.unlist_gone(slot));
        let slot = past.or_else(|| self.add(Who::Agent { id: id.into(), lifelong, label: None }));
        let Some(slot) = slot else {
            if self.unrecorded == 0 {
                tracing::warn!(target: "arborway", agent = %id, budget = self.budget, "the recorder's budget is too small for this many agents, so some are not recorded");
            }
            self.unrecorded += 1;
            return false;
        };
        self.present.resize_with(self.present.len().max(id.shard() + 1), Vec::new);
        let shard = &mut self.present[id.shard()];
        shard.resize(shard.len().max(id.index() + 1), None);
        shard[id.index()] = Some((id.generation, slot as u32));
        past.inspect(|&slot| self.unset_keys(slot)).is_some()
    }

    /// Its new board reports the keys that it has. Any others were of frames that are lost.
    fn unset_keys(&mut self, slot: usize) {
        let keys = self.subjects[slot].subject.keys.iter().map(|(key, _)| key.clone());
        let mut unset = Vec::new();
        append(&KeyWrite { by: Writer::Nobody, number: 0, value: None }, &mut unset);
        for key in keys.collect::<Vec<_>>() {
            self.change(slot, |subject, now, page| subject.add_write(now, &key, &unset, page));
        }
    }

    pub(super) fn add_board(&mut self, name: &str) -> BoardId {
        let id = BoardId(self.next_board);
        self.next_board += 1;
        if let Some(slot) = self.add(Who::Board { id, name: cut(name).to_owned() }) {
            self.boards.insert(id, slot);
        }
        id
    }

    fn add(&mut self, who: Who) -> Option<usize> {
        let name_len = who.name().map_or(0, str::len);
        if self.spare.is_empty() {
            self.stock_up();
        }
        let mut filed = self.make_room(name_len).then(|| self.spare.pop())??;
        (filed.who, self.costs) = (who, self.costs + name_len);
        let (size, slot) = (filed.subject.size(), self.subjects.insert(filed));
        self.shares.set(slot, size);
        self.keep_to_budget(slot);
        Some(slot)
    }

    /// Allocates for many at once. One at a time, they would lie between the blocks of agents that are
    /// being spawned, and slow every frame's walk through those.
    fn stock_up(&mut self) {
        let many = (self.subjects.len() / 32).clamp(1, MAX_SPARE);
        let count = [many, 1].into_iter().find(|count| self.make_room(count * SUBJECT_COST));
        for _ in 0..count.unwrap_or(0) {
            let who = Who::Board { id: BoardId(0), name: String::new() };
            self.spare.push(Box::new(Filed { subject: Subject::with_room(), who, left: None }));
            self.costs += SUBJECT_COST;
        }
        self.spare.reverse();
    }

    /// Forgets those that are gone until there may be `bytes` more of what cannot be trimmed (3). Says
    /// whether there may.
    fn make_room(&mut self, bytes: usize) -> bool {
        let limit = self.budget / 3 * 2;
        while self.costs + self.trees.size + bytes > limit {
            let Some((_, &(oldest, _))) = self.gone.first_key_value().filter(|_| bytes < limit)
            else {
                return false;
            };
            self.forget(oldest);
        }
        true
    }

    pub(super) fn set_label(&mut self, id: AgentId, text: &str) {
        let Some(slot) = self.slot_of(Owner::Agent(id)).filter(|_| self.make_room(text.len()))
        else {
            return;
        };
        let filed = &mut self.subjects[slot];
        self.costs -= filed.cost();
        if let Who::Agent { label, .. } = &mut filed.who {
            *label = Some(text.to_owned());
        }
        self.costs += filed.cost();
        self.keep_to_budget(slot);
    }

    #[inline(always)]
    pub(super) fn slot_of(&self, owner: Owner) -> Option<usize> {
        match owner {
            Owner::Agent(id) => {
                let (generation, slot) = (*self.present.get(id.shard())?.get(id.index())?)?;
                (generation == id.generation).then_some(slot as usize)
            }
            Owner::Board(id) => {
                self.boards.get(&id).copied().filter(|&it| self.subjects[it].left.is_none())
            }
        }
    }

    /// The slot of an agent or a board, even if it is gone.
    pub(super) fn last_slot_of(&self, owner: Owner) -> Option<usize> {
        self.slot_of(owner).or_else(|| match owner {
            Owner::Agent(id) => self.gone_agents.get(&id).copied(),
            Owner::Board(id) => self.boards.get(&id).copied(),
        })
    }

    /// Keeps its records for as long as there is room.
    pub(super) fn note_gone(&mut self, owner: Owner) {
        let Some(slot) = self.slot_of(owner) else { return };
        if let Owner::Agent(id) = owner {
            self.present[id.shard()][id.index()] = None;
        }
        self.retire(slot);
    }

    fn retire(&mut self, slot: usize) {
        let filed = &mut self.subjects[slot];
        filed.left = Some(self.departures);
        self.gone.insert(self.departures, (slot, self.clock.now.millis));
        self.departures += 1;
        if let Who::Agent { id, .. } = filed.who {
            self.gone_agents.insert(id.into(), slot);
        }
        self.gone_size += filed.cost() + filed.subject.size();
    }

    fn unlist_gone(&mut self, slot: usize) {
        let filed = &mut self.subjects[slot];
        filed.left.take().map(|left| self.gone.remove(&left));
        self.gone_size -= filed.cost() + filed.subject.size();
        if let Who::Agent { id, .. } = filed.who
            && self.gone_agents.get(&id.into()) == Some(&slot)
        {
            self.gone_agents.remove(&id.into());
        }
    }

    fn forget(&mut self, slot: usize) {
        self.unlist_gone(slot);
        let filed = self.subjects.remove(slot);
        self.costs -= filed.cost();
        self.shares.set(slot, 0);
        if let Who::Board { id, .. } = filed.who {
            self.boards.remove(&id);
        }
        filed.subject.trees.iter().for_each(|&(tree, _)| self.trees.release(tree));
    }
}

/// # Records
impl Store {
    /// Has the processor fetch what these turns, given by slot and length, will be added to. Few
    /// agents have a turn in each frame, so none of it is in the cache.
    #[inline]
    pub(super) fn prefetch(&self, turns: &[(usize, usize)]) {
        turns.iter().for_each(|&(slot, _)| prefetch_value(&self.subjects[slot].subject));
        turns.iter().for_each(|&(slot, len)| self.subjects[slot].subject.prefetch_page(len));
    }

    /// The agent's next turn is in this tree, which `outline` gives if it is new to the agent.
    #[inline]
    pub(super) fn note_tree<'a>(
        &mut self,
        slot: usize,
        tree: TreeId,
        outline: impl FnOnce() -> &'a Outline,
    ) {
        let now = self.clock.now.ticks;
        let trees = &mut self.subjects[slot].subject.trees;
        if let Some((_, used)) = trees.iter_mut().rfind(|(known, _)| *known == tree) {
            *used = now;
            return;
        }
        let outline = outline();
        if self.trees.get(tree).is_some() || self.make_room(trees::rough_size(outline)) {
            self.trees.hold(outline);
            self.subjects[slot].subject.trees.push((tree, now));
        }
    }

    #[inline]
    pub(super) fn add_turn(&mut self, slot: usize, turn: &[u8]) {
        self.change(slot, |subject, now, page| subject.add_turn(now, turn, page));
    }

    pub(super) fn add_write(&mut self, owner: Owner, key: &str, write: &[u8]) {
        if let Some(slot) = self.slot_of(owner) {
            self.change(slot, |subject, now, page| subject.add_write(now, key, write, page));
        }
    }

    #[inline(always)]
    fn change(&mut self, slot: usize, change: impl FnOnce(&mut Subject, Stamp, usize)) {
        // Several pages to a share, so that dropping one leaves most of it.
        let page = (self.budget / 8 / self.subjects.len()).clamp(128, 1024);
        let subject = &mut self.subjects[slot].subject;
        let before = subject.size();
        change(subject, self.clock.next(), page);
        while subject.is_too_large() {
            subject.trim(|tree| self.trees.release(tree));
        }
        if subject.size() != before {
            self.shares.set(slot, subject.size());
        }
        self.keep_to_budget(slot);
    }

    /// Those that are gone keep a quarter of the budget, and the rest is shared evenly.
    #[inline]
    fn keep_to_budget(&mut self, grown: usize) {
        while self.used() > self.budget {
            let oldest = self.gone.first_key_value().map(|(_, &oldest)| oldest);
            let is_due = |(_, left_at): (usize, u64)| {
                self.gone_size > self.budget / 4 && left_at + RETURN_MILLIS < self.clock.now.millis
            };
            match (oldest, (!oldest.is_some_and(is_due)).then(|| self.shares.pick(grown)).flatten())
            {
                (_, Some(slot)) => self.trim(slot),
                (Some((oldest, _)), None) => self.forget(oldest),
                (None, None) => break,
            }
        }
    }

    fn trim(&mut self, slot: usize) {
        let Filed { subject, left, .. } = &mut *self.subjects[slot];
        let before = subject.size();
        subject.trim(|tree| self.trees.release(tree));
        if left.is_some() {
            self.gone_size = self.gone_size - before + subject.size();
        }
        self.shares.set(slot, subject.size());
    }
}
