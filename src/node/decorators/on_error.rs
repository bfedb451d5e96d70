//! A branch that takes over after an error.

use crate::node::kit::*;

const CHILD: usize = 0;
const HANDLER: usize = 1;

#[derive(Clone)]
pub struct OnError;

fits_any!(OnError);

impl Rule for OnError {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "on_error"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if !node.is_running(HANDLER) {
            match ready!(node.poll(CHILD)) {
                Err(Halt::Error) => node.catch_fault(node.child_span(CHILD)),
                outcome => return Poll::Ready(outcome),
            }
        }
        node.poll(HANDLER)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        match ready!(node.child(CHILD)) {
            Err(Halt::Error) => node.child(HANDLER),
            outcome => Poll::Ready(outcome),
        }
    }
}
