//! A leaf that waits for a test to pass.

use crate::engine::sensor::{Sensor, Test};
use crate::node::kit::*;

/// Succeeds as soon as `test` does, which may be at once.
///
/// The test is any node, and is run as a [`guard`](crate::node::guard) runs its own: a test on keys
/// sleeps until one changes, and any other is tried on every frame. Asked to stop, it ends at once.
/// It remembers nothing between runs.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let mut trial = Trial::new(wait_until(condition("dark", |hour: &u32, _| *hour >= 20)), 19);
/// assert_eq!(trial.steps(10).outcome(), None);
/// *trial.agent_mut() = 20;
/// assert_eq!(trial.step().outcome(), Some(Ok(())));
/// ```
#[doc(alias = "WaitForCondition")]
pub fn wait_until<T: Decorate>(test: T) -> WaitUntil<T> {
    Node::new(Until(Test::new(test), PhantomData), ()).above(|rule| rule.0.node.label())
}

/// The node made by [`wait_until`].
pub type WaitUntil<T> = Node<Until<T>>;

impl<T> WaitUntil<T> {
    /// Tries the test only once in each `interval`, and on [demand](crate::Cx::recheck).
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.0.interval = Some(interval.into());
        self
    }
}

#[derive(Clone)]
pub struct Until<T>(Test, Types<T, ()>);

impl<A, W, T: Fits<A, W>> Fits<A, W> for Until<T> {}

impl<T: Protocol> Rule for Until<T> {
    type Shape = shape::Leaf;
    type State = Sensor;

    fn kind(&self) -> &'static str {
        "wait_until"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        self.0.bind(binder);
    }

    fn poll(
        &self,
        mut sensor: Pin<&mut Sensor>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        if sensor.read(&self.0, node.turn)? == Some(true) {
            return Poll::Ready(Ok(()));
        }
        sensor.sleep(&self.0, node.turn);
        Poll::Pending
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        match ready!(self.0.node.probe(node.scope, node.tests)) {
            Err(Halt::Failed | Halt::Skipped) => Poll::Pending,
            decided => Poll::Ready(decided),
        }
    }
}
