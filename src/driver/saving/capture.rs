//! Taking snapshots.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::boards::BoardWriter;
use super::ledger::{self, Unsaveable};
use super::salvage::Findings;
use crate::base::codec::{self, CodecError};
use crate::base::random::{draw, fold};
use crate::driver::duties::Duties;
use crate::driver::mind::Mind;
use crate::driver::stage::Place;
use crate::engine::Protocol;
use crate::engine::definition::Definition;
use crate::engine::extras::Extras;
use crate::engine::saved::Saver;
use crate::engine::scope::Tick;
use crate::engine::stop::Stop;
use crate::model::outline::NodeInfo;
use crate::snapshot::Contents;
use crate::snapshot::record::{
    AgentRecord, Bytes, DutiesRecord, ExtrasRecord, Header, NextRecord, NodeRecord, Slots,
    TreeRecord, TreeTag, append,
};
use crate::{AgentId, ShardedStage, SharedBoard, Snapshot, SnapshotError, Stage};

/// # Snapshots
impl<A: Serialize + Send + 'static, W: 'static> Stage<A, W> {
    /// Saves the whole stage. It runs no leaf and disturbs nothing.
    ///
    /// One shard of several is saved as chosen agents are; the whole is [`ShardedStage::snapshot`].
    pub fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        Writer::whole(self, None)
    }

    /// Saves these agents and all that they own, as to hand them to another zone. Once they have
    /// been [imported](crate::Restore::import_into) there, [`suspend`](Self::suspend) them here.
    pub fn snapshot_of(
        &self,
        ids: impl IntoIterator<Item = AgentId>,
    ) -> Result<Snapshot, SnapshotError> {
        let (mut unvisited, mut chosen): (Vec<_>, BTreeSet<_>) =
            (ids.into_iter().collect(), BTreeSet::new());
        let stays = |id| self.get(id).is_ok_and(|agent| agent.mind.stop() != Some(Stop::Suspend));
        while let Some(id) = unvisited.pop() {
            let mind = &self.get(id)?.mind;
            if mind.stop() == Some(Stop::Suspend) {
                return Err(SnapshotError::Suspending(id));
            }
            if chosen.insert(id.index()) {
                mind.in_family(|family| {
                    unvisited.extend(family.owned.iter().filter(|&&id| stays(id)))
                });
            }
        }
        let mut writer = Writer::new(self.slots.len(), chosen.len())?;
        writer.slots_of(self, chosen.into_iter())?;
        writer.finish(&self.tick, self.frames, false)
    }
}

/// # Snapshots
impl<A: Serialize + Send + 'static, W: Send + Sync + 'static, C: Send + 'static>
    ShardedStage<A, W, C>
{
    /// Saves all shards as one snapshot, with the first one's grace period and epoch for all.
    ///
    /// # Panics
    ///
    /// If shards have been swapped or replaced.
    pub fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        self.assert_in_place();
        let slots = self.shards().iter().map(|shard| shard.slots.len().max(1)).sum();
        let mut writer = Writer::new(slots, slots)?;
        self.shards().iter().try_for_each(|shard| writer.kept_boards_of(shard))?;
        for (number, shard) in self.shards().iter().enumerate() {
            writer.slots_of(shard, 0..shard.slots.len())?;
            if shard.slots.is_empty() {
                // A slot that has never been used is as good as none, and shows that the shard is there.
                writer.slots.push(AgentId::first(number, 0), |_| {});
            }
        }
        writer.finish(&self.first().tick, self.frames(), true)
    }
}

pub(in crate::driver) fn capture_run<A: Serialize>(
    agent: &A,
    mind: &Mind,
    tick: &Tick,
) -> Result<Snapshot, SnapshotError> {
    let mut writer = Writer::default();
    writer.agent(AgentId::SOLE, agent, mind, false)?;
    writer.finish(tick, tick.frame.wrapping_add(1), true)
}

/// Appends the running nodes, as [`AgentRecord::nodes`] holds them.
pub(super) fn save_nodes(mind: &Mind, out: &mut Vec<u8>) -> Result<(), Unsaveable> {
    let mut result = Ok(());
    mind.tree().root.save(mind.run(), &mut Saver::States(out, &mut result));
    result
}

#[derive(Default)]
pub(super) struct Writer<'a> {
    /// With these, it carries on past what is wrong with one agent.
    findings: Option<&'a mut Findings>,
    slots: Slots,
    /// Each with its fingerprint.
    trees: BTreeMap<TreeTag, (u64, TreeRecord)>,
    /// By the definition's address. Neighbours mostly share a tree, hence the last one apart.
    tags: HashMap<usize, TreeTag>,
    last_tree: (usize, TreeTag),
    boards: BoardWriter,
    data: Vec<u8>,
    nodes: Vec<u8>,
}

fn unsaveable(id: AgentId, part: &str, CodecError(cause): CodecError) -> SnapshotError {
    let place = format!("{part} of agent {id}");
    SnapshotError::Encode { place, cause }
}

fn unsaveable_node(id: AgentId, tree: &Definition, (node, cause): Unsaveable) -> SnapshotError {
    unsaveable(id, &format!("node `{}`", tree.outline.path(node)), cause)
}

impl<'a> Writer<'a> {
    pub(super) fn whole<A: Serialize, W>(
        stage: &Stage<A, W>,
        findings: Option<&'a mut Findings>,
    ) -> Result<Snapshot, SnapshotError> {
        let slots = stage.slots.len();
        let mut writer = Self { findings, ..Self::new(slots, slots)? };
        writer.kept_boards_of(stage)?;
        writer.slots_of(stage, 0..slots)?;
        writer.finish(&stage.tick, stage.frames, stage.place_among_shards() == Place::ALONE)
    }

    /// For a stage that has `slots`, of which about `expected` are to be saved.
    fn new(slots: usize, expected: usize) -> Result<Self, SnapshotError> {
        if slots > Snapshot::MAX_AGENTS {
            return Err(SnapshotError::TooLarge);
        }
        Ok(Self { slots: Slots::with_room(expected), ..Self::default() })
    }

    fn kept_boards_of<A, W>(&mut self, stage: &Stage<A, W>) -> Result<(), SnapshotError> {
        for board in stage.boards.kept.values() {
            let index = self.shared_board(board)?;
            self.boards.mark_kept(index);
        }
        Ok(())
    }

    fn shared_board(&mut self, board: &SharedBoard) -> Result<usize, SnapshotError> {
        self.boards.save(board, self.findings.as_mut().map(|findings| &mut findings.name_clash))
    }

    fn slots_of<A: Serialize, W>(
        &mut self,
        stage: &Stage<A, W>,
        indices: impl Iterator<Item = usize>,
    ) -> Result<(), SnapshotError> {
        for index in indices {
            let (slot, is_called) = (&stage.slots[index], stage.schedule.called.contains(index));
            match slot.agent() {
                Some(agent) => self.agent(slot.id(index), &agent.data, &agent.mind, is_called)?,
                None => self.slots.push(slot.id(index), |_| {}),
            }
        }
        Ok(())
    }

    fn agent<A: Serialize>(
        &mut self,
        id: AgentId,
        data: &A,
        mind: &Mind,
        is_called: bool,
    ) -> Result<(), SnapshotError> {
        // What is wrong with a shared board is no one agent's fault.
        let parent = mind.shared_board().map(|board| self.shared_board(&board)).transpose()?;
        self.data.clear();
        let saved = codec::encode_into(data, &mut self.data)
            .map_err(|cause| unsaveable(id, "the data", cause))
            .and_then(|()| self.mind(id, mind, parent, is_called));
        match (saved, &mut self.findings) {
            (Ok(()), Some(findings)) => findings.note_tree_of(mind),
            (Err(error), Some(findings)) => findings.unsaveable.push((id, error)),
            (saved, None) => saved?,
        }
        if self.slots.size() > Snapshot::MAX_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        Ok(())
    }

    /// `parent` is the index of its shared board.
    fn mind(
        &mut self,
        id: AgentId,
        mind: &Mind,
        parent: Option<usize>,
        is_called: bool,
    ) -> Result<(), SnapshotError> {
        self.nodes.clear();
        save_nodes(mind, &mut self.nodes).map_err(|node| unsaveable_node(id, mind.tree(), node))?;
        let extras = mind.extras.get().map(|extras| self.extras(id, mind, extras, parent));
        let duties = mind.existing_duties().map(|duties| self.duties(id, duties));
        let record = AgentRecord {
            tree: self.tree(mind.tree()),
            data: Bytes(&self.data),
            nodes: Bytes(&self.nodes),
            stop: mind.stop(),
            is_called,
            extras: extras.transpose()?,
            duties: duties.transpose()?,
        };
        self.slots.push(id, |out| append(&record, out));
        Ok(())
    }

    fn extras(
        &mut self,
        id: AgentId,
        mind: &Mind,
        extras: &Extras,
        parent: Option<usize>,
    ) -> Result<Box<ExtrasRecord>, SnapshotError> {
        let mailbox = extras.mailbox.get().map_or(Ok(Vec::new()), |mailbox| mailbox.save());
        Ok(Box::new(ExtrasRecord {
            ledger: ledger::save(&extras.ledger.borrow(), mind)
                .map_err(|node| unsaveable_node(id, mind.tree(), node))?,
            board: extras
                .board
                .get()
                .map(|board| self.boards.values(board, parent))
                .transpose()
                .map_err(|cause| unsaveable(id, "the board", cause))?,
            mailbox: mailbox.map_err(|cause| unsaveable(id, "the mailbox", cause))?,
            has_news: extras.mailbox.get().is_some_and(|mailbox| mailbox.has_news()),
            birth: extras.birth,
            rolls: extras.rolls.get(),
            demands: extras.demands.get(),
            is_nudged: extras.is_nudged.get(),
            activations: extras.activations.borrow().clone().into_iter().collect(),
            family: extras.family.borrow().as_deref().cloned(),
        }))
    }

    fn duties(&mut self, id: AgentId, duties: &Duties) -> Result<Box<DutiesRecord>, SnapshotError> {
        let home = duties.errand.as_ref().map(|errand| {
            let memory = ledger::save_memory(&errand.memory)
                .map_err(|node| unsaveable_node(id, &errand.home, node))?;
            Ok::<_, SnapshotError>((self.tree(&errand.home), memory))
        });
        Ok(Box::new(DutiesRecord {
            clock: duties.clock,
            within: duties.within,
            home: home.transpose()?,
            next: duties.next.as_ref().map(|next| NextRecord {
                tree: self.tree(&next.tree),
                start_at: next.start_at,
                is_errand: next.errand.is_some(),
            }),
            silent: duties.silent.clone(),
        }))
    }

    /// Describes the tree, if that is still to do, and gives its tag.
    fn tree(&mut self, tree: &Arc<Definition>) -> TreeTag {
        let address = Arc::as_ptr(tree).addr();
        if self.last_tree.0 != address {
            let tag = self.tags.entry(address).or_insert_with(|| {
                let fingerprint = fingerprint(tree);
                let claim = |&tag: &TreeTag| {
                    let describe = || (fingerprint, describe(tree, tag));
                    self.trees.entry(tag).or_insert_with(describe).0 == fingerprint
                };
                TreeTag::candidates(fingerprint).find(claim).expect("there is no end of them")
            });
            self.last_tree = (address, *tag);
        }
        self.last_tree.1
    }

    fn finish(self, tick: &Tick, frames: u64, is_whole: bool) -> Result<Snapshot, SnapshotError> {
        let Tick { now, grace, seed, origin, mark, epoch, .. } = *tick;
        let contents = Contents {
            header: Header { frames, now, grace, seed, origin, mark, epoch, is_whole },
            trees: self.trees.into_values().map(|(_, tree)| tree).collect(),
            boards: self.boards.into_records(),
            slots: self.slots,
        };
        let mut tables = Vec::new();
        append(&(&contents.header, &contents.trees, &contents.boards), &mut tables);
        // With room for the envelope and the lengths.
        if contents.slots.size() + tables.len() + 64 > Snapshot::MAX_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        Ok(Snapshot(contents))
    }
}

fn fingerprint(tree: &Definition) -> u64 {
    let mix = |hash, node: &NodeInfo| draw(draw(hash, node.identity), node.span.end.0.into());
    tree.outline.nodes.iter().fold(fold(0, &tree.outline.name), mix)
}

fn describe(tree: &Definition, tag: TreeTag) -> TreeRecord {
    let nodes = tree.outline.nodes.iter().map(|node| NodeRecord {
        identity: node.identity,
        parent: node.parent,
        // A helper speaks for its child.
        segment: match node.parent {
            Some(parent) if tree.outline.node(parent).names.is_helper => String::new(),
            _ => node.segment(),
        },
    });
    TreeRecord { tag, name: tree.outline.name.to_string(), nodes: nodes.collect() }
}
