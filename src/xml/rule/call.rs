//! The node that stands above a subtree.

use std::sync::Arc;

use super::{Part, over};
use crate::engine::context::private_keys::PrivateKey;
use crate::node::kit::*;

/// `body` under a node that only passes things on, and to which `keys` belong.
pub(crate) fn call(body: Part, keys: Vec<PrivateKey>) -> Part {
    over(Call(keys.into()), vec![body])
}

#[derive(Clone)]
struct Call(Arc<[PrivateKey]>);

impl Rule for Call {
    type State = ();

    /// A decorator has no part in the identity of what it wraps, and two subtrees that both begin
    /// with a sequence would then be twins.
    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        "subtree"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        self.0.iter().for_each(|key| binder.own_key(key));
    }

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
