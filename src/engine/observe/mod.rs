//! Those who look on: observers, the log and the watchdog.

pub(crate) mod observers;
mod span;
pub(crate) mod watchdog;
