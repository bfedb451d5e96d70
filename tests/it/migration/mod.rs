//! Leases, stores and hosts.

mod conformance;
mod flaky;
#[cfg(unix)]
mod folder;
mod formats;
mod game;
mod hand_over;
mod host;
mod kit;
#[cfg(unix)]
mod processes;
mod save;
mod standby;

use self::kit::*;
