//! A built tree.

use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use super::Protocol;
use super::erased::{Erased, ErasedRun};
use super::outline::Outline;
use super::scope::Turn;
use crate::Outcome;

/// A built tree, with its agent and world types forgotten.
pub(crate) struct Definition {
    pub(crate) root: Erased,
    pub(crate) outline: Arc<Outline>,
    /// Whether any guard stops lower priorities. Those mostly sit near the root, so asking once
    /// here costs few agents their shortcut and spares every composite the question.
    pub(crate) has_watchers: bool,
}

impl Definition {
    /// Polls the root, by the [shortcut](Protocol::coast) if that will do.
    #[inline(always)]
    pub(crate) fn poll(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        if !turn.is_hooked() && !self.has_watchers && self.root.coast(Pin::new(run), turn) {
            return Poll::Pending;
        }
        self.root.poll_run(run, turn)
    }
}
