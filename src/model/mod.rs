//! Plain data about trees and agents: ids, outlines, outcomes, events and reasons to stop.

pub(crate) mod clock;
pub(crate) mod event;
pub(crate) mod identity;
pub(crate) mod label;
pub(crate) mod node_map;
pub(crate) mod outline;
