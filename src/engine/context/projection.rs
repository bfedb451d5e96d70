//! Lending a branch a part of the agent or the world in place of the whole.
//!
//! Direct polls, re-checks and watched guards all reach a node without passing through those above
//! it. So a projection is not applied on the way down, but looked up when a node asks for types
//! that are not the tree's.
//!
//! # Invariants
//!
//! 1. A projection's function takes pointers to the types that `from` names, and gives pointers to
//!    those that `to` names, which are valid for as long as the first are and are not used.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::model::node_id::NodeId;

/// An agent's data and the world.
pub(super) type Pair = [NonNull<()>; 2];

#[derive(Clone)]
pub(crate) struct Projection {
    /// Each names an `(A, W)`.
    pub(crate) from: &'static TypeId,
    pub(crate) to: &'static TypeId,
    apply: Arc<dyn Fn(Pair) -> Pair + Send + Sync>,
}

impl Projection {
    pub(crate) fn new<A: 'static, W: 'static, B: 'static, V: 'static>(
        part: impl for<'a> Fn(&'a mut A, &'a mut W) -> (&'a mut B, &'a mut V) + Send + Sync + 'static,
    ) -> Self {
        let apply = move |[data, world]: Pair| {
            // SAFETY: only `Projections::apply` calls this, with unique pointers to these types (1).
            let (data, world) = unsafe { part(data.cast().as_mut(), world.cast().as_mut()) };
            [NonNull::from(data).cast(), NonNull::from(world).cast()]
        };
        let (from, to) = (const { &TypeId::of::<(A, W)>() }, const { &TypeId::of::<(B, V)>() });
        Self { from, to, apply: Arc::new(apply) }
    }
}

/// Those of one tree.
#[derive(Default)]
pub(crate) struct Projections {
    /// Each, and the index of the one around it.
    all: Vec<(Projection, Option<u32>)>,
    /// By node, the index of the innermost that it is or is under. Empty if there are none.
    innermost: Vec<Option<u32>>,
}

impl Projections {
    /// `nodes` gives each node's parent and its own projection, by id.
    pub(crate) fn new(nodes: impl Iterator<Item = (Option<NodeId>, Option<Projection>)>) -> Self {
        let mut found = Self::default();
        for (parent, own) in nodes {
            let mut innermost = parent.and_then(|parent| found.innermost[parent.index()]);
            if let Some(own) = own {
                found.all.push((own, innermost));
                innermost = Some(found.all.len() as u32 - 1);
            }
            found.innermost.push(innermost);
        }
        if found.all.is_empty() { Self::default() } else { found }
    }

    /// The projections over `node`, innermost first.
    pub(crate) fn over(&self, node: NodeId) -> impl Iterator<Item = (u32, &Projection)> {
        let innermost = self.innermost.get(node.index()).copied().flatten();
        let indices = std::iter::successors(innermost, |&index| self.all[index as usize].1);
        indices.map(|index| (index, &self.all[index as usize].0))
    }

    /// Applies the projection at `index` after those around it, unless they are not for `types`.
    ///
    /// # Safety
    ///
    /// `whole` are live and unique pointers to what `types` names.
    pub(super) unsafe fn apply(&self, index: u32, whole: Pair, types: &TypeId) -> Option<Pair> {
        let (projection, outer) = &self.all[index as usize];
        let (pair, types) = match *outer {
            Some(outer) => {
                // SAFETY: the caller promises it.
                let pair = unsafe { self.apply(outer, whole, types) }?;
                (pair, self.all[outer as usize].0.to)
            }
            None => (whole, types),
        };
        (projection.from == types).then(|| (projection.apply)(pair))
    }
}
