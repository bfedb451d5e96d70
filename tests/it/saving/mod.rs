//! Moving running trees: snapshots, restores, edits and replicas.

mod boards;
mod damage;
mod data;
mod edits;
mod golden;
mod kept;
pub(crate) mod kit;
mod left_out;
mod moving;
mod property;
mod refusals;
mod replicas;
mod runs;
mod unknown_trees;

use arborway::prelude::*;
use arborway::testing::FRAME;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::kit::*;
