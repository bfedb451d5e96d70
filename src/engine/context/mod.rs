//! What a driver lends a tree for the length of one poll.

pub(crate) mod agent;
pub(crate) mod budget;
mod cues;
mod dice;
mod events;
mod faults;
mod findings;
pub(crate) mod host;
pub(crate) mod leaf;
mod memory;
pub(crate) mod plan;
pub(crate) mod private_keys;
pub(crate) mod projection;
pub(crate) mod scope;
pub(crate) mod setting;
mod stops;
pub(crate) mod tick;
pub(crate) mod turn;
