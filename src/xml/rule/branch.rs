//! `IfThenElse` and `WhileDoElse`: a condition, a branch, and perhaps another.

use super::Look;
use crate::cx::or_halt::raise;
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

impl Branches {
    /// Whether the condition now chooses something other than `running`. One that takes time is
    /// run beside the branch, and objects to nothing until it has ended.
    fn objects(
        &self,
        state: &mut State,
        node: &mut Active<'_, impl Dispatch>,
        running: usize,
    ) -> bool {
        let mut tested = Poll::Pending;
        if !node.is_running(CONDITION) {
            if !self.rechecks || !Pace::EVERY_FRAME.take_look(&mut state.look, node.turn) {
                return false;
            }
            tested = node.probe(Tests::InstantLeaves).child(CONDITION);
        }
        if tested.is_pending() {
            Pace::EVERY_FRAME.note_look(&mut state.look, node.turn);
            tested = node.poll(CONDITION);
            // A probe's error comes up again when the node chooses afresh, but this one is real.
            if tested == Poll::Ready(Err(Halt::Error)) {
                state.verdict = Some(Err(Halt::Error));
            }
        }
        let chosen = |outcome| branch(Look::of(node), outcome, node.len());
        matches!(tested, Poll::Ready(outcome) if chosen(outcome) != Ok(running))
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
                Pace::EVERY_FRAME.note_look(&mut state.look, node.turn);
                let tested = ready!(node.poll(CONDITION));
                branch(Look::of(node), tested, node.len())?
            }
        };
        let Poll::Ready(outcome) = node.poll(index) else {
            if self.rechecks {
                node.wake_next_frame();
            }
            return Poll::Pending;
        };
        state.verdict = Some(outcome);
        node.ask(StopCause::Parent, Nanos::ENDLESS).map(|()| outcome)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let tested = ready!(node.child(CONDITION));
        node.child(branch(Look::probing(&node), tested, node.len())?)
    }
}
