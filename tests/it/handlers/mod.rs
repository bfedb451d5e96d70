//! Awaiting a tree in a server's request handler.

mod borrowing;
mod dice;
mod time_limits;

use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
