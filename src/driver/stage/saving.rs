//! A stage's snapshots, and a host's, which one agent's fault must not prevent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use tokio::sync::watch;

use super::Stage;
use super::requests::Place;
use super::slots::Occupant;
use crate::base::prefetch::prefetch_value;
use crate::driver::agent::Agent;
use crate::driver::saving::checkpoints::Checkpoints;
use crate::driver::saving::copy::{AgentsCopy, CopyError};
use crate::engine::build::tree::Definition;
use crate::model::family::Family;
use crate::model::stop::Stop;
use crate::{AgentId, Snapshot, SnapshotError};

/// A copy fetches boards and mailboxes this many slots ahead, and the rest twice as far.
const AHEAD: usize = 8;

/// What a copy notes, where it would otherwise give up or not look.
#[derive(Default)]
pub(in crate::driver) struct Findings {
    pub(in crate::driver) unsaveable: Vec<(AgentId, SnapshotError)>,
    pub(in crate::driver) name_clash: Option<SnapshotError>,
    pub(in crate::driver) trees: BTreeMap<String, Arc<Definition>>,
    /// The addresses of some trees that have been noted.
    recent: [usize; 4],
}

impl Findings {
    fn note_tree_of(&mut self, agent: &Agent) {
        let tree = agent.lasting_tree();
        if self.recent.contains(&Arc::as_ptr(tree).addr()) {
            return;
        }
        self.recent.rotate_right(1);
        self.recent[0] = Arc::as_ptr(tree).addr();
        let name = &*tree.outline().name;
        match self.trees.get(name) {
            None => _ = self.trees.insert(name.to_owned(), Arc::clone(tree)),
            Some(first) if Arc::ptr_eq(first, tree) => {}
            Some(_) => {
                self.name_clash.get_or_insert_with(|| SnapshotError::DuplicateTree(name.into()));
            }
        }
    }
}

/// # Snapshots
impl<A: Serialize + Send + 'static, W: 'static> Stage<A, W> {
    /// Saves the whole stage. It runs no leaf and disturbs nothing.
    ///
    /// One shard of several is saved as chosen agents are; the whole is [`ShardedStage::snapshot`](crate::ShardedStage::snapshot).
    pub fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        let mut copy = AgentsCopy::default();
        copy_whole(std::slice::from_ref(self), &mut copy, None)?;
        copy.into_snapshot()
    }

    /// Saves these agents and all that they own, to be [imported](crate::Restore::add_to)
    /// elsewhere. To move them to a zone that is being played, use [`send_to_zone`](Self::send_to_zone).
    pub fn snapshot_of(
        &self,
        ids: impl IntoIterator<Item = AgentId>,
    ) -> Result<Snapshot, SnapshotError> {
        snapshot_of(std::slice::from_ref(self), ids.into_iter().collect())
    }
}

/// Saves some agents of a stage or of its shards, and all that they own.
pub(in crate::driver) fn snapshot_of<A: Serialize, W>(
    shards: &[Stage<A, W>],
    ids: Vec<AgentId>,
) -> Result<Snapshot, SnapshotError> {
    let (first, mut copy) = (&shards[0], AgentsCopy::default());
    let slots = shards.iter().map(|shard| shard.slots.len()).sum();
    copy.begin(&first.tick, first.frames, slots, false)?;
    for id in with_owned(shards, ids)? {
        shard_of(shards, id).copy_slots(std::iter::once(id.index()), &mut copy, None)?;
    }
    copy.into_snapshot()
}

pub(in crate::driver) fn shard_of<A, W>(shards: &[Stage<A, W>], id: AgentId) -> &Stage<A, W> {
    &shards[id.shard() % shards.len()]
}

/// These agents, and all that they own but for those that are being suspended.
pub(in crate::driver) fn with_owned<A, W>(
    shards: &[Stage<A, W>],
    mut unvisited: Vec<AgentId>,
) -> Result<BTreeSet<AgentId>, SnapshotError> {
    let (get, mut chosen) = (|id| shard_of(shards, id).get(id), BTreeSet::new());
    let stays = |id| get(id).is_ok_and(|it| it.agent.stop() != Some(Stop::Suspend));
    while let Some(id) = unvisited.pop() {
        let agent = &get(id)?.agent;
        if agent.stop() == Some(Stop::Suspend) {
            return Err(SnapshotError::Suspending(id));
        }
        if chosen.insert(id) {
            let visit = |family: &mut Family| {
                unvisited.extend(family.owned.iter().filter(|&&id| stays(id)));
            };
            agent.state.in_family(visit);
        }
    }
    Ok(chosen)
}

impl<A: Serialize, W> Stage<A, W> {
    /// With `findings`, it carries on past what is wrong with one agent.
    fn copy_slots(
        &self,
        indices: impl Iterator<Item = usize>,
        copy: &mut AgentsCopy<A>,
        mut findings: Option<&mut Findings>,
    ) -> Result<(), SnapshotError> {
        let ahead = |index: usize| Some(&self.slots.get(index)?.occupant()?.agent);
        for index in indices {
            if let Some(far) = ahead(index + 2 * AHEAD) {
                far.block.prefetch();
                far.state.prefetch();
                far.controls.as_deref().into_iter().for_each(prefetch_value);
            }
            ahead(index + AHEAD).inspect(|near| near.state.prefetch_through_extras());
            let (slot, is_called) = (&self.slots[index], self.schedule.called.contains(index));
            let Some(occupant) = slot.occupant() else {
                copy.add_vacant(slot.id(index), 1);
                continue;
            };
            let (id, Occupant { data, agent, .. }) = (slot.id(index), occupant);
            let added = copy.add(id, self.tick.lifelong_ids.term_of(id), data, agent, is_called);
            match (added, &mut findings) {
                (Ok(()), Some(findings)) => findings.note_tree_of(agent),
                (Err(CopyError::Agent(error)), Some(findings)) => {
                    findings.unsaveable.push((id, error))
                }
                (added, _) => added?,
            }
        }
        Ok(())
    }
}

/// Copies a stage, or all the shards of one, with the first one's grace period and epoch.
pub(in crate::driver) fn copy_whole<A: Serialize, W>(
    shards: &[Stage<A, W>],
    copy: &mut AgentsCopy<A>,
    mut findings: Option<&mut Findings>,
) -> Result<(), SnapshotError> {
    let slots = shards.iter().map(|it| it.requests.vacancies.borrow().peak().max(1)).sum();
    let first = &shards[0];
    let is_whole = first.requests.place == Place { number: 0, count: shards.len() };
    copy.begin(&first.tick, first.frames, slots, is_whole)?;
    if is_whole {
        copy.add_crossings(first.border.crossings());
    }
    let mut kept = shards.iter().flat_map(|shard| shard.boards.kept.values());
    kept.try_for_each(|board| copy.add_kept_board(board))?;
    for (number, shard) in shards.iter().enumerate() {
        shard.copy_slots(0..shard.slots.len(), copy, findings.as_deref_mut())?;
        for (index, run) in shard.requests.vacancies.borrow().shed_runs() {
            copy.add_vacant(AgentId { index, generation: run.generation }, run.count);
        }
        if shard.slots.is_empty() && shards.len() > 1 {
            // A slot that has never been used is as good as none, and shows that the shard is there.
            copy.add_vacant(AgentId::first(number, 0), 1);
        }
    }
    Ok(())
}

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Ends these agents at once, between ticks, and advances nobody else.
    pub(in crate::driver) fn end_unsaveable(
        &mut self,
        agents: &[(AgentId, SnapshotError)],
        world: &mut W,
    ) {
        for (id, cause) in agents {
            if let Ok(occupant) = self.get_mut(*id) {
                occupant.agent.instruct().unsaveable = Some(Box::new(cause.clone()));
                let end = self.poll_one(id.index(), world, false);
                self.conclude(id.index(), end);
            }
        }
    }

    /// Suspends those of these agents that are here at once, between ticks, and advances nobody else.
    pub(in crate::driver) fn suspend_now(&mut self, agents: &[AgentId], world: &mut W) {
        // All have the order before any `Drop` of theirs can panic.
        agents.iter().for_each(|&id| _ = self.suspend(id));
        // An observer must not hear of the end of what it never saw begin.
        self.report_arrivals();
        for &id in agents {
            if self.get(id).is_ok() {
                let end = self.poll_one(id.index(), world, false);
                self.conclude(id.index(), end);
            }
        }
    }

    /// The number that tells this host's term from its forerunners'. It is 0 until it is set, and a
    /// restore keeps it.
    pub fn epoch(&self) -> u64 {
        self.tick.epoch
    }

    /// Sets the epoch, which goes into snapshots and is at [`Cx::epoch`](crate::Cx::epoch).
    ///
    /// Agents that are spawned in a new epoch get [lifelong ids](crate::LifelongId) that differ from
    /// any that the last host gave out in the frames that it lost.
    pub fn set_epoch(&mut self, epoch: u64) {
        if epoch != self.tick.epoch {
            self.tick.lifelong_ids.begin_term();
        }
        self.tick.epoch = epoch;
    }

    /// From now on, [`Cx::checkpointed`](crate::Cx::checkpointed) waits until a snapshot is
    /// confirmed through the returned handle. Once every clone of that is dropped, it is an error.
    pub fn keep_checkpoints(&mut self) -> Checkpoints {
        let (sender, receiver) = watch::channel(0);
        self.tick.durable = Some(receiver);
        Checkpoints(sender)
    }
}
