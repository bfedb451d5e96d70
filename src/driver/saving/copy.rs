//! The part of a snapshot that needs the agents themselves.
//!
//! The plain part of each block is copied as bytes, and a record of a primitive as it is. Whatever
//! only the game's own serde can write, such as a board's values, is encoded here and now.

use serde::Serialize;

use super::boards::Boards;
use super::trees::Trees;
use crate::base::codec::{self, CodecError};
use crate::base::unwind::catch;
use crate::driver::agent::Agent;
use crate::driver::agent::controls::Instructions;
use crate::engine::build::tree::Definition;
use crate::engine::context::tick::Tick;
use crate::engine::state::agent::Extras;
use crate::engine::state::exits::{AwaitedExits, SavedExit};
use crate::engine::state::records::{Records, with_taken};
use crate::engine::walk::saving::{Unsaveable, save_node, saves_more_than_plain};
use crate::model::clock::Clock;
use crate::model::lifelong_id::Term;
use crate::model::node_id::NodeId;
use crate::snapshot::crossings::Crossings;
use crate::snapshot::record::{ControlsRecord, ExtrasRecord, Header, NextRecord};
use crate::tree_state::tables;
use crate::{AgentId, SharedBoard, Snapshot, SnapshotError};

/// Some agents between two frames. It can be used again, which saves making its room anew.
pub(crate) struct AgentsCopy<A> {
    /// With this, agents' data is cloned, to be encoded later.
    pub(crate) clone: Option<fn(&A) -> A>,
    pub(super) data: Vec<A>,
    pub(super) rest: Untyped,
}

/// All but the agents' data, so that most of the work is compiled once.
#[derive(Default)]
pub(super) struct Untyped {
    pub(super) header: Option<Header>,
    pub(super) slots: Vec<SlotCopy>,
    /// For each agent its encoded data, the nodes that were encoded, and its own board.
    pub(super) bytes: Vec<u8>,
    /// Those that were not encoded, each with the place of its slot.
    pub(super) records: Vec<(u32, NodeId, Records)>,
    /// Those that agents await, likewise.
    pub(super) exits: Vec<(u32, Vec<SavedExit>)>,
    /// For those agents that have them, in order.
    pub(super) extras: Vec<ExtrasCopy>,
    pub(super) controls: Vec<(Clock, Option<Box<ControlsRecord>>)>,
    pub(super) trees: Trees,
    pub(super) boards: Boards,
    pub(super) crossings: Crossings,
}

pub(super) struct SlotCopy {
    pub(super) id: AgentId,
    pub(super) term: Term,
    /// The places of its tree and its shared board, or [`NONE`].
    pub(super) tree: u32,
    pub(super) board: u32,
    /// How many bytes it has of each. With no tree, `data` counts a run of vacant slots.
    pub(super) data: u32,
    pub(super) nodes: u32,
    pub(super) is_called: bool,
    pub(super) has_extras: bool,
    pub(super) has_controls: bool,
}

pub(super) const NONE: u32 = u32::MAX;

pub(super) struct ExtrasCopy {
    pub(super) rolls: u64,
    pub(super) demands: u32,
    pub(super) wants_full_poll: bool,
    pub(super) was_saved: bool,
    pub(super) has_news: bool,
    /// How many bytes its own board has, if it has one.
    pub(super) board: Option<u32>,
    /// The tables, messages and lasting state, unless all are blank.
    pub(super) rare: Option<Box<ExtrasRecord>>,
}

/// Why an agent could not be copied. The copy can then only be used to find other faults.
pub(crate) enum CopyError {
    /// The fault is its own.
    Agent(SnapshotError),
    Other(SnapshotError),
}

impl From<CopyError> for SnapshotError {
    fn from((CopyError::Agent(error) | CopyError::Other(error)): CopyError) -> Self {
        error
    }
}

pub(super) fn unsaveable(id: AgentId, part: &str, CodecError(cause): CodecError) -> SnapshotError {
    let place = format!("{part} of agent {id}");
    SnapshotError::Encode { place, cause }
}

fn unsaveable_node(id: AgentId, tree: &Definition, (node, cause): Unsaveable) -> SnapshotError {
    unsaveable(id, &format!("node `{}`", tree.outline().path(node)), cause)
}

impl<A> Default for AgentsCopy<A> {
    fn default() -> Self {
        Self { clone: None, data: Vec::new(), rest: Untyped::default() }
    }
}

impl<A: Serialize> AgentsCopy<A> {
    /// Begins anew, for a stage that has this many `slots`.
    pub(in crate::driver) fn begin(
        &mut self,
        tick: &Tick,
        frames: u64,
        slots: usize,
        is_whole: bool,
    ) -> Result<(), SnapshotError> {
        self.clear();
        let Tick { now, grace, seed, origin, mark, epoch, .. } = *tick;
        self.rest.header = Some(Header { frames, now, grace, seed, origin, mark, epoch, is_whole });
        if slots > Snapshot::MAX_AGENTS { Err(SnapshotError::TooLarge) } else { Ok(()) }
    }

    pub(crate) fn clear(&mut self) {
        let Untyped {
            header,
            slots,
            bytes,
            records,
            exits,
            extras,
            controls,
            trees,
            boards,
            crossings,
        } = &mut self.rest;
        (*header, *crossings) = Default::default();
        self.data.clear();
        slots.clear();
        bytes.clear();
        records.clear();
        exits.clear();
        extras.clear();
        controls.clear();
        trees.clear();
        boards.clear();
    }

    pub(crate) fn add_kept_board(&mut self, board: &SharedBoard) -> Result<(), SnapshotError> {
        self.rest.boards.add_kept(board)
    }

    pub(in crate::driver) fn add_crossings(&mut self, crossings: &Crossings) {
        self.rest.crossings.clone_from(crossings);
    }

    pub(in crate::driver) fn add_vacant(&mut self, first: AgentId, count: u32) {
        self.rest.slots.push(SlotCopy { data: count, ..SlotCopy::vacant(first) });
    }

    #[inline(always)]
    pub(in crate::driver) fn add(
        &mut self,
        id: AgentId,
        term: Term,
        data: &A,
        agent: &Agent,
        is_called: bool,
    ) -> Result<(), CopyError> {
        let start = self.rest.bytes.len();
        let copied = match self.clone {
            Some(clone) => catch(|| self.data.push(clone(data)))
                .map_err(|panic| CodecError(format!("its clone panicked: {}", panic.message()))),
            None => codec::encode_into(data, &mut self.rest.bytes),
        };
        copied.map_err(|cause| CopyError::Agent(unsaveable(id, "the data", cause)))?;
        let data = (self.rest.bytes.len() - start) as u32;
        self.rest.add(SlotCopy { term, is_called, data, ..SlotCopy::vacant(id) }, agent)
    }

    /// The frame's mark, for when the snapshot is durable.
    pub(crate) fn mark(&self) -> Option<crate::SnapshotMark> {
        self.rest.header.map(|header| crate::SnapshotMark(header.mark))
    }
}

impl SlotCopy {
    #[inline(always)]
    fn vacant(id: AgentId) -> Self {
        let (is_called, has_extras, has_controls) = (false, false, false);
        Self {
            id,
            term: 0,
            tree: NONE,
            board: NONE,
            data: 0,
            nodes: 0,
            is_called,
            has_extras,
            has_controls,
        }
    }
}

impl Untyped {
    #[inline(always)]
    fn add(&mut self, mut slot: SlotCopy, agent: &Agent) -> Result<(), CopyError> {
        let (id, mut parent) = (slot.id, None);
        let nodes = self.add_nodes(agent).map_err(|it| unsaveable_node(id, agent.tree(), it));
        slot.nodes = nodes.map_err(CopyError::Agent)?;
        if let Some(extras) = agent.state.existing_extras() {
            parent = self.add_extras(id, agent, extras).map_err(CopyError::Agent)?;
            slot.has_extras = true;
        }
        if let Some(controls) = &agent.controls {
            let told = controls.instructions.as_ref().map(|told| self.instructions(id, told));
            self.controls.push((controls.clock, told.transpose().map_err(CopyError::Agent)?));
            slot.has_controls = true;
        }
        if let Some(shared) = parent.as_ref().or(agent.state.sole_shared_board()) {
            // What is wrong with a shared board is no one agent's fault.
            slot.board = self.boards.add(shared).map_err(CopyError::Other)?;
        }
        if self.bytes.len() > Snapshot::MAX_BYTES {
            return Err(CopyError::Other(SnapshotError::TooLarge));
        }
        let tree = self.trees.place_of(agent.tree());
        self.trees.copies[tree].1.push(&agent.block);
        self.slots.push(SlotCopy { tree: tree as u32, ..slot });
        Ok(())
    }

    /// Adds what running nodes have beyond their plain state. Gives how many bytes it encoded.
    #[inline(always)]
    fn add_nodes(&mut self, agent: &Agent) -> Result<u32, Unsaveable> {
        let (root, start) = (agent.block.root(), self.bytes.len());
        for &level in &agent.tree().tree.info.levels_with_more {
            let Some(node) = root.on_level(level) else { continue };
            let keep = |copy| self.records.extend([(self.slots.len() as u32, node.id(), copy)]);
            let records = node.records().filter(|_| !node.node().saves_owned);
            let is_copied = records.is_some_and(|cell| with_taken(cell, |it| it.copy_plain(keep)));
            if !is_copied && saves_more_than_plain(node) {
                save_node(node, &mut self.bytes)?;
            }
        }
        Ok((self.bytes.len() - start) as u32)
    }

    /// Gives the parent of the agent's own board.
    fn add_extras(
        &mut self,
        id: AgentId,
        agent: &Agent,
        extras: &Extras,
    ) -> Result<Option<SharedBoard>, SnapshotError> {
        let (start, own) = (self.bytes.len(), agent.state.existing_own_board());
        let parent = own.map_or(Ok(None), |board| board.append_saved(&mut self.bytes));
        let parent = parent.map_err(|cause| unsaveable(id, "the board", cause))?;
        let mut rare = None::<Box<ExtrasRecord>>;
        if agent.state.in_tables(|_| Some(())).is_some() {
            let tables = agent.save_tables().map_err(|it| unsaveable_node(id, agent.tree(), it))?;
            if !tables.is_blank() {
                rare.get_or_insert_default().tables = tables;
            }
        }
        let mail = extras.mailbox.get().map(|mailbox| mailbox.status()).unwrap_or_default();
        if let Some(mailbox) = extras.mailbox.get().filter(|_| mail.has_unread) {
            rare.get_or_insert_default().mailbox =
                mailbox.save().map_err(|it| unsaveable(id, "the mailbox", it))?;
        }
        if let Some(lasting) = agent.state.in_lasting(|lasting| Some(lasting.clone())) {
            let rare = rare.get_or_insert_default();
            (rare.birth, rare.family) = (lasting.birth, lasting.family);
            rare.activations = lasting.activations.into_iter().collect();
        }
        if let Some(exits) = agent.state.in_exits(AwaitedExits::save) {
            self.exits.push((self.slots.len() as u32, exits));
        }
        self.extras.push(ExtrasCopy {
            rolls: extras.rolls.get(),
            demands: extras.demands.get(),
            wants_full_poll: extras.wants_full_poll.get(),
            was_saved: extras.was_saved.get(),
            has_news: mail.has_news,
            board: own.map(|_| (self.bytes.len() - start) as u32),
            rare,
        });
        Ok(parent)
    }

    /// All of the record but the clock.
    fn instructions(
        &mut self,
        id: AgentId,
        told: &Instructions,
    ) -> Result<Box<ControlsRecord>, SnapshotError> {
        let mut record = ControlsRecord::default();
        if let Some(home) = &told.home {
            let memory = tables::save_memory(&home.memory);
            let memory = memory.map_err(|node| unsaveable_node(id, &home.tree, node))?;
            record.home = Some((self.trees.tag_of(&home.tree), memory));
        }
        record.next = told.next.as_ref().map(|next| NextRecord {
            tree: self.trees.tag_of(&next.tree),
            start_at: next.start_at,
            is_temporary: next.script.is_some(),
        });
        Ok(Box::new(ControlsRecord { within: told.within, silent: told.silent.clone(), ..record }))
    }
}
