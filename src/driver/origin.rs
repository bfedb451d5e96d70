//! Having several stages give out the same idempotency keys.

use crate::Stage;

impl<A, W> Stage<A, W> {
    /// Replaces the random part of the stage's keys, so that plays of one test can be compared.
    pub(crate) fn set_origin(&mut self, origin: u64) {
        self.tick.origin = origin;
    }
}
