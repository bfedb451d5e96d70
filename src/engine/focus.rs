//! The node that has the thread, for the log and the watchdog.
//!
//! Nodes report only when they are entered and when they end, since anything more would be on the
//! fast path. So the focus is handed from node to node, rather than nested.

use tracing::Span;

use super::observers::Observers;
use super::scope::{Scope, hook};
use crate::model::label::NodeId;

/// A span that stays entered until this is dropped. Unlike `EnteredSpan` it is `Send`, as a stage
/// must be; it never outlives a poll.
pub(super) struct Focus(Span);

impl Focus {
    fn enter(span: Span) -> Self {
        span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
        Self(span)
    }
}

impl Drop for Focus {
    fn drop(&mut self) {
        self.0.with_subscriber(|(id, subscriber)| subscriber.exit(id));
    }
}

impl Scope<'_> {
    /// Whatever runs from now on is the doing of `node`.
    pub(super) fn focus_on(&self, node: NodeId) {
        let (hooks, observers) = (self.hooks.get(), &self.tick.observers);
        if hooks & hook::FOCUSED == 0 {
            return;
        }
        observers.release_focus();
        let (agent, node) = (self.agent(), self.node_ref(node));
        if hooks & hook::TRACED != 0 {
            // At the highest level, so that no filter that lets a line through drops its context.
            let span = tracing::error_span!(target: "arborway", "node", %agent, node = node.path());
            observers.focus.replace(Some(Focus::enter(span)));
        }
        if let Some(watchdog) = &observers.watchdog {
            watchdog.hand_to(agent, node);
        }
    }
}

impl Observers {
    pub(crate) fn release_focus(&self) {
        self.focus.take();
        if let Some(watchdog) = &self.watchdog {
            watchdog.release();
        }
    }
}
