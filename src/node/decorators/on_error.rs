//! A branch that takes over after an error.

use crate::node::kit::*;

const CHILD: usize = 0;
const HANDLER: usize = 1;

#[derive(Clone)]
pub struct OnError;

fits_any!(OnError);

impl Rule for OnError {
    type Shape = shape::Decorator;
    type State = ();

    fn kind(&self) -> &'static str {
        "on_error"
    }

    fn poll(&self, _: Pin<&mut ()>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        if !node.is_running(HANDLER) {
            match ready!(node.poll(CHILD)) {
                Err(Halt::Error) => node.catch_fault(node.child_span(CHILD)),
                outcome => return Poll::Ready(outcome),
            }
        }
        node.poll(HANDLER)
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        match ready!(node.child(CHILD)) {
            Err(Halt::Error) => node.child(HANDLER),
            outcome => Poll::Ready(outcome),
        }
    }
}
