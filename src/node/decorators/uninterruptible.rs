//! A child that does not hear of outside requests.

use crate::engine::scope::with_value;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Uninterruptible;

fits_any!(Uninterruptible);

impl Rule for Uninterruptible {
    type Shape = shape::Decorator;
    type State = ();

    fn kind(&self) -> &'static str {
        "uninterruptible"
    }

    fn poll(&self, _: Pin<&mut ()>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        node.poll(0)
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn stop(
        &self,
        state: Pin<&mut ()>,
        node: &mut Active<'_, impl Slots>,
        _: Request,
    ) -> Poll<Outcome> {
        if node.running().is_some() {
            let scope = node.turn.scope;
            let _ = ready!(with_value(&scope.request, None, || self.poll(state, node)));
        }
        Poll::Ready(Err(Halt::Stopped))
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        node.child(0)
    }
}
