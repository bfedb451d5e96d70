//! One agent, and its turn.

pub(super) mod controls;
mod instructed;
mod observing;
mod own_clock;
mod polling;
mod reload;
mod state;
mod switching;
mod turn;

pub(super) use self::polling::Due;
pub(super) use self::state::{Agent, TurnStart};
