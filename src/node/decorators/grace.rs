//! A subtree's own grace period.

use crate::engine::context::turn::with_value;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Grace(pub(crate) Nanos);

fits_any!(Grace);

impl Rule for Grace {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "grace"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let scope = node.turn.scope;
        with_value(&scope.grace, Some(self.0), || node.poll(0))
    }

    fn stop(&self, _: &mut (), node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        let scope = node.turn.scope;
        with_value(&scope.grace, Some(self.0), || node.request(request, self.0)).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }
}
