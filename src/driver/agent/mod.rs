//! One agent, and its turn.

pub(super) mod controls;
mod instructed;
pub(super) mod mapping;
mod observing;
mod own_clock;
mod polling;
mod reload;
mod state;
mod switching;
pub(super) mod tables;
mod turn;

pub(super) use self::polling::Due;
pub(super) use self::state::{Agent, TurnStart};
