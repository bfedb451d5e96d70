//! A roll of the dice.

use crate::base::random::unit;
use crate::node::kit::*;
use crate::node::tuning::checked;

#[derive(Clone)]
pub struct Chance(pub(crate) Setting<f64>);

fits_any!(Chance);

impl Chance {
    pub(crate) fn check(&chance: &f64) -> Result<(), BuildProblem> {
        if (0.0..=1.0).contains(&chance) { Ok(()) } else { Err(BuildProblem::Chance(chance)) }
    }
}

impl Rule for Chance {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "chance"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.check(&self.0, Self::check);
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if node.running().is_none()
            && checked(&self.0, node.id(), node, Self::check)? <= node.roll()
        {
            return Poll::Ready(Err(Halt::Failed));
        }
        node.poll(0)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        if checked(&self.0, node.id(), node.scope, Self::check)? <= unit(node.scope.peek_bits()) {
            return Poll::Ready(Err(Halt::Failed));
        }
        node.child(0)
    }
}
