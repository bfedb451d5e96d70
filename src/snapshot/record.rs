//! The body of format 1. Every type here, and every serde type that they hold, is stored data, by
//! the order of its fields and variants. The golden files of the tests pin them.
//!
//! An enum can gain variants at its end. The whole body, an [`AgentRecord`] and a node's state have
//! their length before them, so they can gain fields at their end, written only when they are needed. An older
//! release then refuses just the snapshots that use them. Any other change needs a new version.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::RestoreError;
use super::limits::MAX_AGENTS;
use crate::base::codec;
use crate::base::envelope::nothing_left;
use crate::base::random::draw;
use crate::base::time::{Nanos, Time};
use crate::board::SavedEntries;
use crate::engine::state::exits::SavedExit;
use crate::engine::state::mark::Mark;
use crate::engine::state::own_cues::OwnCue;
use crate::engine::state::sensor::Sensor;
use crate::engine::state::tables::Finding;
use crate::mailbox::SavedQueue;
use crate::model::agent_id::Birth;
use crate::model::build_error::MAX_DEPTH;
use crate::model::clock::Clock;
use crate::model::family::Family;
use crate::model::lifelong_id::{LifelongId, Term};
use crate::model::node_id::NodeId;
use crate::model::outline::Outline;
use crate::model::stop::{Order, Silent, Stop, Stopping};
use crate::{AgentId, FormatError};

/// Appends the crate's own data, which always encodes.
#[inline]
pub(crate) fn append(value: &impl Serialize, out: &mut Vec<u8>) {
    codec::append_compactly(value, out).expect("records hold only plain data");
}

/// Bytes that are written in one go, rather than as a sequence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct Bytes<'a>(pub(crate) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) frames: u64,
    pub(crate) now: Time,
    pub(crate) grace: Nanos,
    pub(crate) seed: u64,
    pub(crate) origin: u64,
    pub(crate) mark: u64,
    pub(crate) epoch: u64,
    /// Whether every slot of the stage is there, as opposed to chosen agents.
    pub(crate) is_whole: bool,
}

impl Header {
    pub(super) fn check(&self) -> Result<(), FormatError> {
        require(self.now < Time::NEVER, "the clock is past the end of time")
    }
}

fn require(holds: bool, complaint: &str) -> Result<(), FormatError> {
    holds.then_some(()).ok_or_else(|| FormatError::malformed(complaint))
}

/// What agents call a tree within one snapshot. It comes from a hash of the tree and not from a
/// count, so that one tree's coming or going does not put every other's agents in a delta.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TreeTag(u64);

impl TreeTag {
    /// The tags that a tree may take, of which the first is short.
    pub(crate) fn candidates(fingerprint: u64) -> impl Iterator<Item = Self> {
        let others = (0..).map(move |attempt| draw(fingerprint, attempt));
        std::iter::once(fingerprint % (1 << 14)).chain(others).map(Self)
    }
}

/// What a tree's nodes were, so that they can be found in an edited one or named in an error.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TreeRecord {
    pub(crate) tag: TreeTag,
    pub(crate) name: String,
    pub(crate) nodes: Vec<NodeRecord>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct NodeRecord {
    pub(crate) identity: u64,
    pub(crate) parent: Option<NodeId>,
    pub(crate) segment: String,
}

impl NodeRecord {
    pub(crate) fn of(outline: &Outline, id: NodeId) -> Self {
        let node = outline.node(id);
        // A helper has its child's name, so the child adds nothing to the path.
        let segment = match node.parent {
            Some(parent) if outline.node(parent).names.is_helper => String::new(),
            _ => node.segment(),
        };
        Self { identity: node.identity, parent: node.parent, segment }
    }
}

impl TreeRecord {
    pub(crate) fn check(&self) -> Result<(), FormatError> {
        let mut depths = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let above = node.parent.map_or(Some(&0), |parent| depths.get(parent.index()));
            let depth = above.map_or(u32::MAX, |above| above + 1);
            require(depth <= MAX_DEPTH, "a node's parent is missing or too deep")?;
            depths.push(depth);
        }
        Ok(())
    }

    pub(crate) fn path(&self, node: NodeId) -> String {
        let get = |node: NodeId| self.nodes.get(node.index());
        let lineage = std::iter::successors(get(node), |node| get(node.parent?));
        let segments = lineage.map(|node| node.segment.as_str());
        let mut segments: Vec<_> = segments.filter(|segment| !segment.is_empty()).collect();
        segments.push(&self.name);
        segments.reverse();
        segments.join("/")
    }
}

/// What a board itself holds, and its parent's name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Values {
    pub(crate) parent: Option<String>,
    pub(crate) own: SavedEntries,
}

pub(crate) type BoardRecord = (String, Values);

/// Slots of a stage in the order of their ids, each with an encoded [`AgentRecord`] or, if vacant, nothing.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slots {
    entries: Vec<SlotEntry>,
    bodies: Blob,
    /// The last slot's shard, and one past its index.
    #[serde(skip)]
    end: Unsaved,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct SlotEntry {
    /// How many slots lie between the one before and this, or before this in a new shard.
    gap: u32,
    generation: u32,
    len: u32,
}

impl SlotEntry {
    fn shard(&self) -> usize {
        AgentId { index: 0, generation: self.generation }.shard()
    }
}

/// Needed only while slots are being pushed, so it is no part of their value.
#[derive(Clone, Copy, Default)]
struct Unsaved(Next);

/// Where the next slot is, if there is no gap.
#[derive(Clone, Copy, Default)]
struct Next {
    shard: usize,
    index: u32,
}

impl Next {
    fn after(id: AgentId) -> Self {
        Self { shard: id.shard(), index: id.index + 1 }
    }

    fn index_in(self, shard: usize) -> u32 {
        if shard == self.shard { self.index } else { 0 }
    }
}

impl PartialEq for Unsaved {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Blob(pub(crate) Vec<u8>);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Bytes(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Bytes::deserialize(deserializer).map(|bytes| Self(bytes.0.to_vec()))
    }
}

impl Slots {
    /// With room for this many small agents.
    pub(crate) fn with_room(slots: usize) -> Self {
        let (entries, bodies) = (Vec::with_capacity(slots), Blob(Vec::with_capacity(slots * 64)));
        Self { entries, bodies, end: Unsaved::default() }
    }

    /// Adds a slot after all that are there, with whatever body `write` appends.
    pub(crate) fn push(&mut self, id: AgentId, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bodies.0.len();
        write(&mut self.bodies.0);
        self.entries.push(SlotEntry {
            gap: id.index - self.end.0.index_in(id.shard()),
            generation: id.generation,
            len: (self.bodies.0.len() - start) as u32,
        });
        self.end.0 = Next::after(id);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (AgentId, &[u8])> {
        let (mut next, mut bodies) = (Next::default(), self.bodies.0.as_slice());
        self.entries.iter().map(move |entry| {
            let index = next.index_in(entry.shard()) + entry.gap;
            let id = AgentId { index, generation: entry.generation };
            let (body, rest) = bodies.split_at(entry.len as usize);
            (next, bodies) = (Next::after(id), rest);
            (id, body)
        })
    }

    /// How many shards the stage has, if these are all its slots. Each of several has a slot.
    pub(crate) fn shards(&self) -> usize {
        self.entries.last().map_or(1, |entry| entry.shard() + 1)
    }

    pub(crate) fn agents(&self) -> impl Iterator<Item = (AgentId, &[u8])> {
        self.iter().filter(|(_, body)| !body.is_empty())
    }

    /// At least as many bytes as they encode to, short of a few for the lengths.
    pub(crate) fn size(&self) -> usize {
        self.bodies.0.len() + self.entries.len() * 13
    }

    pub(super) fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.bodies.0);
        let fold = |hash: u32, entry: &SlotEntry| {
            let mixed = entry.gap ^ entry.generation.rotate_left(11) ^ entry.len.rotate_left(22);
            (hash ^ mixed).wrapping_mul(0x0100_0193).rotate_left(5)
        };
        self.entries.iter().fold(hasher.finalize(), fold)
    }

    pub(super) fn check(&self, is_whole: bool) -> Result<(), FormatError> {
        let sum = |field: fn(&SlotEntry) -> u32| -> u64 {
            self.entries.iter().map(|entry| u64::from(field(entry))).sum()
        };
        let gaps = sum(|entry| entry.gap);
        require(gaps + self.entries.len() as u64 <= MAX_AGENTS as u64, "there are too many slots")?;
        require(self.entries.is_sorted_by_key(SlotEntry::shard), "the shards are out of order")?;
        require(!is_whole || gaps == 0, "a whole stage has slots missing")?;
        require(
            sum(|entry| entry.len) == self.bodies.0.len() as u64,
            "the agents' lengths do not add up",
        )
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AgentRecord<'a> {
    pub(crate) tree: TreeTag,
    /// The user's `A`, in MessagePack.
    #[serde(borrow)]
    pub(crate) data: Bytes<'a>,
    /// A `(NodeId, Bytes)` for each running node, parents first. The bytes are its rule's state.
    #[serde(borrow)]
    pub(crate) nodes: Bytes<'a>,
    pub(crate) stop: Option<Stop>,
    /// Whether it has an instruction that comes before anyone's turn.
    pub(crate) is_called: bool,
    pub(crate) extras: Option<ExtrasRecord>,
    pub(crate) controls: Option<ControlsRecord>,
    /// The exits that it awaits. They follow only if there are any, or if there is a term.
    #[serde(skip)]
    pub(crate) exits: Vec<SavedExit>,
    /// The term in which it was spawned. It follows unless it is the first.
    #[serde(skip)]
    pub(crate) term: Term,
}

impl<'a> AgentRecord<'a> {
    pub(crate) fn append(&self, out: &mut Vec<u8>) {
        append(self, out);
        if self.term != 0 {
            append(&(&self.exits, self.term), out);
        } else if !self.exits.is_empty() {
            append(&self.exits, out);
        }
    }

    pub(crate) fn decode(agent: AgentId, body: &'a [u8]) -> Result<Self, RestoreError> {
        let (mut record, mut rest): (Self, _) = postcard::take_from_bytes(body)
            .map_err(|cause| FormatError::malformed(cause).in_agent(agent))?;
        if !rest.is_empty()
            && let Ok((exits, after)) = postcard::take_from_bytes::<Vec<_>>(rest)
        {
            match postcard::take_from_bytes(after) {
                Ok((term @ 1.., after)) => (record.exits, record.term, rest) = (exits, term, after),
                _ if !exits.is_empty() => (record.exits, rest) = (exits, after),
                _ => {}
            }
        }
        nothing_left(rest).map(|()| record).map_err(|cause| cause.in_agent(agent))
    }

    /// That of agent `id` in a snapshot with this `header`.
    pub(crate) fn lifelong_id(&self, id: AgentId, header: &Header) -> LifelongId {
        match self.extras.as_ref().and_then(|extras| extras.birth) {
            Some(birth) => LifelongId::new(birth.origin, self.term, birth.id),
            None => LifelongId::new(header.origin, self.term, id),
        }
    }
}

/// Reads [`AgentRecord::nodes`].
pub(crate) fn running_nodes(
    mut bytes: &[u8],
) -> impl Iterator<Item = Result<(NodeId, &[u8]), FormatError>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut bytes)).filter(|rest| !rest.is_empty())?;
        Some(postcard::take_from_bytes(rest).map_err(FormatError::malformed).map(
            |((node, Bytes(state)), rest)| {
                bytes = rest;
                (node, state)
            },
        ))
    })
}

impl FormatError {
    pub(crate) fn in_agent(self, agent: AgentId) -> RestoreError {
        RestoreError::Record { agent, cause: self }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ExtrasRecord {
    pub(crate) tables: TablesRecord,
    pub(crate) board: Option<Values>,
    pub(crate) mailbox: Vec<SavedQueue>,
    pub(crate) has_news: bool,
    pub(crate) birth: Option<Birth>,
    pub(crate) rolls: u64,
    pub(crate) demands: u32,
    pub(crate) wants_full_poll: bool,
    pub(crate) activations: Vec<(u64, u64)>,
    pub(crate) family: Option<Family>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TablesRecord {
    pub(crate) tree_stop: Option<Stopping>,
    pub(crate) node_stops: Vec<(NodeId, Stopping)>,
    pub(crate) child_stops: Vec<(NodeId, Stopping)>,
    pub(crate) orders: Vec<(NodeId, Order)>,
    pub(crate) sensors: Vec<(NodeId, Sensor)>,
    /// Running nodes that observers do not take to be running, after an order by hand.
    pub(crate) unreported: Vec<NodeId>,
    pub(crate) rising: Vec<FaultRecord>,
    pub(crate) caught: Option<FaultRecord>,
    pub(crate) memory: Vec<(NodeId, MemoryRecord)>,
}

impl TablesRecord {
    /// Every node that they speak of and that may not be running.
    pub(crate) fn idle_nodes(&self) -> impl Iterator<Item = NodeId> {
        let stops = self.node_stops.iter().chain(&self.child_stops).map(|(_, it)| it.request);
        let ordered = self.orders.iter().filter_map(|(_, order)| match order {
            Order::Stop(request) => Some(*request),
            Order::End(_) => None,
        });
        let askers = stops.chain(ordered).filter_map(|request| request.by);
        let faults = self.rising.iter().chain(&self.caught).map(|it| it.0);
        let kept = self.sensors.iter().map(|it| it.0).chain(self.memory.iter().map(|it| it.0));
        askers.chain(faults).chain(kept)
    }

    pub(crate) fn is_blank(&self) -> bool {
        let Self {
            tree_stop,
            node_stops,
            child_stops,
            orders,
            sensors,
            unreported,
            rising,
            caught,
            memory,
        } = self;
        let lengths = [
            node_stops.len(),
            child_stops.len(),
            orders.len(),
            sensors.len(),
            unreported.len(),
            rising.len(),
            memory.len(),
        ];
        lengths == [0; 7] && tree_stop.is_none() && caught.is_none()
    }
}

/// Where an error began, and its message.
pub(crate) type FaultRecord = (NodeId, Option<String>);

#[derive(Serialize, Deserialize)]
pub(crate) enum MemoryRecord {
    Mark(Mark),
    User(Vec<u8>),
    /// Unlike the others, these two last only for the present run.
    Cues(Vec<OwnCue>),
    Findings(Vec<Finding>),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ControlsRecord {
    pub(crate) clock: Clock,
    pub(crate) within: Option<Nanos>,
    pub(crate) next: Option<NextRecord>,
    /// The tree to return to from a temporary one, and its memory.
    pub(crate) home: Option<(TreeTag, Vec<(NodeId, MemoryRecord)>)>,
    pub(crate) silent: Vec<Silent>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct NextRecord {
    pub(crate) tree: TreeTag,
    pub(crate) start_at: Option<NodeId>,
    pub(crate) is_temporary: bool,
}
