//! Polling, stopping, probing and saving the nodes of a block.

pub(crate) mod active;
pub(crate) mod entry;
pub(crate) mod poll;
pub(crate) mod probe;
pub(crate) mod saving;
pub(crate) mod task;
pub(crate) mod wide;
