//! One agent, and its turn.

pub(super) mod controls;
mod cues;
mod instructed;
mod observing;
mod own_clock;
mod polling;
mod recording;
mod reload;
mod silent;
mod state;
mod switching;
mod turn;

pub(super) use self::polling::Due;
pub(super) use self::recording::record_end;
pub(super) use self::state::{Agent, TurnStart};
