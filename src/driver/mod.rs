//! Who polls a tree, and what time it is.
//!
//! Both drivers give each agent a [`Mind`](mind::Mind) and differ only in when they advance it.

mod duties;
pub(crate) mod exit;
mod metronome;
mod mind;
mod observing;
pub(crate) mod run;
pub(crate) mod saving;
pub(crate) mod stage;
mod turn;
