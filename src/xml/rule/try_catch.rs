//! `TryCatch`: a sequence, and a last child that runs if that fails.

use super::Look;
use crate::node::composites::fold::Fold;
use crate::node::kit::*;
use crate::xml::port::Input;

#[derive(Clone)]
pub(crate) struct TryCatch {
    pub(crate) catch_on_halt: Input<bool>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    fold: Fold<false>,
    has_caught: bool,
}

/// Runs the children from `first` by way of `run`, the one at `catch` only after a failure.
fn attempt(
    state: &mut State,
    first: usize,
    catch: usize,
    mut run: impl FnMut(usize) -> Poll<Outcome>,
) -> Poll<Outcome> {
    if first < catch {
        let outcome = ready!(state.fold.run(first..catch, &mut run));
        if outcome != Err(Halt::Failed) {
            return Poll::Ready(outcome);
        }
    }
    state.has_caught = true;
    run(catch)
        .map(|caught| Err(if caught == Err(Halt::Error) { Halt::Error } else { Halt::Failed }))
}

impl Rule for TryCatch {
    type State = State;

    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        "try_catch"
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let (first, catch) = (node.running().unwrap_or(0), node.len() - 1);
        attempt(state, first, catch, |index| node.poll(index))
    }

    fn stop(&self, state: &mut State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        ready!(node.pass_on(request));
        let catch = node.len() - 1;
        let catches = !std::mem::replace(&mut state.has_caught, true)
            && Look::of(node).read(&self.catch_on_halt)?;
        if catches && node.poll(catch).is_pending() {
            ready!(node.stop_child(catch, Request::new(request.cause, request.by)));
        }
        Poll::Ready(Err(Halt::Stopped))
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        attempt(&mut State::default(), 0, node.len() - 1, |index| node.child(index))
    }
}
