//! `ReactiveSequence` and `ReactiveFallback`.
//!
//! The format ticks the earlier children again on every frame, so what a re-check finds counts. It
//! is repeated to the choice that follows, and a node that no probe can run is run in earnest.

use super::{Part, over};
use crate::engine::state::tables::Finding;
use crate::engine::walk::entry::Findings;
use crate::model::node_id::Span;
use crate::node::composites::fold::Fold;
use crate::node::composites::reactive::{Rechecking, Rechecks, is_passed};
use crate::node::composites::serial::{Form, Serial};
use crate::node::kit::*;

pub(crate) fn reactive<const SELECTS: bool>(children: Vec<Part>) -> Part {
    let form = Reticking(Rechecking::new(Tests::InstantLeaves));
    over(Reactive::<SELECTS>(Serial::new(form)), children)
}

/// Probes a child, so that what is found will stand.
pub(super) fn probe(node: &Active<'_>, child: usize, findings: &Findings) -> Poll<Outcome> {
    Probe { findings: Some(findings), ..node.probe(Tests::InstantLeaves) }.child(child)
}

pub(super) fn keep(findings: Findings, scope: &Scope<'_>) {
    scope.record_findings(&findings.in_order.borrow());
    findings.in_order.into_inner().into_iter().for_each(|(id, it)| scope.keep_finding(id, it));
}

#[derive(Clone)]
struct Reticking(Rechecking);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct State {
    rechecks: Rechecks,
    /// The child that this frame's probe could not judge.
    #[serde(skip)]
    to_run: Option<u32>,
}

/// Probes the children from `first` up to the running one. If one may not pass, keeps the findings.
fn objects(first: usize, to_run: &mut Option<u32>, node: &Active<'_>, passes: Outcome) -> bool {
    let findings = Findings::default();
    let mut earlier = first..node.running().unwrap_or(0);
    let objector = earlier.find(|&child| !is_passed(probe(node, child, &findings), passes));
    *to_run = objector.filter(|_| findings.needs_run.get()).map(|child| child as u32);
    objector.inspect(|_| keep(findings, node)).is_some()
}

impl Form for Reticking {
    type State = State;
    type Order = ();

    const KINDS: [&'static str; 2] = Rechecking::KINDS;
    const RECHECKS: bool = true;
    const SHAPE: Shape = Shape::OverlappingComposite;

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        self.0.bind(binder, children);
        binder.try_by_running();
    }

    fn objection(
        &self,
        state: &mut State,
        node: &mut Active<'_>,
        passes: Outcome,
    ) -> Option<StopCause> {
        let State { rechecks: Rechecks { look, displaced }, to_run } = state;
        node.running().filter(|&running| running > 0)?;
        let (last_look, probe) =
            (look.frame, |node: &mut Active<'_>| objects(0, to_run, node, passes));
        let mut is_leaving = Pace::EVERY_FRAME.objects(look, node, probe);
        while is_leaving && let Some(child) = to_run.take().map(|child| child as usize) {
            let polled = node.poll(child);
            let Poll::Ready(outcome) = polled else { break };
            node.keep_finding(node.child_span(child).start, Finding::Ran(outcome));
            is_leaving = !is_passed(polled, passes) || objects(child + 1, to_run, node, passes);
        }
        if is_leaving || { look.frame } != last_look {
            self.0.count(displaced, node, is_leaving);
        }
        is_leaving.then_some(StopCause::Reconsidered)
    }

    fn recheck_directly(
        &self,
        state: &mut State,
        node: &mut Active<'_>,
        passes: Outcome,
    ) -> ControlFlow<()> {
        let State { rechecks: Rechecks { look, displaced }, to_run } = state;
        if node.running() == Some(0) {
            return ControlFlow::Continue(());
        }
        Pace::EVERY_FRAME.recheck_directly(look, node, |node| {
            objects(0, to_run, node, passes) || self.0.count(displaced, node, false)
        })
    }

    fn sleep(&self, state: &mut State, node: &Active<'_>, is_new_choice: bool) {
        self.0.sleep(&mut state.rechecks, node, is_new_choice);
    }
}

#[derive(Clone)]
struct Reactive<const SELECTS: bool>(Serial<Reticking, SELECTS>);

impl<const SELECTS: bool> Rule for Reactive<SELECTS> {
    type State = (Fold<SELECTS>, State);

    const SHAPE: Shape = Reticking::SHAPE;
    const MAY_HALT: bool = false;

    fn kind(&self) -> &'static str {
        self.0.kind()
    }

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        self.0.bind(binder, children);
    }

    fn poll(&self, state: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        // Only a walk by the table looks for findings.
        let node = &mut node.untyped();
        let (before, polled) = (node.running(), self.0.poll(state, node));
        if node.own_request().is_none() {
            // Those in a child that has only carried on are of a reactive node within it.
            let kept = before.filter(|_| before == node.running() && polled.is_pending());
            let end = kept.map_or(node.span().end, |child| node.child_span(child).start);
            node.forget_findings(Span { end, ..node.span() });
        }
        polled
    }

    fn poll_directly(&self, state: &mut Self::State, node: &mut Active<'_>) -> ControlFlow<()> {
        self.0.poll_directly(state, node)
    }

    fn stop(
        &self,
        state: &mut Self::State,
        node: &mut Active<'_>,
        request: Request,
    ) -> Poll<Outcome> {
        // A child that has begun while a later one winds down goes first.
        let earlier = (0..node.running().unwrap_or(0)).find(|&child| node.is_running(child));
        let has_ended = earlier.is_none_or(|child| node.stop_child(child, request).is_ready());
        let ended = ready!(self.0.stop(state, node, request));
        if has_ended { Poll::Ready(ended) } else { Poll::Pending }
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        self.0.probe(node)
    }

    fn expected_end(&self, state: Self::State, node: NodeView<'_>) -> Option<Time> {
        self.0.expected_end(state, node)
    }
}
