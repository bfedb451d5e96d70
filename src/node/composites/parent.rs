//! A node that only stands above another: a state, or the call of a file's subtree.

use std::sync::Arc;

use crate::engine::context::private_keys::PrivateKey;
use crate::node::kit::*;

#[derive(Clone)]
pub(crate) struct Parent {
    pub(crate) kind: &'static str,
    /// The keys that belong to it.
    pub(crate) keys: Arc<[PrivateKey]>,
}

impl Rule for Parent {
    type State = ();

    /// A decorator has no part in the identity of what it wraps, and two states or subtrees that
    /// both begin with a sequence would then be twins.
    const SHAPE: Shape = Shape::Composite;
    const MAY_HALT: bool = false;

    fn kind(&self) -> &'static str {
        self.kind
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        self.keys.iter().for_each(|key| binder.own_key(key));
    }

    #[inline]
    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.poll(0)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }

    fn expected_end(&self, (): (), node: NodeView<'_>) -> Option<Time> {
        end_of_child(node, 0)
    }
}
