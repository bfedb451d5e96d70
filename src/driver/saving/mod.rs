//! Between living agents and their records.
//!
//! A snapshot is taken in two steps. The [copy](copy) is quick, and needs the agents. [Encoding](encode)
//! it can be left to another thread.

mod boards;
pub(crate) mod checkpoints;
pub(crate) mod copy;
mod encode;
pub(super) mod revive;
mod trees;
