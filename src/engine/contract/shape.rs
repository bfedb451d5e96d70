//! How a node relates to its children.

use crate::model::outline::Role;

/// A node's role, and how many of its children can run at once.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Leaf,
    Decorator,
    ConcurrentDecorator,
    Composite,
    ConcurrentComposite,
}

impl Shape {
    pub(crate) const fn role(self) -> Role {
        match self {
            Self::Leaf => Role::Leaf,
            Self::Decorator | Self::ConcurrentDecorator => Role::Decorator,
            Self::Composite | Self::ConcurrentComposite => Role::Composite,
        }
    }

    pub(crate) const fn is_concurrent(self) -> bool {
        matches!(self, Self::ConcurrentDecorator | Self::ConcurrentComposite)
    }
}
