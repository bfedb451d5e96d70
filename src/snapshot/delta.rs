//! The difference between two snapshots.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::crossings::Crossings;
use super::record::{self, BoardRecord, Header, Slots, TreeRecord};
use super::{Contents, ReplicaError, Snapshot};
use crate::base::envelope::{Envelope, take_record};
use crate::{AgentId, FormatError};

const ENVELOPE: Envelope = Envelope { magic: *b"ARBWDLTA", ..super::ENVELOPE };

/// What changed between two snapshots, for a [`Replica`](super::Replica) that has the older.
///
/// It holds only the agents and shared boards that differ. Deadlines are absolute, so an agent that
/// slept through is not in it.
#[derive(Clone, PartialEq)]
pub struct Delta(Changes);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Changes {
    base: Base,
    header: Header,
    trees: Vec<Item<TreeRecord>>,
    boards: Vec<Item<BoardRecord>>,
    changed: Slots,
    /// The [places](place), ascending, of slots that the base has and the new snapshot lacks.
    removed: Vec<u32>,
    /// All of them. They follow the rest, if there are any.
    #[serde(skip)]
    crossings: Crossings,
}

/// Enough to tell a snapshot from any other.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Base {
    header: Header,
    checksum: u32,
}

impl Base {
    fn of(contents: &Contents) -> Self {
        let mut tables = Vec::new();
        record::append(&(&contents.trees, &contents.boards), &mut tables);
        Self {
            header: contents.header,
            checksum: contents.slots.checksum() ^ crc32fast::hash(&tables),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Item<T> {
    /// As at this index in the base.
    Same(u32),
    New(T),
}

fn diff<'a, T: Clone + PartialEq, K: Hash + Eq>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Item<T>> {
    let places: HashMap<_, _> = old.iter().map(&key).zip(0..).collect();
    let item = |item: &'a T| match places.get(&key(item)) {
        Some(&index) if old[index as usize] == *item => Item::Same(index),
        _ => Item::New(item.clone()),
    };
    new.iter().map(item).collect()
}

fn patch<T: Clone>(old: &[T], items: &[Item<T>]) -> Result<Vec<T>, FormatError> {
    // Each old item can be used once, so a small delta cannot make a huge snapshot.
    let mut unused: Vec<_> = old.iter().map(Some).collect();
    let item = |item: &Item<T>| match item {
        Item::Same(index) => unused.get_mut(*index as usize)?.take().cloned(),
        Item::New(new) => Some(new.clone()),
    };
    let patched: Option<_> = items.iter().map(item).collect();
    patched
        .ok_or_else(|| FormatError::malformed("a delta names a tree or board that its base lacks"))
}

type Slot<'a> = (AgentId, &'a [u8]);

/// A slot's index, counted as if each shard before its own were full.
fn place(id: AgentId) -> u32 {
    (id.shard() * Snapshot::MAX_AGENTS + id.index()) as u32
}

/// Walks two lists of slots together, by place.
fn align<'a>(
    old: &'a Slots,
    new: &'a Slots,
) -> impl Iterator<Item = (Option<Slot<'a>>, Option<Slot<'a>>)> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    std::iter::from_fn(move || {
        let here = old.peek().into_iter().chain(new.peek()).map(|&(id, _)| place(id)).min()?;
        let is_here = |&(id, _): &Slot<'_>| place(id) == here;
        Some((old.next_if(is_here), new.next_if(is_here)))
    })
}

impl Snapshot {
    /// What has changed since `base`. It compares the two, so it can be done off the tick's thread.
    pub fn delta_since(&self, base: &Snapshot) -> Delta {
        let (old, new) = (&base.0, &self.0);
        let (mut changed, mut removed) = (Slots::default(), Vec::new());
        for pair in align(&old.slots, &new.slots) {
            match pair {
                (old, new) if old == new => {}
                (_, Some((id, body))) => changed.push(id, |out| out.extend_from_slice(body)),
                (old, None) => removed.extend(old.map(|(id, _)| place(id))),
            }
        }
        Delta(Changes {
            base: Base::of(old),
            header: new.header,
            trees: diff(&old.trees, &new.trees, |tree| tree.tag),
            boards: diff(&old.boards, &new.boards, |(name, _)| name),
            changed,
            removed,
            crossings: new.crossings.clone(),
        })
    }
}

impl Delta {
    /// Encodes it, as [`Snapshot::to_bytes`] does a snapshot.
    pub fn to_bytes(&self) -> Vec<u8> {
        ENVELOPE.seal_with(self.0.changed.size() + 1024, |body| {
            record::append(&self.0, body);
            self.0.crossings.append_to(body);
        })
    }

    /// Decodes what [`to_bytes`](Self::to_bytes) made.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let (changes, rest) = take_record(&bytes[ENVELOPE.open(bytes)?])?;
        let changes = Changes { crossings: Crossings::read(rest)?, ..changes };
        changes.changed.check(false)?;
        Ok(Self(changes))
    }

    /// The agents that are new or have changed.
    pub fn ids(&self) -> impl Iterator<Item = AgentId> {
        self.0.changed.agents().map(|(id, _)| id)
    }

    pub(super) fn header(&self) -> &Header {
        &self.0.header
    }

    pub(super) fn apply_to(&self, base: &Snapshot) -> Result<Snapshot, ReplicaError> {
        let (old, changes) = (&base.0, &self.0);
        if Base::of(old) != changes.base {
            let (has, needs) = (old.header.frames, changes.base.header.frames);
            return Err(ReplicaError::Gap { has, needs });
        }
        let mut slots = Slots::default();
        for (old, new) in align(&old.slots, &changes.changed) {
            let kept = old.filter(|&(id, _)| changes.removed.binary_search(&place(id)).is_err());
            if let Some((id, body)) = new.or(kept) {
                slots.push(id, |out| out.extend_from_slice(body));
            }
        }
        ENVELOPE.check_size(slots.size() as u64)?;
        let contents = Contents {
            header: changes.header,
            trees: patch(&old.trees, &changes.trees)?,
            boards: patch(&old.boards, &changes.boards)?,
            slots,
            crossings: changes.crossings.clone(),
        };
        contents.check()?;
        Ok(Snapshot(contents))
    }
}

impl fmt::Debug for Delta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delta")
            .field("agents", &self.ids().count())
            .field("frames", &(self.0.base.header.frames..self.0.header.frames))
            .field("epoch", &self.0.header.epoch)
            .finish_non_exhaustive()
    }
}
