//! Leases, stores and hosts.

mod conformance;
mod flaky;
#[cfg(unix)]
mod folder;
mod formats;
mod hand_over;
mod host;
mod kit;
#[cfg(unix)]
mod processes;
mod standby;

use self::kit::*;
