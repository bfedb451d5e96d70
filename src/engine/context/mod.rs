//! What a driver lends a tree for the length of one poll.

pub(crate) mod agent;
pub(crate) mod budget;
mod cues;
mod dice;
mod events;
mod faults;
pub(crate) mod host;
pub(crate) mod leaf;
pub(crate) mod plan;
pub(crate) mod scope;
mod stops;
pub(crate) mod tick;
pub(crate) mod turn;
