//! The bookkeeping at the start and end of each node, off the fast path.

use super::scope::{Scope, hook, with_value};
use super::stop::Request;
use crate::model::event::{Event, EventKind};
use crate::model::label::{NodeId, Span};
use crate::{Halt, Outcome};

impl Scope<'_> {
    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        self.hooks.get() & hook::OBSERVED != 0
    }

    /// Runs `work` with no events, as for a guard's test, which would report on every frame.
    #[inline]
    pub(crate) fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        with_value(&self.hooks, self.hooks.get() & !hook::OBSERVED, work)
    }

    pub(crate) fn emit(&self, node: NodeId, kind: impl FnOnce() -> EventKind) {
        if self.is_observed() {
            let kind = kind();
            if self.tree.outline.node(node).names.is_helper && kind != EventKind::GraceExpired {
                return;
            }
            let event = Event {
                agent: self.agent(),
                frame: self.tick.frame,
                time: self.now.into(),
                node: self.node_ref(node),
                kind,
                silent: self.is_silent.get(),
            };
            self.tick.observers.tell(&event, self.hooks.get() & hook::TRACED != 0);
        }
    }

    /// A node is about to be polled. Returns whether it may have an order.
    #[cold]
    pub(crate) fn entered(&self, node: NodeId) -> bool {
        if self.is_observed() && self.order_for(node).is_none() {
            let is_new = self.ledger(|ledger| {
                let trail = ledger.trail.get_or_insert_default();
                trail.insert(node, ()).is_none()
            });
            if is_new {
                self.emit(node, || EventKind::Started);
            }
        }
        self.focus_on(node);
        self.is_nudged()
    }

    /// A node has ended by itself. Returns what its parent is told.
    #[cold]
    pub(crate) fn ended(&self, span: Span, outcome: Outcome) -> Outcome {
        self.focus_on(self.tree.outline.node(span.start).parent.unwrap_or(span.start));
        self.report_ends(span, outcome);
        self.settle(span, outcome)
    }

    /// What a parent that asked for no stop makes of `outcome`.
    #[cold]
    pub(crate) fn settle(&self, span: Span, outcome: Outcome) -> Outcome {
        match outcome {
            Err(Halt::Stopped | Halt::Suspended) => Err(Halt::Failed),
            Err(Halt::Error) => Err(self.blame(span)),
            other => other,
        }
    }

    #[inline]
    pub(crate) fn stop_arrived(&self, node: NodeId, request: Request) {
        // A leaf that is not listening is dropped next, and is to blame if that panics.
        self.node.set(node);
        if self.is_observed() {
            self.report_stop(node, request);
        }
    }

    #[cold]
    fn report_stop(&self, node: NodeId, request: Request) {
        let has_started = || self.in_ledger(|ledger| ledger.trail.as_ref()?.get(node).copied());
        if request.is_fresh && has_started().is_some() {
            self.emit(node, || EventKind::StopRequested(self.reason(request)));
        }
        self.focus_on(node);
    }

    /// A node has ended after a stop request.
    #[inline]
    pub(crate) fn stopped(&self, span: Span, outcome: Outcome) {
        if self.extras.get().is_some() {
            self.dropped(span, outcome);
            self.forget_faults(span);
        }
    }

    /// These nodes have lost their state, whether or not they had ended.
    #[inline(never)]
    pub(crate) fn dropped(&self, span: Span, outcome: Outcome) {
        self.report_ends(span, outcome);
        self.forget_run(span);
    }

    /// Ends every node of `span` that is reported as running, children first. The first has
    /// `outcome`; the others were cut short.
    fn report_ends(&self, span: Span, outcome: Outcome) {
        if !self.is_observed() {
            return;
        }
        while let Some((node, ())) = self.in_ledger(|ledger| ledger.trail.as_mut()?.pop_in(span)) {
            let outcome = match outcome {
                Err(Halt::Suspended) => outcome,
                _ if node == span.start => outcome,
                _ => Err(Halt::Stopped),
            };
            self.emit(node, || EventKind::Ended(outcome));
        }
    }

    /// A panic has ended `culprit`, and everything above it.
    pub(crate) fn report_panic(&self, culprit: NodeId) {
        let mut next = Some(culprit);
        while let Some(node) = next.map(|id| self.tree.outline.node(id)) {
            self.report_ends(node.span, Err(Halt::Error));
            next = node.parent;
        }
    }
}
