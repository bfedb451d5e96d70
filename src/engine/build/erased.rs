//! A node that has yet to be built into a tree, with its type or without.

use std::task::Poll;

use crate::Outcome;
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::contract::binder::Binder;
use crate::engine::walk::entry::{NodeSlot, NodeView};
use crate::model::build_error::{BuildProblem, MAX_DEPTH};
use crate::model::outline::Names;

#[derive(Clone, Debug, Default)]
pub(crate) struct Label {
    /// Nodes on the longest path down from this one, itself included.
    pub(crate) height: u32,
    /// Out of line, since names are needed only to bind and would spread the nodes apart.
    pub(crate) names: Box<Names>,
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    label = "not a node",
    note = "an async function becomes a node through `action(\"name\", f)`, and a closure through `condition` or `effect`"
)]
pub(crate) trait TypedNode: Clone + Send + Sync + 'static {
    /// Whether a guard in it may be one for the composite above to watch.
    const MAY_BE_WATCHED: bool = true;

    fn label(&self) -> &Label;

    fn label_mut(&mut self) -> &mut Label;

    /// Takes the node's place in a tree, and reports what is wrong with it.
    fn bind(&mut self, binder: &mut Binder);

    /// Runs the node, if its type shows that it ends at once.
    #[inline(always)]
    fn at_once(&self, _: NodeView<'_>, _: &Scope<'_>) -> Option<Outcome> {
        None
    }

    /// Begins or carries on, in a walk that has no hooks. The polls of a tree are inlined into one
    /// another, but only with optimisation: without it, frames would be too large for deep trees.
    fn poll(&self, slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome>;

    /// Forgets the node's type, unless that has been done.
    fn erase(self) -> Erased {
        // Cloning and dropping recurse too, so a tree that is too deep must never come to exist.
        // Erasing is the only way for one to grow at run time.
        if self.label().height > MAX_DEPTH { Erased::too_deep() } else { Erased(Box::new(self)) }
    }
}

pub(crate) struct Erased(Box<dyn AnyNode>);

impl Erased {
    fn too_deep() -> Self {
        Self(Box::new(TooDeep(Label::default())))
    }
}

impl Clone for Erased {
    fn clone(&self) -> Self {
        Self(self.0.clone_box())
    }
}

impl TypedNode for Erased {
    fn label(&self) -> &Label {
        self.0.any_label()
    }

    fn label_mut(&mut self) -> &mut Label {
        self.0.any_label_mut()
    }

    fn bind(&mut self, binder: &mut Binder) {
        self.0.any_bind(binder);
    }

    #[inline(always)]
    fn poll(&self, slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.any_poll(slot, turn)
    }

    fn erase(self) -> Self {
        self
    }
}

/// [`TypedNode`], in a form that can be a trait object.
trait AnyNode: Send + Sync {
    fn clone_box(&self) -> Box<dyn AnyNode>;
    fn any_label(&self) -> &Label;
    fn any_label_mut(&mut self) -> &mut Label;
    fn any_bind(&mut self, binder: &mut Binder);
    fn any_poll(&self, slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome>;
}

impl<N: TypedNode> AnyNode for N {
    fn clone_box(&self) -> Box<dyn AnyNode> {
        Box::new(self.clone())
    }

    fn any_label(&self) -> &Label {
        self.label()
    }

    fn any_label_mut(&mut self) -> &mut Label {
        self.label_mut()
    }

    fn any_bind(&mut self, binder: &mut Binder) {
        self.bind(binder);
    }

    fn any_poll(&self, slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        self.poll(slot, turn)
    }
}

/// Stands in for a subtree past the depth limit, so that building the tree is refused.
#[derive(Clone)]
struct TooDeep(Label);

impl TypedNode for TooDeep {
    fn label(&self) -> &Label {
        &self.0
    }

    fn label_mut(&mut self) -> &mut Label {
        &mut self.0
    }

    fn bind(&mut self, binder: &mut Binder) {
        binder.refuse_leaf(&self.0.names, "boxed", BuildProblem::TooDeep);
    }

    fn poll(&self, _: NodeSlot<'_>, _: Turn<'_>) -> Poll<Outcome> {
        unreachable!("no tree is built with it")
    }
}
