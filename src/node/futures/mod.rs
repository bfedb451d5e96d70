//! Nodes that are users' async functions.

pub(crate) mod action;
pub(crate) mod custom;
pub(crate) mod handles;
mod serve;
