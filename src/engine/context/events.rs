//! The bookkeeping at the start and end of each node, which a plain walk leaves out.

use super::scope::Scope;
use super::turn::{hook, with_value};
use crate::model::event::{Event, EventKind};
use crate::model::node_id::{NodeId, Span};
use crate::model::outcome::outcome_within;
use crate::model::stop::Request;
use crate::recording::step::Step;
use crate::{Halt, Outcome};

impl Scope<'_> {
    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        self.hooks.get() & hook::OBSERVED != 0
    }

    /// Runs `work` with no events, as for a guard's test, which would report on every frame.
    #[inline]
    pub(crate) fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        with_value(&self.hooks, self.hooks.get() & !(hook::OBSERVED | hook::RECORDED), work)
    }

    #[inline(never)]
    pub(crate) fn emit(&self, node: NodeId, kind: impl FnOnce() -> EventKind) {
        if self.is_observed() {
            let kind = kind();
            if self.agent().tree.outline.node(node).names.is_helper
                && !matches!(kind, EventKind::GraceExpired | EventKind::CleanupFailed { .. })
            {
                return;
            }
            let event = Event {
                agent: self.agent().id,
                frame: self.tick.frame,
                time: self.now.into(),
                node: self.agent().node_ref(node),
                kind,
                silent: self.is_silent.get(),
            };
            self.tick.observers.tell(&event, self.hooks.get() & hook::TRACED != 0);
        }
    }

    /// Whatever runs from now on is the doing of `node`, to the log and the watchdog.
    fn hand_thread_to(&self, node: NodeId) {
        let (hooks, agent) = (self.hooks.get(), self.agent());
        if hooks & (hook::TRACED | hook::TIMED) != 0 {
            let is_traced = hooks & hook::TRACED != 0;
            self.tick.observers.hand_thread_to(agent.id, agent.node_ref(node), is_traced);
        }
    }

    /// A node is about to be polled, perhaps as it `begins`. Returns whether it may have an order.
    #[cold]
    pub(crate) fn entered(&self, node: NodeId, begins: bool) -> bool {
        if begins && self.records_nodes() && self.order_for(node).is_none() {
            self.record(Step::Started(node));
        }
        if self.is_observed() && self.order_for(node).is_none() {
            let is_new = self
                .state()
                .tables(|tables| tables.started.get_or_insert_default().insert(node, ()).is_none());
            if is_new {
                self.emit(node, || EventKind::Started);
            }
        }
        self.hand_thread_to(node);
        self.is_full_poll()
    }

    /// A node has ended by itself. Returns what its parent is told.
    #[cold]
    pub(crate) fn ended(&self, span: Span, outcome: Outcome) -> Outcome {
        self.hand_thread_to(
            self.agent().tree.outline.node(span.start).parent.unwrap_or(span.start),
        );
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
        self.acting.set(node);
        if self.is_observed() {
            self.report_stop(node, request);
        }
    }

    #[cold]
    fn report_stop(&self, node: NodeId, request: Request) {
        let has_started =
            || self.state().in_tables(|tables| tables.started.as_ref()?.get(node).copied());
        if request.is_fresh && has_started().is_some() {
            self.emit(node, || EventKind::StopRequested(self.reason(request)));
        }
        self.hand_thread_to(node);
    }

    /// Ends every node of `span` that is reported as running, children first. The first has
    /// `outcome`; the others were cut short.
    #[inline(always)]
    pub(crate) fn report_ends(&self, span: Span, outcome: Outcome) {
        if self.is_hooked() {
            self.report_hooked_ends(span, outcome);
        }
    }

    #[cold]
    fn report_hooked_ends(&self, span: Span, outcome: Outcome) {
        if self.records_nodes() {
            self.record_end(span, outcome);
        }
        while self.is_observed()
            && let Some((node, ())) =
                self.state().in_tables(|tables| tables.started.as_mut()?.pop_in(span))
        {
            self.emit(node, || EventKind::Ended(outcome_within(outcome, node == span.start)));
        }
    }

    /// `node` has stated an error while it wound down, which no parent will hear of.
    #[cfg(feature = "xml")]
    #[cold]
    pub(crate) fn report_failed_cleanup(&self, node: NodeId) {
        let Some(cause) = self.retract_cause(node) else { return };
        let (agent, path) = (self.agent().id, self.agent().node_ref(node));
        tracing::warn!(target: "arborway", %agent, node = %path, %cause, "a cleanup failed");
        self.record_error(node, &cause);
        self.emit(node, || EventKind::CleanupFailed { cause: cause.to_string() });
    }

    /// A panic has ended `culprit`, and everything above it.
    pub(crate) fn report_panic(&self, culprit: NodeId) {
        let outline = &self.agent().tree.outline;
        for node in outline.up_from(culprit) {
            self.report_ends(outline.node(node).span, Err(Halt::Error));
        }
    }
}
