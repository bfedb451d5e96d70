//! What a turn tells the recorder.
//!
//! Starts, ends, answers and stops happen only on walks, which go by the table and have the
//! [`RECORDED`](hook::RECORDED) hook. Direct polls stay on, and pay nothing unless they run a subtree.

use std::fmt::Display;

use super::scope::Scope;
use super::turn::hook;
use crate::Outcome;
use crate::engine::state::tables::Finding;
use crate::model::node_id::{NodeId, Span};
use crate::recording::step::{MAX_SCORES, Step, abridged};
use crate::recording::tape::Tape;

impl Scope<'_> {
    /// The stage's tape, if this agent is recorded.
    #[inline(always)]
    pub(crate) fn tape(&self) -> Option<&Tape> {
        self.tick.tape.as_deref().filter(|tape| tape.covers(self.agent().id))
    }

    /// Has the nodes that are entered from now on recorded, if the agent is.
    #[inline(always)]
    pub(crate) fn record_nodes(&self) {
        if self.tape().is_some() {
            self.hooks.update(|hooks| hooks | hook::RECORDED);
        }
    }

    /// For a direct poll that runs a subtree.
    #[inline(always)]
    pub(crate) fn with_nodes_recorded(&self, work: impl FnOnce()) {
        self.record_nodes();
        work();
        self.stop_recording_nodes();
    }

    #[inline(always)]
    pub(crate) fn stop_recording_nodes(&self) {
        self.hooks.update(|hooks| hooks & !hook::RECORDED);
    }

    #[inline(always)]
    pub(crate) fn records_nodes(&self) -> bool {
        self.hooks.get() & hook::RECORDED != 0
    }

    #[inline(never)]
    pub(crate) fn record(&self, step: Step<'_>) {
        self.record_inline(step);
    }

    /// For the steps that every walk has many of.
    #[inline(always)]
    pub(crate) fn record_inline(&self, step: Step<'_>) {
        if let Some(tape) = self.tape() {
            tape.add(self.agent().id, &self.agent().tree.outline, &step);
            if let Step::Started(node) | Step::Answered(node, _) = step
                && tape.break_test.is_some()
            {
                self.test_breakpoint(tape, node);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn record_end(&self, span: Span, outcome: Outcome) {
        let descendants = span.descendants().len();
        self.record_inline(Step::Ended { node: span.start, descendants, outcome });
    }

    #[cold]
    fn test_breakpoint(&self, tape: &Tape, node: NodeId) {
        let (id, outline) = (self.agent().id, &self.agent().tree.outline);
        if tape.break_test.as_ref().is_some_and(|test| test(id, outline, node)) {
            tape.breaks.borrow_mut().push(id);
            tape.add(id, outline, &Step::Breakpoint(node));
        }
    }

    #[cold]
    pub(crate) fn record_error(&self, node: NodeId, cause: impl Display) {
        if self.tape().is_some() {
            self.record(Step::Error(node, &abridged(cause)));
        }
    }

    #[cold]
    pub(crate) fn record_scores(&self, node: NodeId, scores: &[f32]) {
        self.record(Step::Scores(node, scores.iter().take(MAX_SCORES).copied().collect()));
    }

    /// What a re-check found, before it objected to the running child.
    pub(crate) fn record_findings(&self, findings: &[(NodeId, Finding)]) {
        for &(node, finding) in findings {
            match finding {
                Finding::Probed(outcome) => self.record(Step::Answered(node, outcome.is_ok())),
                // A helper has several scripts, and says which of them decides.
                Finding::Script(answer)
                    if !self.agent().tree.outline.node(node).names.is_helper =>
                {
                    self.record(Step::Answered(node, answer));
                }
                Finding::Script(_) | Finding::Ran(_) | Finding::Picked(_) => {}
            }
        }
    }
}
