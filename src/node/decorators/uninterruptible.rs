//! A child that does not hear of outside requests.

use crate::engine::context::turn::with_value;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Uninterruptible;

fits_any!(Uninterruptible);

impl Rule for Uninterruptible {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "uninterruptible"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.poll(0)
    }

    fn stop(&self, state: &mut (), node: &mut Active<'_>, _: Request) -> Poll<Outcome> {
        if node.running().is_some() {
            let scope = node.turn.scope;
            let _ = ready!(with_value(&scope.request, None, || self.poll(state, node)));
        }
        Poll::Ready(Err(Halt::Stopped))
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }
}
