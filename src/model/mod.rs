//! Plain data about trees and agents: ids, outlines, outcomes, events and reasons to stop.

pub(crate) mod agent_id;
pub(crate) mod build_error;
pub(crate) mod clock;
pub(crate) mod cue;
pub(crate) mod ending;
pub(crate) mod event;
pub(crate) mod family;
pub(crate) mod identity;
pub(crate) mod lifelong_id;
pub(crate) mod lifelong_ids;
pub(crate) mod names;
pub(crate) mod node_id;
pub(crate) mod node_map;
pub(crate) mod noted_agents;
pub(crate) mod outcome;
pub(crate) mod outline;
pub(crate) mod stop;
pub(crate) mod tree_error;
