//! Restoring snapshots.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::agent::Agent;
use super::saving::revive::Reviver;
use super::stage::known_boards::Arrival;
use super::stage::requests::Place;
use crate::base::random::{draw, fresh};
use crate::base::time::Time;
use crate::engine::build::tree::Definition;
use crate::engine::context::tick::Tick;
use crate::model::agent_id::Birth;
use crate::model::family::Family;
use crate::node::idle;
use crate::snapshot::decode_data;
use crate::snapshot::record::{AgentRecord, Header};
use crate::{
    AgentId, Decorate, Replica, RestoreError, Run, ShardedStage, SharedBoard, Snapshot, Stage,
    Tree, WorldView,
};

impl<A: Send + 'static> Tree<A> {
    /// Carries on with a run that was [suspended](Run::suspend_on), perhaps on another host. For a
    /// world and other options, see [`Restore::into_run`].
    pub fn resume(&self, snapshot: &Snapshot) -> Result<Run<A>, RestoreError>
    where
        A: DeserializeOwned,
    {
        Restore::new(snapshot, [self]).into_run(())
    }
}

impl<A: DeserializeOwned + Send + 'static, W: 'static> Stage<A, W> {
    /// A stage that carries on from a snapshot, with each agent's tree found among `trees` by name.
    /// [`Restore`] has the options.
    pub fn restore<'a>(
        snapshot: &'a Snapshot,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Result<Self, RestoreError> {
        Restore::new(snapshot, trees).into_stage()
    }
}

impl<A, W, C> ShardedStage<A, W, C>
where
    A: DeserializeOwned + Send + 'static,
    W: Send + Sync + 'static,
    C: Send + 'static,
{
    /// Like [`Stage::restore`], with as many shards as the snapshot has.
    pub fn restore<'a>(
        snapshot: &'a Snapshot,
        trees: impl IntoIterator<Item = &'a Tree<A, WorldView<W, C>>>,
    ) -> Result<Self, RestoreError> {
        Restore::new(snapshot, trees).into_sharded_stage()
    }
}

impl Replica {
    /// Becomes the host: restores the mirrored state as a stage of the next epoch, so that other
    /// replicas accept its deltas and refuse the old host's.
    pub fn wake<'a, A, W>(
        &'a self,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Result<Stage<A, W>, RestoreError>
    where
        A: DeserializeOwned + Send + 'static,
        W: 'static,
    {
        let mut stage = Stage::restore(self.snapshot(), trees)?;
        stage.set_epoch(stage.epoch().saturating_add(1));
        Ok(stage)
    }
}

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
    snapshot: Cow<'a, Snapshot>,
    trees: Vec<&'a Tree<A, W>>,
    boards: Vec<SharedBoard>,
    repair: Option<Repair<'a, A>>,
    /// How many agents may be left out, and whom to tell.
    unreadable: Option<(usize, Report<'a>)>,
    copy: Option<Salt>,
}

/// What sets a copy apart. It is mixed into the stage's origin and seed, and into those of each
/// agent that was born elsewhere.
#[derive(Clone, Copy)]
struct Salt {
    origin: u64,
    seed: u64,
}

impl Salt {
    fn mix_into(self, origin: &mut u64, seed: &mut u64) {
        (*origin, *seed) = (draw(self.origin, *origin), draw(draw(*seed, 0), self.seed));
    }
}

/// What a restore has come to, beside the agents.
struct Remainder {
    /// Those that were made anew.
    boards: Vec<SharedBoard>,
    kept: Vec<SharedBoard>,
    left_out: Vec<(AgentId, Family)>,
}

/// An agent that is ready to be placed, with its id in the snapshot.
struct Revived<A> {
    id: AgentId,
    agent: Agent,
    data: A,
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
    /// the game [switches](Stage::switch) it, or a reload or a later restore brings that tree.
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
    /// Its agents get [idempotency keys](crate::Cx::idempotency_key) that nobody else has, even in
    /// leaves that had taken one. Their random numbers follow from the snapshot and `seed`, so give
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

    /// Makes a stage. From a whole stage's snapshot it has the same ids, clock, seed and order of
    /// polling. Chosen agents are [imported](Self::import_into) into an empty one.
    pub fn into_stage(self) -> Result<Stage<A, W>, RestoreError> {
        let contents = &self.snapshot.0;
        match contents.slots.shards() {
            shards @ 2.. if contents.header.is_whole => Err(RestoreError::NotOneShard(shards)),
            _ => self.into_shards().map(|mut shards| shards.swap_remove(0)),
        }
    }

    fn into_shards(mut self) -> Result<Vec<Stage<A, W>>, RestoreError> {
        let (header, slots) = (&self.header(), &self.snapshot.0.slots);
        let empty = |_| {
            let mut stage = Stage::new();
            stage.frames = header.frames;
            stage.tick = Tick { frame: stage.frames.wrapping_sub(1), ..tick_of(header) };
            stage
        };
        if !header.is_whole {
            let mut stage = empty(0);
            // The old stage lives on, and must not give out the same births.
            stage.tick.origin = Tick::default().origin;
            return self.import_into(&mut stage).map(|_| vec![stage]);
        }
        let mut shards: Vec<_> = (0..slots.shards()).map(empty).collect();
        for (id, body) in slots.iter() {
            shards[id.shard()].push_slot(id.generation, body.is_empty());
        }
        let (count, mut watchers) = (shards.len(), Vec::new());
        for (number, shard) in shards.iter_mut().enumerate() {
            shard.requests.place = Place { number, count };
        }
        let rest = self.revive(self.given_boards()?, |revived| {
            let shard = &mut shards[revived.id.shard()];
            watchers.extend(revived.agent.state.in_exits(|_| revived.id));
            revived.place(shard);
        })?;
        for (id, family) in rest.left_out {
            shards[id.shard()].leave_out(id, family);
        }
        let is_there = |id: &AgentId| shards.get(id.shard()).is_some_and(|it| it.get(*id).is_ok());
        for watcher in watchers {
            let shard = &shards[watcher.shard()];
            if let Ok(watcher) = shard.get(watcher) {
                watch_again(&watcher.agent, shard, |id| Some(id).filter(is_there));
            }
        }
        for shard in &mut shards {
            rest.boards.iter().for_each(|it| shard.boards.note_restored(it, Arrival::WithStage));
        }
        self.boards.iter().for_each(|board| shards[0].boards.admit(board));
        shards[0].boards.kept.extend(rest.kept.into_iter().map(|it| (it.name().to_owned(), it)));
        self.overwrite_boards();
        Ok(shards)
    }

    /// Adds the agents to a stage, where they get new ids. Returns the new id for each old one.
    ///
    /// Each keeps its clock, generator and idempotency keys, and owners keep what they own. Ids in
    /// the agents' own data are for the caller to mend. Shared boards that the stage keeps,
    /// or that its agents already use, are bound by name.
    pub fn import_into(
        mut self,
        stage: &mut Stage<A, W>,
    ) -> Result<BTreeMap<AgentId, AgentId>, RestoreError> {
        let mut boards = self.given_boards()?;
        for (name, _) in &self.snapshot.0.boards {
            if !boards.contains_key(name) {
                boards.extend(stage.find_board(name).map(|board| (name.clone(), board)));
            }
        }
        let mut agents = Vec::new();
        let rest = self.revive(boards, |revived| agents.push(revived))?;
        self.boards.iter().for_each(|board| stage.boards.admit(board));
        rest.boards.iter().for_each(|it| stage.boards.note_restored(it, Arrival::WithImport));

        let ids: BTreeMap<_, _> =
            agents.iter().map(|revived| (revived.id, stage.reserve())).collect();
        for mut revived in agents {
            keep_origin(&mut revived.agent, revived.id, &self.header(), stage.tick.now, &ids);
            watch_again(&revived.agent, stage, |id| ids.get(&id).copied());
            revived.id = ids[&revived.id];
            revived.place(stage);
        }
        Ok(ids)
    }

    /// Carries on with the snapshot's only agent, as a future. If it was paused, it is no longer.
    pub fn into_run(mut self, world: W) -> Result<Run<A, W>, RestoreError> {
        let (header, count) = (self.header(), self.snapshot.ids().count());
        let mut only = None;
        if count == 1 {
            self.unreadable = None;
            self.revive(self.given_boards()?, |revived| only = Some(revived))?;
        }
        let Revived { id, mut agent, data, .. } = only.ok_or(RestoreError::NotOneAgent(count))?;
        if id != AgentId::SOLE {
            keep_origin(&mut agent, id, &header, header.now, &BTreeMap::new());
        }
        // Nothing could end the pause of a run.
        agent.resume_clock(header.now);
        self.overwrite_boards();
        let mut tick = tick_of(&header);
        tick.observers.arrivals.push(AgentId::SOLE);
        Ok(Run::new(agent, data, world, tick))
    }

    fn header(&self) -> Header {
        let mut header = self.snapshot.0.header;
        if let Some(salt) = self.copy {
            salt.mix_into(&mut header.origin, &mut header.seed);
        }
        header
    }

    fn given_boards(&self) -> Result<HashMap<String, SharedBoard>, RestoreError> {
        let mut boards = HashMap::new();
        for board in &self.boards {
            let other = boards.insert(board.name().to_owned(), board.clone());
            if other.is_some_and(|other| other.address() != board.address()) {
                return Err(RestoreError::DuplicateName(board.name().to_owned()));
            }
        }
        Ok(boards)
    }

    fn overwrite_boards(&self) {
        let given = self.given_boards().unwrap_or_default();
        for (name, saved) in &self.snapshot.0.boards {
            if let Some(board) = given.get(name) {
                board.replace_saved(&saved.own);
            }
        }
    }

    fn revive(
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
            let is_called = record.is_called;
            let (agent, misfit) = reviver.agent(id, record)?;
            match (misfit, &mut self.repair) {
                (Some(misfit), Some(repair)) => repair(&mut data, &misfit),
                (Some(misfit), None) => return Err(misfit),
                (None, _) => {}
            }
            accept(Revived { id, agent, data, is_called });
        }
        let kept = reviver.kept_boards().collect();
        Ok(Remainder { boards: reviver.new_boards, kept, left_out })
    }
}

/// Stands for a tree that was not given. It has the name, so that its agents find the tree again.
fn missing_tree<A: Send + 'static, W: 'static>(name: &str) -> Arc<Definition> {
    Tree::<A, W>::new(name.to_owned(), idle().named("missing tree")).definition
}

impl<A, W, C> Restore<'_, A, WorldView<W, C>>
where
    A: DeserializeOwned + Send + 'static,
    W: Send + Sync + 'static,
    C: Send + 'static,
{
    /// Like [`into_stage`](Self::into_stage), with as many shards as the snapshot has. A plain
    /// stage, or chosen agents, make one shard.
    pub fn into_sharded_stage(self) -> Result<ShardedStage<A, W, C>, RestoreError> {
        self.into_shards().map(ShardedStage::of)
    }
}

impl<A: 'static> Revived<A> {
    /// Every restored agent is polled on the next tick, which sets its timers and subscriptions.
    fn place<W: 'static>(self, stage: &mut Stage<A, W>) {
        stage.place(self.id, self.agent, self.data);
        stage.tick.observers.arrivals.push(self.id);
        if self.is_called {
            stage.schedule.called.insert(self.id.index());
        }
    }
}

/// Has an agent hear of the exits that it awaits, even of those that come before its next turn.
fn watch_again<A, W>(
    agent: &Agent,
    stage: &Stage<A, W>,
    new_id: impl Fn(AgentId) -> Option<AgentId>,
) {
    let watch = |id, reply| stage.requests.watch_exit(id, reply);
    agent.state.in_exits(|exits| exits.watch_again(new_id, watch));
}

fn tick_of(header: &Header) -> Tick {
    let Header { frames, now, grace, seed, origin, mark, epoch, .. } = *header;
    Tick { frame: frames, now, grace, seed, origin, mark, epoch, ..Tick::default() }
}

/// Has an agent keep what it took from its old stage, on one whose clock reads `now`.
fn keep_origin(
    agent: &mut Agent,
    id: AgentId,
    old: &Header,
    now: Time,
    ids: &BTreeMap<AgentId, AgentId>,
) {
    if old.now != now {
        let clock = agent.clock_mut();
        clock.set(clock.read(old.now), now);
    }
    agent.state.history(|history| {
        history.birth.get_or_insert(Birth { origin: old.origin, seed: old.seed, id });
        if let Some(family) = &mut history.family {
            family.owner = family.owner.and_then(|owner| ids.get(&owner).copied());
            family.owned =
                family.owned.iter().filter_map(|owned| ids.get(owned).copied()).collect();
            family.departed.clear();
        }
    });
}

impl<A, W> fmt::Debug for Restore<'_, A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Restore")
            .field("snapshot", &self.snapshot)
            .field("trees", &self.trees)
            .finish_non_exhaustive()
    }
}
