//! A node whose type is forgotten.

use std::fmt;

use super::kit::*;
use crate::engine::build::erased::{Erased, Label};
use crate::engine::context::turn::Turn;
use crate::engine::walk::entry::NodeSlot;

/// A node of any kind. Made by [`Decorate::boxed`].
#[must_use = "a node does nothing until it is in a tree"]
pub struct Boxed<A, W = ()>(Erased, Types<A, W>);

impl<A, W> Boxed<A, W> {
    pub(crate) fn from_erased(node: Erased) -> Self {
        Self(node, PhantomData)
    }
}

impl<A, W> Clone for Boxed<A, W> {
    fn clone(&self) -> Self {
        Self::from_erased(self.0.clone())
    }
}

impl<A, W> fmt::Debug for Boxed<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.0.label().names.name;
        f.debug_struct("Boxed").field("name", name).finish_non_exhaustive()
    }
}

impl<A, W> Fits<A, W> for Boxed<A, W> {}

#[diagnostic::do_not_recommend]
impl<A: 'static, W: 'static> TypedNode for Boxed<A, W> {
    fn label(&self) -> &Label {
        self.0.label()
    }

    fn label_mut(&mut self) -> &mut Label {
        self.0.label_mut()
    }

    fn bind(&mut self, binder: &mut Binder) {
        self.0.bind(binder);
    }

    #[inline(always)]
    fn poll(&self, slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.poll(slot, turn)
    }

    fn erase(self) -> Erased {
        self.0
    }
}
