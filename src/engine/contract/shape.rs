//! How a node relates to its children.

use crate::engine::walk::active::Concurrency;
use crate::model::outline::Role;

/// A node's role, and how many of its children can run at once.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Leaf,
    Decorator,
    ConcurrentDecorator,
    Composite,
    ConcurrentComposite,
    /// Its children take turns, unless it [lets them overlap](super::binder::Binder::try_by_running).
    #[cfg(feature = "xml")]
    OverlappingComposite,
}

impl Shape {
    pub(crate) const fn role(self) -> Role {
        match self {
            Self::Leaf => Role::Leaf,
            Self::Decorator | Self::ConcurrentDecorator => Role::Decorator,
            Self::Composite | Self::ConcurrentComposite => Role::Composite,
            #[cfg(feature = "xml")]
            Self::OverlappingComposite => Role::Composite,
        }
    }

    pub(crate) const fn concurrency(self) -> Concurrency {
        match self {
            Self::Leaf | Self::Decorator | Self::Composite => Concurrency::One,
            Self::ConcurrentDecorator | Self::ConcurrentComposite => Concurrency::Any,
            #[cfg(feature = "xml")]
            Self::OverlappingComposite => Concurrency::Overlapping,
        }
    }
}
