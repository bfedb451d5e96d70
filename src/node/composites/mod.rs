//! Nodes that choose among their children, or run them together.

pub(crate) mod choice;
pub(crate) mod fold;
pub(crate) mod if_then;
pub(crate) mod keep_place;
pub(crate) mod parallel;
pub(crate) mod parent;
mod preempt;
pub(crate) mod random;
pub(crate) mod reactive;
pub(crate) mod serial;
pub(crate) mod states;
pub(crate) mod tally;
pub(crate) mod utility;
