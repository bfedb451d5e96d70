//! Leaves that always do the same.

use crate::node::kit::*;

/// Succeeds at once.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// assert_eq!(Trial::new(succeed(), ()).tick().outcome(), Some(Ok(())));
/// ```
#[doc(alias = "AlwaysSucceed", alias = "AlwaysSuccess")]
pub fn succeed() -> Node<Constant> {
    Node::new(Constant(Poll::Ready(Ok(()))), ())
}

/// Fails at once.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// assert_eq!(Trial::new(fail(), ()).tick().outcome(), Some(Err(Halt::Failed)));
/// ```
#[doc(alias = "AlwaysFail", alias = "AlwaysFailure")]
pub fn fail() -> Node<Constant> {
    Node::new(Constant(Poll::Ready(Err(Halt::Failed))), ())
}

/// Sleeps until it is asked to stop, and then ends at once.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let mut trial = Trial::new(idle(), ());
/// trial.ticks(100).assert_running(["idle"]).request_stop();
/// assert_eq!(trial.tick().outcome(), Some(Err(Halt::Stopped)));
/// ```
#[doc(alias = "WaitUntilStopped")]
pub fn idle() -> Node<Constant> {
    Node::new(Constant(Poll::Pending), ())
}

#[derive(Clone)]
pub struct Constant(Poll<Outcome>);

fits_any!(Constant);

impl Rule for Constant {
    type State = ();

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        match self.0 {
            Poll::Ready(Ok(())) => "succeed",
            Poll::Ready(Err(_)) => "fail",
            Poll::Pending => "idle",
        }
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.depends_only_on(&[]);
        if self.0.is_ready() {
            binder.ends_at_once();
        }
    }

    #[inline]
    fn at_once(&self, _: NodeId, _: &Scope<'_>) -> Option<Outcome> {
        match self.0 {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending => None,
        }
    }

    #[inline]
    fn poll(&self, _: &mut (), _: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        self.0
    }

    fn probe(&self, _: Probe<'_>) -> Poll<Outcome> {
        self.0
    }
}
