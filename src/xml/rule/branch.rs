//! `IfThenElse` and `WhileDoElse`: a condition, a branch, and perhaps another.

use super::{Look, reactive};
use crate::cx::or_halt::raise;
use crate::engine::state::tables::Finding;
use crate::engine::walk::entry::Findings;
use crate::node::kit::*;

const CONDITION: usize = 0;

#[derive(Clone)]
pub(crate) struct Branches {
    /// Whether the condition is tried again on every frame.
    pub(crate) rechecks: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    look: LastLook,
    /// How the node will end, once its children have stopped.
    verdict: Option<Outcome>,
}

/// The child that follows the condition's outcome, or else how the node ends.
fn branch(_: Look<'_>, tested: Outcome, len: usize) -> Result<usize, Halt> {
    match tested {
        Ok(()) => Ok(1),
        Err(Halt::Failed) if len > 2 => Ok(2),
        Err(Halt::Skipped) => Err(raise("its condition was skipped, so it has no branch to take")),
        Err(halt) => Err(halt),
    }
}

fn running_branch(node: &Active<'_, impl Dispatch>) -> Option<usize> {
    (1..node.len()).find(|&index| node.is_running(index))
}

impl State {
    /// Whether the condition's answer stands for the rest of the run.
    fn is_settled(&self) -> bool {
        self.look.schedule().0 == Time::NEVER
    }

    /// Polls the condition. A leaf that takes time keeps its answer, as it does in the format.
    fn ask(&mut self, node: &mut Active<'_>) -> Poll<Outcome> {
        Pace::EVERY_FRAME.note_look(&mut self.look, node.turn);
        let tested = node.poll(CONDITION);
        if tested.is_pending() && node.agent().node_ref(node.child_span(CONDITION).start).is_leaf()
        {
            self.look.set_schedule(Time::NEVER, 0);
        }
        tested
    }
}

impl Branches {
    /// Whether the condition now chooses something other than `running`, which then stands. One
    /// that takes time is run beside the branch, and objects to nothing until it has ended.
    fn objects(&self, state: &mut State, node: &mut Active<'_>, running: usize) -> bool {
        let differs =
            |tested, node: &Active<'_>| branch(Look::of(node), tested, node.len()) != Ok(running);
        if !node.is_running(CONDITION) {
            let rechecks = self.rechecks && !state.is_settled();
            if !rechecks || !Pace::EVERY_FRAME.take_look(&mut state.look, node.turn) {
                return false;
            }
            let findings = Findings::default();
            let probed = reactive::probe(node, CONDITION, &findings);
            if matches!(probed, Poll::Ready(tested) if !differs(tested, node)) {
                return false;
            }
            reactive::keep(findings, node);
            if probed.is_ready() {
                return true;
            }
        }
        let Poll::Ready(tested) = state.ask(node) else { return false };
        // A probe's error comes up again when the node chooses afresh, but this one is real.
        if tested == Err(Halt::Error) {
            state.verdict = Some(tested);
        }
        node.keep_finding(node.child_span(CONDITION).start, Finding::Ran(tested));
        differs(tested, node)
    }

    fn advance(&self, state: &mut State, node: &mut Active<'_>) -> Poll<Outcome> {
        let is_leaving = node.own_request().is_some()
            || running_branch(node).is_some_and(|running| self.objects(state, node, running));
        if is_leaving {
            ready!(node.ask(StopCause::Reconsidered, Nanos::ENDLESS));
            if let Some(verdict) = state.verdict {
                return Poll::Ready(verdict);
            }
        }
        let index = match running_branch(node) {
            Some(running) => running,
            None => {
                let tested = ready!(state.ask(node));
                branch(Look::of(node), tested, node.len())?
            }
        };
        let Poll::Ready(outcome) = node.poll(index) else {
            if self.rechecks && !state.is_settled() {
                node.wake_next_frame();
            }
            return Poll::Pending;
        };
        state.verdict = Some(outcome);
        node.ask(StopCause::Parent, Nanos::ENDLESS).map(|()| outcome)
    }
}

impl Rule for Branches {
    type State = State;

    const SHAPE: Shape = Shape::ConcurrentComposite;

    fn kind(&self) -> &'static str {
        "branches"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.runs_one_branch();
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let polled = self.advance(state, &mut node.untyped());
        if self.rechecks && node.own_request().is_none() && !node.is_running(CONDITION) {
            node.forget_findings(node.child_span(CONDITION));
        }
        polled
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let tested = ready!(node.child(CONDITION));
        node.child(branch(Look::probing(&node), tested, node.len())?)
    }
}
