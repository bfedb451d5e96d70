//! A subtree's own grace period.

use crate::engine::scope::with_value;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Grace(pub(crate) Nanos);

fits_any!(Grace);

impl Rule for Grace {
    type Shape = shape::Decorator;
    type State = ();

    fn kind(&self) -> &'static str {
        "grace"
    }

    fn poll(&self, _: Pin<&mut ()>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        let scope = node.turn.scope;
        with_value(&scope.grace, Some(self.0), || node.poll(0))
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn stop(
        &self,
        _: Pin<&mut ()>,
        node: &mut Active<'_, impl Slots>,
        request: Request,
    ) -> Poll<Outcome> {
        let scope = node.turn.scope;
        with_value(&scope.grace, Some(self.0), || node.request(request, self.0)).map(stopped)
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        node.child(0)
    }
}
