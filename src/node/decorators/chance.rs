//! A roll of the dice.

use crate::base::random::unit;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Chance(pub(crate) f64);

fits_any!(Chance);

impl Rule for Chance {
    type Shape = shape::Decorator;
    type State = ();

    fn kind(&self) -> &'static str {
        "chance"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        if !(0.0..=1.0).contains(&self.0) {
            binder.refuse(BuildProblem::Chance(self.0));
        }
    }

    fn poll(&self, _: Pin<&mut ()>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        if node.running().is_none() && node.roll() >= self.0 {
            return Poll::Ready(Err(Halt::Failed));
        }
        node.poll(0)
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        if unit(node.scope.peek_bits()) >= self.0 {
            return Poll::Ready(Err(Halt::Failed));
        }
        node.child(0)
    }
}
