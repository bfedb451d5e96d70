//! A leaf that waits for a test to pass.

use crate::engine::recheck::test::Test;
use crate::node::kit::*;
use crate::node::tuning::HasInterval;

/// Succeeds as soon as `test` does, which may be at once.
///
/// The test is any node, and is run as a [`guard`](crate::node::guard) runs its own: a test on keys
/// sleeps until one changes, and any other is tried on every frame. Asked to stop, it ends at once.
/// It remembers nothing between runs.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let mut trial = Trial::new(wait_until(condition("dark", |hour: &u32, _| *hour >= 20)), 19);
/// assert_eq!(trial.ticks(10).outcome(), None);
/// *trial.agent_mut() = 20;
/// assert_eq!(trial.tick().outcome(), Some(Ok(())));
/// ```
#[doc(alias = "WaitForCondition")]
pub fn wait_until<T: Decorate>(test: T) -> WaitUntil<T> {
    Node::new(Until(Test::default()), WithTest((), test))
}

/// The node made by [`wait_until`].
pub type WaitUntil<T> = Node<Until, WithTest<(), T>>;

impl<C> Node<Until, C> {
    /// Tries the test only once in each `interval`, and on [demand](crate::Cx::recheck).
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.set_interval(interval.into());
        self
    }
}

#[derive(Clone)]
pub struct Until(Test);

fits_any!(Until);

impl HasInterval for Until {
    fn set_interval(&mut self, interval: Setting<Nanos>) {
        self.0.interval = Some(interval);
    }
}

impl Rule for Until {
    type State = OfTest;

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "wait_until"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.bind_test(&mut self.0);
    }

    fn poll(&self, _: &mut OfTest, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        self.look(&mut node.untyped())
    }

    fn poll_directly(&self, _: &mut OfTest, node: &mut Active<'_>) -> ControlFlow<()> {
        self.0.read_directly(node)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        match ready!(node.of(node.view.find(self.0.id))) {
            Err(Halt::Failed | Halt::Skipped) => Poll::Pending,
            decided => Poll::Ready(decided),
        }
    }
}

impl Until {
    fn look(&self, node: &mut Active<'_>) -> Poll<Outcome> {
        self.0.with_sensor(node, |sensor, node| {
            if self.0.read(sensor, node)? == Some(true) {
                return Poll::Ready(Ok(()));
            }
            self.0.sleep(*sensor, node);
            Poll::Pending
        })
    }
}
