//! A branch that is written for a part of the agent or of the world.

use crate::engine::context::projection::Projection;
use crate::engine::context::scope::with_current;
use crate::node::Boxed;
use crate::node::kit::*;

/// `child`, as a node for the types that `part` takes.
pub(super) fn project<A: 'static, W: 'static, B: 'static, V: 'static>(
    child: impl TypedNode,
    part: impl for<'a> Fn(&'a mut A, &'a mut W) -> (&'a mut B, &'a mut V) + Send + Sync + 'static,
) -> Boxed<A, W> {
    Boxed::from_erased(Node::new(Projecting(Projection::new(part)), (child,)).erase())
}

#[derive(Clone)]
struct Projecting(Projection);

/// The node owns one while it runs. A branch is dropped from the top, so this tells the guards of
/// the futures beneath which projection they are under.
struct Running {
    node: NodeId,
    /// Where the node's tree is, since a node's id means nothing in another.
    tree: usize,
}

fn address_of_tree(scope: &Scope<'_>) -> usize {
    std::ptr::from_ref(scope.agent().tree).addr()
}

impl Drop for Running {
    fn drop(&mut self) {
        with_current(|scope| {
            let own = scope.filter(|scope| address_of_tree(scope) == self.tree);
            own.inspect(|scope| scope.acting.set(self.node));
        });
    }
}

impl Projecting {
    fn enter(node: &mut Active<'_, impl Dispatch>) {
        let (id, tree) = (node.id(), address_of_tree(node));
        node.acting.set(id);
        node.block.owned(|| Running { node: id, tree });
    }
}

impl Rule for Projecting {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "project"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.project(&self.0);
        binder.depends_only_on(&[]);
        binder.keep_owned(const { OwnedType::of::<Running>() });
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        Self::enter(node);
        node.poll(0)
    }

    fn stop(&self, _: &mut (), node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        Self::enter(node);
        node.pass_on(request).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }
}
