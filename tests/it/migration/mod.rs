//! Leases, stores and hosts.

mod borders;
mod cloning;
mod conformance;
mod flaky;
mod fleet;
#[cfg(unix)]
mod folder;
mod formats;
mod game;
mod hand_over;
mod health;
mod held_up;
mod host;
mod identity;
mod kit;
mod peers;
#[cfg(unix)]
mod processes;
mod run;
mod save;
mod sharded;
mod simulation;
mod standby;
mod trials;
mod unsaveable;

use self::kit::*;
