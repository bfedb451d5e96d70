//! Moving running trees: snapshots, restores, edits and replicas.

mod boards;
mod copies;
mod damage;
mod data;
mod edits;
mod exits;
pub(crate) mod golden;
mod kept;
pub(crate) mod kit;
mod left_out;
mod moves;
mod moving;
mod named_waits;
mod property;
mod refusals;
mod reordered;
mod replicas;
mod runs;
mod tickets;
mod unknown_trees;

use arborway::prelude::*;
use arborway::testing::FRAME;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::kit::*;
