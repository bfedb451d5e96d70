//! A choice that is made once.

use crate::node::kit::*;

/// Runs `test` once, and `then` if it succeeds. If the test fails, so does the node, unless it has
/// an [`otherwise`](IfThen::otherwise).
///
/// The test is any node, and may take time. To keep testing, use a [`guard`](crate::node::guard) or
/// a [`switch`](crate::node::switch). A stop goes to whichever child is running, and no branch
/// follows it. Each run tests afresh.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let greet = if_then(condition("friend", |friend: &bool, _| *friend), stand_in("wave"))
///     .otherwise(stand_in("glare"));
/// Trial::new(greet, false).tick().assert_ran(["friend", "glare"]);
/// ```
#[doc(alias = "IfThenElse")]
pub fn if_then<T: Decorate, B: Decorate>(test: T, then: B) -> IfThen<T, B> {
    Node::new(Branching, (test, then))
}

/// The node made by [`if_then`].
pub type IfThen<T, B> = Node<Branching, (T, B)>;

impl<T: Decorate, B: Decorate> IfThen<T, B> {
    /// Runs `branch` if the test fails.
    pub fn otherwise<E: Decorate>(self, branch: E) -> Node<Branching, (T, B, E)> {
        self.map_children(|(test, then)| (test, then, branch))
    }
}

#[derive(Clone)]
pub struct Branching;

fits_any!(Branching);

/// The child that follows the test's outcome.
fn branch(tested: Outcome, len: usize) -> Result<usize, Halt> {
    match tested {
        Ok(()) => Ok(1),
        Err(Halt::Failed) if len > 2 => Ok(2),
        Err(halt) => Err(halt),
    }
}

impl Rule for Branching {
    type State = ();

    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        "if_then"
    }

    #[inline]
    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let mut index = node.running().unwrap_or(0);
        loop {
            let outcome = ready!(node.poll(index));
            if index > 0 {
                return Poll::Ready(outcome);
            }
            index = branch(outcome, node.len())?;
        }
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(branch(ready!(node.child(0)), node.len())?)
    }
}
