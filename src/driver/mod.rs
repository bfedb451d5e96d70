//! Who polls a tree, and what time it is.
//!
//! Both drivers keep an [`Agent`](agent::Agent) for each agent, and differ only in when they give it
//! its turn.

mod agent;
pub(crate) mod border;
pub(crate) mod exit;
mod origin;
pub(crate) mod playable;
pub(crate) mod restore;
pub(crate) mod run;
pub(crate) mod saving;
pub(crate) mod sharded;
pub(crate) mod stage;
mod tokens;
