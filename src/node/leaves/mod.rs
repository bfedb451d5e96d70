//! Nodes with no children.

pub(crate) mod constant;
pub(crate) mod instant;
pub(crate) mod keys;
pub(crate) mod request;
pub(crate) mod step;
pub(crate) mod wait;
pub(crate) mod wait_until;
