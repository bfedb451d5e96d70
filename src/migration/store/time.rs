//! The unit of a store's clock.

use std::time::Duration;

/// Stores count time in whole milliseconds.
pub(super) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
