//! Saved agents, as plain data. Nothing here runs a tree or any other user code.

pub(crate) mod crossings;
mod delta;
mod embedding;
mod error;
mod limits;
pub(crate) mod record;
mod replica;
mod view;

use std::fmt;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::crossings::Crossings;
pub use self::delta::Delta;
pub use self::error::{ReplicaError, RestoreError, SnapshotError};
use self::record::{AgentRecord, BoardRecord, Header, Slots, TreeRecord, TreeTag};
pub use self::replica::Replica;
use crate::base::codec::{self, ids, round_trip};
use crate::base::envelope::{Envelope, take_record};
use crate::model::names::Zone;
use crate::{AgentId, FormatError, LifelongId};

const ENVELOPE: Envelope =
    Envelope { magic: *b"ARBWSNAP", max_body: Snapshot::MAX_BYTES - Envelope::OVERHEAD };

/// The state of some agents between two frames, from which another host can carry on.
///
/// It holds each agent's id and data, its running nodes with their deadlines and counters, its
/// clock, generator, cooldowns, board and messages, and any stop in progress. It does not hold the
/// world, the trees' definitions, or tokens, observers and a recorder.
///
/// ```
/// # use arborway::{prelude::*, testing::FRAME};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let tree = Tree::new("sleeper", sequence((wait(FRAME * 9), effect("wake", |up: &mut bool, _| *up = true), idle())));
/// let mut host = Stage::new();
/// let id = host.spawn(&tree, false);
/// (0..5).for_each(|_| host.tick(&mut (), FRAME));
///
/// let bytes = host.snapshot()?.to_bytes();
/// let mut heir = Stage::restore(&Snapshot::from_bytes(&bytes)?, [&tree])?;
/// (0..5).for_each(|_| heir.tick(&mut (), FRAME));
/// assert_eq!(heir.agent(id), Some(&true));
/// # Ok(()) }
/// ```
#[derive(Clone, PartialEq)]
pub struct Snapshot(pub(crate) Contents);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(crate) header: Header,
    /// Sorted by tag.
    pub(crate) trees: Vec<TreeRecord>,
    /// Parents first.
    pub(crate) boards: Vec<BoardRecord>,
    pub(crate) slots: Slots,
    /// They follow the rest, if there are any.
    #[serde(skip)]
    pub(crate) crossings: Crossings,
}

impl Snapshot {
    /// The most bytes that a snapshot or a delta can have: 1 GiB.
    pub const MAX_BYTES: usize = limits::MAX_BYTES;
    /// The most agents that a stage can have held at once and still be saved: 16,777,216.
    pub const MAX_AGENTS: usize = limits::MAX_AGENTS;

    /// Encodes it, with a magic number, a format version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        ENVELOPE.seal_with(self.0.slots.size() + 1024, |body| {
            record::append(&self.0, body);
            self.0.crossings.append_to(body);
        })
    }

    /// Decodes what [`to_bytes`](Self::to_bytes) made, in this release or any earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let (contents, rest) = take_record(&bytes[ENVELOPE.open(bytes)?])?;
        let contents = Contents { crossings: Crossings::read(rest)?, ..contents };
        contents.check()?;
        Ok(Self(contents))
    }

    /// How many frames had run.
    pub fn frames(&self) -> u64 {
        self.0.header.frames
    }

    /// The game time.
    pub fn now(&self) -> Duration {
        self.0.header.now.into()
    }

    /// The [epoch](crate::Stage::set_epoch) of the host that took it.
    pub fn epoch(&self) -> u64 {
        self.0.header.epoch
    }

    /// Its place in its stage's history, for [`Checkpoints::confirm`](crate::Checkpoints::confirm).
    pub fn mark(&self) -> SnapshotMark {
        SnapshotMark(self.0.header.mark)
    }

    /// The ids of the agents in it, in order.
    pub fn ids(&self) -> impl Iterator<Item = AgentId> {
        self.0.slots.agents().map(|(id, _)| id)
    }

    /// Their [lifelong ids](LifelongId), in the same order.
    pub fn lifelong_ids(&self) -> impl Iterator<Item = Result<LifelongId, RestoreError>> {
        let agents = self.0.slots.agents();
        agents.map(|(id, body)| Ok(AgentRecord::decode(id, body)?.lifelong_id(id, &self.0.header)))
    }

    /// Decodes every agent's data, as a replica would to show it.
    pub fn agents<A: DeserializeOwned>(
        &self,
    ) -> impl Iterator<Item = Result<(AgentId, A), RestoreError>> {
        let agents = self.0.slots.agents();
        agents.map(|(id, body)| Ok((id, decode_data(id, &AgentRecord::decode(id, body)?)?)))
    }

    /// The agents that have been [sent](crate::Stage::send_to_zone) from this stage and are on none:
    /// a snapshot of each party. `snapshot_of` gives another zone's latest, which shows who has
    /// arrived there.
    ///
    /// So in a world that has stopped, each agent is in one zone's snapshot or in one of these.
    pub fn in_transit<'a>(
        &self,
        snapshot_of: impl Fn(&Zone) -> Option<&'a Snapshot>,
    ) -> Result<Vec<Snapshot>, FormatError> {
        let Crossings { series, leaving, returned, .. } = &self.0.crossings;
        let under_way = leaving.iter().flat_map(|(to, parties)| {
            let received =
                snapshot_of(to).into_iter().flat_map(|it| it.0.crossings.received.values());
            let last = received.filter_map(|received| received.last(*series)).max();
            parties.iter().filter(move |(number, _)| Some(*number) > last).map(|(_, party)| party)
        });
        let parties = under_way.chain(returned.iter().map(|(_, party)| party));
        parties.map(|party| Self::from_bytes(&party.snapshot.0)).collect()
    }

    /// Checks that every agent's data loads as it was saved.
    pub(crate) fn check_data<A: Serialize + DeserializeOwned>(&self) -> Result<(), RestoreError> {
        self.0.slots.agents().try_for_each(|(agent, body)| {
            let checked = round_trip::check::<A>(AgentRecord::decode(agent, body)?.data.0);
            checked.map_err(|cause| RestoreError::AgentData { agent, cause: cause.0 })
        })
    }
}

pub(crate) fn decode_data<A: DeserializeOwned>(
    agent: AgentId,
    record: &AgentRecord<'_>,
) -> Result<A, RestoreError> {
    let renamed = ids::is_renaming().then(|| ids::rename_in(record.data.0.to_vec()));
    codec::decode(renamed.as_deref().unwrap_or(record.data.0))
        .map_err(|cause| RestoreError::AgentData { agent, cause: cause.0 })
}

impl Contents {
    pub(crate) fn tree(&self, tag: TreeTag) -> Result<(usize, &TreeRecord), FormatError> {
        let found = self.trees.binary_search_by_key(&tag, |tree| tree.tag);
        let index =
            found.map_err(|_| FormatError::malformed("an agent's tree is not described"))?;
        Ok((index, &self.trees[index]))
    }

    /// Checks what the rest of the crate relies on, for contents that came from outside.
    fn check(&self) -> Result<(), FormatError> {
        self.header.check()?;
        self.slots.check(self.header.is_whole)?;
        self.trees.iter().try_for_each(TreeRecord::check)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("agents", &self.ids().count())
            .field("frames", &self.frames())
            .field("epoch", &self.epoch())
            .finish_non_exhaustive()
    }
}

/// A point in a stage's history. See [`Snapshot::mark`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SnapshotMark(pub(crate) u64);
