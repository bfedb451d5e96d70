//! Checking at compile time that a tree's closures agree on agent and world.

use std::marker::PhantomData;

/// Every closure in a node is written for agent `A` and world `W`.
#[diagnostic::on_unimplemented(
    message = "a node in this tree is not written for agent `{A}` and world `{W}`",
    label = "needs nodes for `Tree<{A}, {W}>`",
    note = "the odd one out is `{Self}`",
    note = "every leaf takes `Cx<{A}, {W}>`, and every closure `|agent: &{A}, world: &{W}|`"
)]
pub(crate) trait Fits<A, W> {}

/// Declares rules that hold no closure over agent or world, and so fit every tree.
macro_rules! fits_any {
    ($($rule:ty),+) => {$(
        impl<A, W> $crate::engine::build::fits::Fits<A, W> for $rule {}
    )+};
}

pub(crate) use fits_any;

/// Ties a rule to the agent and world that its closures take, without holding either.
pub(crate) type Types<A, W> = PhantomData<fn(&mut A, &mut W)>;

/// What a rule's parts must be, since all agents share them.
pub(crate) trait Shared: Clone + Send + Sync + 'static {}

impl<T: Clone + Send + Sync + 'static> Shared for T {}
