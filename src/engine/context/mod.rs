//! What a driver lends a tree for the length of one poll.

pub(crate) mod agent;
mod boards;
pub(crate) mod budget;
mod cues;
mod dice;
mod events;
mod faults;
mod findings;
pub(crate) mod host;
pub(crate) mod leaf;
mod listening;
mod memory;
pub(crate) mod plan;
pub(crate) mod private_keys;
pub(crate) mod projection;
mod recording;
pub(crate) mod scope;
pub(crate) mod setting;
mod stops;
pub(crate) mod tick;
pub(crate) mod turn;
