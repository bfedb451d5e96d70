//! A roll of the dice.

use crate::base::random::unit;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Chance(pub(crate) f64);

fits_any!(Chance);

impl Rule for Chance {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "chance"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        if !(0.0..=1.0).contains(&self.0) {
            binder.refuse(BuildProblem::Chance(self.0));
        }
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if node.running().is_none() && node.roll() >= self.0 {
            return Poll::Ready(Err(Halt::Failed));
        }
        node.poll(0)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        if unit(node.scope.peek_bits()) >= self.0 {
            return Poll::Ready(Err(Halt::Failed));
        }
        node.child(0)
    }
}
