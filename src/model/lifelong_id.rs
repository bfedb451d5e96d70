//! An agent's name in every zone.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::agent_id::AgentId;
use crate::base::random::draw;

/// An id that an agent keeps for life, through restores, imports and border crossings.
///
/// It is safe to keep anywhere: in data, keys, messages and journals, or in a database.
/// [`Stage::find`](crate::Stage::find) and [`Cx::find`](crate::Cx::find) turn it into the
/// [`AgentId`] that the agent has on that stage, or into nobody.
///
/// It is 128 bits, and it displays, parses and serializes as 32 hexadecimal digits. Half of them are
/// random, and differ from one run of a program to the next. Those of one stage's own agents sort as
/// their `AgentId`s do.
///
/// ```
/// # use arborway::{LifelongId, prelude::*};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let tree: Tree<String> = Tree::new("villager", idle());
/// let (mut west, mut east) = (Stage::new(), Stage::new());
/// let knight = west.spawn(&tree, "knight".into());
/// east.spawn(&tree, "quest-giver".into());
///
/// let foe: LifelongId = west.lifelong_id(knight).unwrap();
/// assert_eq!(east.find(foe), None);
/// Restore::new(&west.snapshot_of([knight])?, [&tree]).add_to(&mut east)?;
/// assert_eq!(east.agent(east.find(foe).unwrap()).unwrap(), "knight");
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "uuid", alias = "guid", alias = "global id")]
pub struct LifelongId {
    /// The id that it had on its first stage.
    pub(crate) first: AgentId,
    /// Stands for that stage, and for the term in which it was spawned.
    origin: u64,
}

/// Tells apart the stretches of a stage's history that different hosts played. A host that starts
/// from an older checkpoint gives out the same `AgentId`s again, but in another term. The first is 0.
pub(crate) type Term = u32;

impl LifelongId {
    pub(crate) fn new(origin: u64, term: Term, first: AgentId) -> Self {
        Self { first, origin: draw(origin, term.into()) }
    }
}

impl From<LifelongId> for u128 {
    fn from(id: LifelongId) -> Self {
        Self::from(id.origin) << 64 | Self::from(u64::from(id.first))
    }
}

impl From<u128> for LifelongId {
    fn from(bits: u128) -> Self {
        Self { first: AgentId::from(bits as u64), origin: (bits >> 64) as u64 }
    }
}

impl fmt::Display for LifelongId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from(*self))
    }
}

impl fmt::Debug for LifelongId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LifelongId({self})")
    }
}

impl FromStr for LifelongId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        u128::from_str_radix(text, 16).map(Self::from)
    }
}

/// As text, which every format takes as a map's key and none rounds.
impl Serialize for LifelongId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for LifelongId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?.parse();
        id.map_err(|cause| de::Error::custom(format_args!("not a lifelong id: {cause}")))
    }
}
