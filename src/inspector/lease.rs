//! How long the stage is kept at something for a page that has stopped asking.

use std::time::Duration;

use tokio::time::Instant;

/// Browsers wake a hidden page once a minute.
const LENGTH: Duration = Duration::from_secs(90);

/// The one that ends first is the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lease(Instant);

impl Lease {
    pub(super) fn new() -> Self {
        Self(Instant::now())
    }

    pub(super) fn renew(&mut self) {
        *self = Self::new();
    }

    pub(super) fn is_over(self) -> bool {
        self.0.elapsed() >= LENGTH
    }
}
