//! A subtree's own grace period.

use crate::engine::context::turn::with_value;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Grace(pub(crate) Setting<Nanos>);

fits_any!(Grace);

impl Rule for Grace {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "grace"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let scope = node.turn.scope;
        // It stops its child only because the period could not be read.
        if node.own_request().is_none_or(|own| own.by != Some(node.id())) {
            match self.0.get(node.id(), scope) {
                Ok(period) => return with_value(&scope.grace, Some(period), || node.poll(0)),
                Err(_) => _ = node.blame(node.span()),
            }
        }
        node.ask(StopCause::Error, Nanos::ENDLESS).map(|()| Err(Halt::Error))
    }

    fn stop(&self, _: &mut (), node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        let scope = node.turn.scope;
        let Ok(period) = self.0.get(node.id(), scope) else {
            return node.pass_on(request).map(stopped);
        };
        with_value(&scope.grace, Some(period), || node.request(request, period)).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }
}
