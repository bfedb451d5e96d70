//! The log's span for the node that has the thread.

use tracing::Span;

/// A span that stays entered until this is dropped. Unlike `EnteredSpan` it is `Send`, as a stage
/// must be; it never outlives a poll.
pub(super) struct CurrentSpan(Span);

impl CurrentSpan {
    pub(super) fn enter(span: Span) -> Self {
        span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
        Self(span)
    }
}

impl Drop for CurrentSpan {
    fn drop(&mut self) {
        self.0.with_subscriber(|(id, subscriber)| subscriber.exit(id));
    }
}
