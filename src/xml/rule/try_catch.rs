//! `TryCatch`: a sequence, and a last child that runs if that fails.

use super::Look;
use crate::node::kit::*;
use crate::xml::port::Input;

#[derive(Clone)]
pub(crate) struct TryCatch {
    pub(crate) catch_on_halt: Input<bool>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// Whether any child has ended other than by being skipped.
    any_applied: bool,
    has_caught: bool,
}

/// Runs the children from `first` by way of `run`, the one at `catch` only after a failure.
fn attempt(
    state: &mut State,
    first: usize,
    catch: usize,
    mut run: impl FnMut(usize) -> Poll<Outcome>,
) -> Poll<Outcome> {
    let mut has_failed = first == catch;
    for index in first..catch {
        match ready!(run(index)) {
            Ok(()) => state.any_applied = true,
            Err(Halt::Skipped) => {}
            Err(Halt::Failed) => {
                has_failed = true;
                break;
            }
            error => return Poll::Ready(error),
        }
    }
    if !has_failed {
        return Poll::Ready(if state.any_applied { Ok(()) } else { Err(Halt::Skipped) });
    }
    state.has_caught = true;
    run(catch)
        .map(|caught| Err(if caught == Err(Halt::Error) { Halt::Error } else { Halt::Failed }))
}

impl Rule for TryCatch {
    type Shape = shape::Composite;
    type State = State;

    fn kind(&self) -> &'static str {
        "try_catch"
    }

    fn poll(&self, mut state: Pin<&mut State>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        let (first, catch) = (node.running().unwrap_or(0), node.len() - 1);
        attempt(&mut state, first, catch, |index| node.poll(index))
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn stop(
        &self,
        mut state: Pin<&mut State>,
        node: &mut Active<'_, impl Slots>,
        request: Request,
    ) -> Poll<Outcome> {
        ready!(node.pass_on(request));
        let catch = node.len() - 1;
        let catches = !std::mem::replace(&mut state.has_caught, true)
            && Look::of(node).read(&self.catch_on_halt)?;
        if catches && node.poll(catch).is_pending() {
            ready!(node.stop_child(catch, Request::new(request.cause, request.by)));
        }
        Poll::Ready(Err(Halt::Stopped))
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        attempt(&mut State::default(), 0, node.len() - 1, |index| node.child(index))
    }
}
