//! Nodes that adapt one child. Most are made, and documented, by methods of
//! [`Decorate`](super::Decorate).

pub(crate) mod at_least;
pub(crate) mod chance;
pub(crate) mod cleanup;
pub(crate) mod cooldown;
pub(crate) mod cue;
pub(crate) mod decorate;
pub(crate) mod forever;
pub(crate) mod fresh_memory;
pub(crate) mod grace;
pub(crate) mod guard;
pub(crate) mod laps;
pub(crate) mod limit;
pub(crate) mod loops;
pub(crate) mod map;
pub(crate) mod on_error;
pub(crate) mod once;
pub(crate) mod project;
pub(crate) mod run_while;
pub(crate) mod service;
pub(crate) mod timeout;
pub(crate) mod uninterruptible;
