//! A restore's options, and making its agents.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::base::random::{draw, fresh};
use crate::driver::agent::Agent;
use crate::driver::saving::revive::Reviver;
use crate::engine::build::tree::Definition;
use crate::engine::context::tick::Tick;
use crate::model::family::Family;
use crate::model::lifelong_id::Term;
use crate::node::idle;
use crate::snapshot::decode_data;
use crate::snapshot::record::{AgentRecord, Header};
use crate::{AgentId, Decorate, LifelongId, RestoreError, SharedBoard, Snapshot, Stage, Tree};

type Repair<'a, A> = Box<dyn FnMut(&mut A, &RestoreError) + 'a>;
type Report<'a> = Box<dyn FnMut(&RestoreError) + 'a>;

/// A restore with options. It succeeds whole or changes nothing, and runs no leaf.
///
/// Built-in nodes and `step` leaves go on exactly as they would have. Async leaves
/// [start again](crate::Cx#surviving-a-restore) on the next tick.
///
/// The trees may have been edited. A node is known by its [`id`](crate::Decorate::id), or else by
/// the kinds and names down to it and its place among its twins. So a changed number, a sibling of
/// another name and a new decorator all keep a snapshot good; a changed count of twins does not.
/// A sequence goes on from its running child in the new order, so a step that has moved past that
/// child is skipped or done again.
///
/// ```
/// # use arborway::{Restore, prelude::*, testing::FRAME};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut host = Stage::new();
/// let id = host.spawn(&Tree::new("mage", idle().named("cast")), 0u32);
/// host.tick(&mut (), FRAME);
/// let snapshot = host.snapshot()?;
///
/// let edited: Tree<u32> = Tree::new("mage", idle().named("study"));
/// let refusal = Restore::new(&snapshot, [&edited]).dry_run().unwrap_err();
/// assert_eq!(refusal.to_string(), "agent 0v0 was running `mage/cast`, which the tree no longer has");
///
/// let refund = |mana: &mut u32, _: &_| *mana += 10;
/// let heir = Restore::new(&snapshot, [&edited]).restart_misfits(refund).into_stage()?;
/// assert_eq!(heir.agent(id), Some(&10));
/// # Ok(()) }
/// ```
#[must_use = "it restores nothing until it is told into what"]
pub struct Restore<'a, A, W = ()> {
    pub(super) snapshot: Cow<'a, Snapshot>,
    pub(super) trees: Vec<&'a Tree<A, W>>,
    pub(super) boards: Vec<SharedBoard>,
    repair: Option<Repair<'a, A>>,
    /// How many agents may be left out, and whom to tell.
    pub(super) unreadable: Option<(usize, Report<'a>)>,
    pub(super) copy: Option<Salt>,
}

/// What sets a copy apart. It is mixed into the stage's origin and seed, and into those of each
/// agent that was born elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Salt {
    origin: u64,
    seed: u64,
}

impl Salt {
    fn mix_into(self, origin: &mut u64, seed: &mut u64) {
        (*origin, *seed) = (draw(self.origin, *origin), draw(draw(*seed, 0), self.seed));
    }
}

/// What a restore has come to, beside the agents.
pub(super) struct Remainder {
    /// Those that were made anew.
    pub(super) boards: Vec<SharedBoard>,
    pub(super) kept: Vec<SharedBoard>,
    pub(super) left_out: Vec<(AgentId, Family)>,
}

/// An agent that is ready to be placed, with its id in the snapshot.
pub(super) struct Revived<A> {
    pub(super) id: AgentId,
    pub(super) agent: Agent,
    pub(super) data: A,
    term: Term,
    is_called: bool,
}

impl<'a, A: DeserializeOwned + Send + 'static, W: 'static> Restore<'a, A, W> {
    /// Each agent's tree is found among `trees` by its name.
    pub fn new(snapshot: &'a Snapshot, trees: impl IntoIterator<Item = &'a Tree<A, W>>) -> Self {
        Self::of(Cow::Borrowed(snapshot), trees)
    }

    /// Options can then borrow for as long as the trees, which outlive the snapshot's maker.
    pub(crate) fn owning(
        snapshot: Snapshot,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Self {
        Self::of(Cow::Owned(snapshot), trees)
    }

    fn of(snapshot: Cow<'a, Snapshot>, trees: impl IntoIterator<Item = &'a Tree<A, W>>) -> Self {
        let trees = trees.into_iter().collect();
        Self { snapshot, trees, boards: Vec::new(), repair: None, unreadable: None, copy: None }
    }

    /// Binds the shared board of this name, and of its ancestors' names, to these.
    ///
    /// A whole stage or a run writes the saved values into them; an import leaves them as they
    /// are. Any other shared board is made anew, and found by [`Stage::shared_board`] or replaced
    /// by [`Stage::keep_board`].
    pub fn board(mut self, board: &SharedBoard) -> Self {
        self.boards.extend(board.lineage());
        self
    }

    /// Starts an agent from the top, rather than refusing, if a node that it was running is gone or
    /// that node's progress no longer decodes. `repair` can put its data right first.
    ///
    /// An agent whose tree was not given is a misfit too. It keeps its data and stands idle, until
    /// the game [switches](Stage::switch_tree) it, or a reload or a later restore brings that tree.
    pub fn restart_misfits(mut self, repair: impl FnMut(&mut A, &RestoreError) + 'a) -> Self {
        self.repair = Some(Box::new(repair));
        self
    }

    /// Leaves out agents whose data does not decode, rather than refusing, and calls `report` for
    /// each. They have no exit, but to their owners and those that they own they ended with an error.
    ///
    /// More than `at_most` are still refused, so that a changed type cannot empty the zone.
    pub fn drop_unreadable(
        mut self,
        at_most: usize,
        report: impl FnMut(&RestoreError) + 'a,
    ) -> Self {
        self.unreadable = Some((at_most, Box::new(report)));
        self
    }

    /// Says that this is one of several that live on from the snapshot, such as an instance of a
    /// dungeon made from a template, and not the one heir of a host that has stopped.
    ///
    /// Its agents get [lifelong ids](LifelongId) and [idempotency keys](crate::Cx::idempotency_key) that
    /// nobody else has, even in leaves that had taken a key. Their random numbers follow from the snapshot and `seed`, so give
    /// each copy another seed, or the same one if they are to have the same luck.
    ///
    /// ```
    /// # use arborway::{IdempotencyKey, Restore, prelude::*, testing::FRAME};
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let loot = action("loot", async |cx: Cx<(), Vec<IdempotencyKey>>| {
    ///     let key = cx.idempotency_key();
    ///     cx.with(|_, grants| grants.push(key));
    ///     Ok(())
    /// });
    /// let (boss, mut dungeon) = (Tree::new("boss", loot), Stage::new());
    /// dungeon.spawn(&boss, ());
    /// let (template, mut grants) = (dungeon.snapshot()?, Vec::new());
    ///
    /// for party in 0..2 {
    ///     Restore::new(&template, [&boss]).as_copy(party).into_stage()?.tick(&mut grants, FRAME);
    /// }
    /// assert_ne!(grants[0], grants[1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "fork", alias = "instance", alias = "template")]
    pub fn as_copy(mut self, seed: u64) -> Self {
        self.copy = Some(Salt { origin: fresh(), seed });
        self
    }

    /// Does all the work of a restore, and throws the result away.
    pub fn dry_run(mut self) -> Result<(), RestoreError> {
        self.revive(self.given_boards()?, drop).map(drop)
    }

    pub(super) fn header(&self) -> Header {
        let mut header = self.snapshot.0.header;
        if let Some(salt) = self.copy {
            salt.mix_into(&mut header.origin, &mut header.seed);
        }
        header
    }

    pub(super) fn given_boards(&self) -> Result<HashMap<String, SharedBoard>, RestoreError> {
        let mut boards = HashMap::new();
        for board in &self.boards {
            let other = boards.insert(board.name().to_owned(), board.clone());
            if other.is_some_and(|other| other.address() != board.address()) {
                return Err(RestoreError::DuplicateName(board.name().to_owned()));
            }
        }
        Ok(boards)
    }

    pub(super) fn revive(
        &mut self,
        boards: HashMap<String, SharedBoard>,
        mut accept: impl FnMut(Revived<A>),
    ) -> Result<Remainder, RestoreError> {
        let mut trees = HashMap::new();
        for tree in &self.trees {
            if trees
                .insert(tree.name(), &tree.definition)
                .is_some_and(|other| !Arc::ptr_eq(other, &tree.definition))
            {
                return Err(RestoreError::DuplicateName(tree.name().to_owned()));
            }
        }
        let reviver = Reviver::new(&self.snapshot.0, &trees, missing_tree::<A, W>, &boards);
        let mut left_out = Vec::new();
        for (id, body) in self.snapshot.0.slots.agents() {
            let mut record = AgentRecord::decode(id, body)?;
            let birth = record.extras.as_mut().and_then(|extras| extras.birth.as_mut());
            if let Some((salt, birth)) = self.copy.zip(birth) {
                salt.mix_into(&mut birth.origin, &mut birth.seed);
            }
            let mut data = match (decode_data(id, &record), &mut self.unreadable) {
                (Err(error), Some((at_most, report))) if left_out.len() < *at_most => {
                    report(&error);
                    left_out.push((id, record.extras.and_then(|it| it.family).unwrap_or_default()));
                    continue;
                }
                (data, _) => data?,
            };
            let (is_called, term) = (record.is_called, record.term);
            let (agent, misfit) = reviver.agent(id, record)?;
            match (misfit, &mut self.repair) {
                (Some(misfit), Some(repair)) => repair(&mut data, &misfit),
                (Some(misfit), None) => return Err(misfit),
                (None, _) => {}
            }
            accept(Revived { id, agent, data, term, is_called });
        }
        let kept = reviver.kept_boards().collect();
        Ok(Remainder { boards: reviver.new_boards, kept, left_out })
    }
}

/// Stands for a tree that was not given. It has the name, so that its agents find the tree again.
fn missing_tree<A: Send + 'static, W: 'static>(name: &str) -> Arc<Definition> {
    Tree::<A, W>::new(name.to_owned(), idle().named("missing tree")).definition
}

impl<A: 'static> Revived<A> {
    /// Tells its driver of it.
    pub(super) fn announce(&self, tick: &mut Tick) {
        let birth = self.agent.state.in_lasting(|lasting| lasting.birth);
        let imported = birth.map(|birth| LifelongId::new(birth.origin, self.term, birth.id));
        tick.lifelong_ids.note_restore(self.id, self.term, imported);
        tick.observers.arrivals.push(self.id);
    }

    /// Every restored agent is polled on the next tick, which sets its timers and subscriptions.
    pub(super) fn place<W: 'static>(mut self, stage: &mut Stage<A, W>) {
        self.announce(&mut stage.tick);
        // The end of a pause moves its cues. Only an instructed turn sees that, and not its first.
        if self.agent.clock().is_paused() {
            self.agent.instruct();
            self.agent.note_cues(self.id, &stage.tick);
        }
        stage.place(self.id, self.agent, self.data);
        if self.is_called {
            stage.schedule.called.insert(self.id.index());
        }
    }
}

impl<A, W> fmt::Debug for Restore<'_, A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Restore")
            .field("snapshot", &self.snapshot)
            .field("trees", &self.trees)
            .finish_non_exhaustive()
    }
}
