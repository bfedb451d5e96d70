//! What one stage has recorded and not yet filed. It takes no lock, so shards do not wait for each
//! other.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use super::boards::KnownBoards;
use super::clock::Stamp;
use super::recorder::{Link, Recorder};
use super::step::{KeyWrite, Step, TreeId, Writer, append};
use super::store::{Owner, Store};
use super::trees::id_of;
use crate::model::node_id::NodeId;
use crate::model::outline::Outline;
use crate::{AgentId, LifelongId};

/// A longer turn is recorded in parts.
const MAX_TURN: usize = 4 << 10;
/// More than this is filed in mid-tick, while it is still in the cache.
const MAX_BYTES: usize = 32 << 10;
/// How many items are fetched ahead at a time.
const BATCH: usize = 32;

/// Says whether to pause an agent that has started a node, or whose test has given a new answer.
pub(crate) type BreakTest = Arc<dyn Fn(AgentId, &Arc<Outline>, NodeId) -> bool + Send + Sync>;

pub(crate) struct Tape {
    pub(crate) recorder: Recorder,
    pub(crate) link: Link,
    pub(crate) boards: Arc<KnownBoards>,
    /// Whether the inspector made it, for a stage that the game does not record.
    pub(crate) is_private: bool,
    /// `None` is everyone.
    pub(crate) chosen: Option<BTreeSet<AgentId>>,
    pub(crate) break_test: Option<BreakTest>,
    /// Those that are to be paused at the end of the tick.
    pub(crate) breaks: RefCell<Vec<AgentId>>,
    has_error: Cell<bool>,
    unfiled: RefCell<Unfiled>,
}

#[derive(Default)]
struct Unfiled {
    items: Vec<Item>,
    bytes: Vec<u8>,
    outlines: HashMap<TreeId, Arc<Outline>>,
    /// The last that was added to those.
    last_tree: Option<TreeId>,
    open: OpenTurn,
}

#[derive(Default)]
struct OpenTurn {
    agent: Option<AgentId>,
    bytes: Vec<u8>,
    /// As its `In` steps name them.
    trees: SmallVec<[TreeId; 2]>,
    /// All but those.
    steps: u32,
    has_reason: bool,
}

impl OpenTurn {
    #[inline(always)]
    fn add(&mut self, step: &Step<'_>) {
        step.append_to(&mut self.bytes);
        self.steps += 1;
        self.has_reason = matches!(step, Step::Reason(_, text) if !text.is_empty());
    }
}

enum Item {
    Turn(AgentId, Range<usize>, SmallVec<[TreeId; 2]>),
    /// The key's name, and then the write.
    Write(Owner, Range<usize>, Range<usize>),
}

impl Tape {
    /// A tape for each shard of a stage, which takes the place of any that `recorder` had.
    pub(crate) fn for_stage(recorder: &Recorder, frames: u64, now: Duration) -> impl Fn() -> Self {
        let mut store = recorder.shared.lock();
        let (link, boards) = (recorder.shared.end_stage(&mut store), Arc::<KnownBoards>::default());
        store.clock.begin_stage(Stamp::of(frames, now));
        move || Self {
            recorder: recorder.clone(),
            link: link.clone(),
            boards: Arc::clone(&boards),
            is_private: false,
            chosen: None,
            break_test: None,
            breaks: RefCell::default(),
            has_error: Cell::new(false),
            unfiled: RefCell::default(),
        }
    }

    #[inline]
    pub(crate) fn covers(&self, agent: AgentId) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(&agent))
    }

    /// Adds to the agent's turn. The step's nodes are in `outline`.
    #[inline(always)]
    pub(crate) fn add(&self, agent: AgentId, outline: &Arc<Outline>, step: &Step<'_>) {
        let (unfiled, tree) = (&mut *self.unfiled.borrow_mut(), id_of(outline));
        let open = &unfiled.open;
        if open.agent != Some(agent)
            || open.trees.last() != Some(&tree)
            || open.bytes.len() > MAX_TURN
        {
            unfiled.prepare(agent, outline, &self.link);
        }
        unfiled.open.add(step);
    }

    /// Adds a step with no nodes to the agent's turn.
    pub(crate) fn add_plain(&self, agent: AgentId, step: &Step<'_>) {
        let unfiled = &mut *self.unfiled.borrow_mut();
        unfiled.open_turn(agent, &self.link);
        unfiled.open.add(step);
    }

    /// Adds what `actor` has done to another agent. Its own turn is not broken in two for that.
    pub(crate) fn add_aside(&self, actor: AgentId, agent: AgentId, step: &Step<'_>) {
        if actor == agent {
            return self.add_plain(agent, step);
        }
        let unfiled = &mut *self.unfiled.borrow_mut();
        unfiled.open_turn(actor, &self.link);
        let bytes = unfiled.keep(|bytes| step.append_to(bytes));
        unfiled.items.push(Item::Turn(agent, bytes, SmallVec::new()));
    }

    /// The same for a write.
    pub(crate) fn add_write(
        &self,
        actor: AgentId,
        owner: Owner,
        key: &str,
        mut write: KeyWrite<'_>,
    ) {
        let unfiled = &mut *self.unfiled.borrow_mut();
        unfiled.open_turn(actor, &self.link);
        if write.by == Writer::Game {
            write.by = Writer::Agent(actor.into(), unfiled.open.steps);
        }
        let key = unfiled.keep(|bytes| bytes.extend(key.as_bytes()));
        let write = unfiled.keep(|bytes| append(&write, bytes));
        unfiled.items.push(Item::Write(owner, key, write));
    }

    /// Whether the agent's last step gave a reason to fail.
    pub(crate) fn has_reason(&self, agent: AgentId) -> bool {
        let open = &self.unfiled.borrow().open;
        open.agent == Some(agent) && open.has_reason
    }

    /// Files everything. The recorder saves, if an agent has ended with an error.
    pub(crate) fn file(&self) {
        self.file_and(|_| ());
        if self.has_error.take() {
            self.recorder.note_error();
        }
    }

    fn file_and(&self, work: impl FnOnce(&mut Store)) {
        let unfiled = &mut *self.unfiled.borrow_mut();
        unfiled.close_turn();
        unfiled.file(&self.link, work);
    }

    /// What follows is in the frame that makes the stage's so many.
    pub(crate) fn begin_frame(&self, frames: u64, now: Duration) {
        self.file_and(|store| store.clock.advance_to(Stamp::of(frames, now)));
    }

    /// Says whether it has a story from an earlier stage.
    pub(crate) fn add_agent(&self, agent: AgentId, lifelong: LifelongId) -> bool {
        self.link.with_store(|store| store.add_agent(agent, lifelong)) == Some(true)
    }

    pub(crate) fn set_label(&self, agent: AgentId, label: &str) {
        self.link.with_store(|store| store.set_label(agent, label));
    }

    pub(crate) fn note_gone(&self, agent: AgentId, has_error: bool) {
        self.file_and(|store| store.note_gone(Owner::Agent(agent)));
        self.has_error.set(self.has_error.get() | has_error);
    }

    /// Stops recording, on this shard and the others.
    pub(crate) fn end(self) {
        self.file();
        self.link.with_store(|store| self.recorder.shared.end_stage(store));
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        self.file();
    }
}

impl Unfiled {
    /// Has the open turn be this agent's, with room for a step.
    fn open_turn(&mut self, agent: AgentId, link: &Link) {
        if self.open.agent != Some(agent) || self.open.bytes.len() > MAX_TURN {
            self.close_turn();
            self.open.agent = Some(agent);
        }
        if self.bytes.len() > MAX_BYTES {
            self.file(link, |_| ());
        }
    }

    /// The same, for a step in this tree.
    #[inline(never)]
    fn prepare(&mut self, agent: AgentId, outline: &Arc<Outline>, link: &Link) {
        self.open_turn(agent, link);
        let tree = id_of(outline);
        if self.last_tree.replace(tree) != Some(tree) {
            self.outlines.entry(tree).or_insert_with(|| Arc::clone(outline));
        }
        self.open.trees.push(tree);
        Step::In(tree).append_to(&mut self.open.bytes);
    }

    fn close_turn(&mut self) {
        if let Some(agent) = self.open.agent.filter(|_| !self.open.bytes.is_empty()) {
            let start = self.bytes.len();
            self.bytes.append(&mut self.open.bytes);
            (self.open.steps, self.open.has_reason) = (0, false);
            let trees = std::mem::take(&mut self.open.trees);
            self.items.push(Item::Turn(agent, start..self.bytes.len(), trees));
        }
    }

    fn keep(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Range<usize> {
        let start = self.bytes.len();
        write(&mut self.bytes);
        start..self.bytes.len()
    }

    /// Files all but the open turn, and then does `work`.
    fn file(&mut self, link: &Link, work: impl FnOnce(&mut Store)) {
        link.with_store(|store| {
            for items in self.items.chunks(BATCH) {
                let turns = items.iter().filter_map(|item| match item {
                    Item::Turn(id, turn, _) => {
                        Some((store.slot_of(Owner::Agent(*id))?, turn.len()))
                    }
                    Item::Write(..) => None,
                });
                store.prefetch(&turns.collect::<SmallVec<[_; BATCH]>>());
                items.iter().for_each(|item| self.file_item(item, store));
            }
            work(store);
        });
        self.items.clear();
        self.bytes.clear();
        if self.open.trees.is_empty() {
            self.outlines.clear();
            self.last_tree = None;
        }
    }

    #[inline]
    fn file_item(&self, item: &Item, store: &mut Store) {
        match item {
            Item::Turn(agent, turn, trees) => {
                let Some(slot) = store.slot_of(Owner::Agent(*agent)) else { return };
                trees.iter().for_each(|tree| store.note_tree(slot, *tree, || &self.outlines[tree]));
                store.add_turn(slot, &self.bytes[turn.clone()]);
            }
            Item::Write(owner, key, write) => {
                let key = String::from_utf8_lossy(&self.bytes[key.clone()]);
                store.add_write(*owner, &key, &self.bytes[write.clone()]);
            }
        }
    }
}

/// For whoever has no tape at hand, such as the game between two ticks.
impl Link {
    pub(crate) fn add_plain(&self, agent: AgentId, step: &Step<'_>) {
        let mut turn = Vec::new();
        step.append_to(&mut turn);
        self.with_store(|store| {
            store.slot_of(Owner::Agent(agent)).map(|slot| store.add_turn(slot, &turn))
        });
    }

    pub(crate) fn add_write(&self, owner: Owner, key: &str, write: &KeyWrite<'_>) {
        let mut bytes = Vec::new();
        append(write, &mut bytes);
        self.with_store(|store| store.add_write(owner, key, &bytes));
    }
}
