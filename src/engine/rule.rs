//! What one kind of node has to say for itself.

use std::pin::Pin;
use std::task::Poll;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Opened;
use super::active::{Active, Opening, Probe};
use super::binder::Binder;
use super::children::{List, Slots};
use super::coast::Coasting;
use super::stop::Request;
use crate::base::codec::CodecError;
use crate::base::time::Time;
use crate::model::outline::Role;
use crate::{Halt, Outcome};

/// The behaviour of one kind of [`Node`](super::node::Node).
pub(crate) trait Rule: Clone + Send + Sync + 'static {
    type Shape: Shape;

    /// One agent's state, beside its children's. Its serde form is part of the snapshot format,
    /// and holds no child's index, since an edit may move the children.
    ///
    /// A rule can find a child running while this is still the default: it was started by hand, or
    /// this decorator is newer than the snapshot. The rule then carries on from that child.
    type State: Default + Serialize + DeserializeOwned + Send + 'static;

    /// Whether it may ask the composite above to watch it.
    const MAY_BE_WATCHED: bool = false;
    /// Whether it can stop or raise an error of its own, rather than only pass on its children's.
    const MAY_HALT: bool = true;

    fn kind(&self) -> &'static str;

    /// Checks the parameters. The node's `children` have been bound.
    fn bind(&mut self, _binder: &mut Binder, _children: usize) {}

    /// See [`Protocol::open`](super::Protocol::open). It must do just what `poll` would begin by
    /// doing.
    #[inline(always)]
    fn open<S: Slots>(&self, _state: &mut Self::State, _node: Opening<'_, S>) -> Opened<S> {
        Opened::Unfinished(S::default())
    }

    /// Never called once the node has been asked to stop.
    fn poll(
        &self,
        state: Pin<&mut Self::State>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome>;

    /// Whether a leaf may [coast](super::coast) while this node is pending.
    #[inline(always)]
    fn coasting(&self, _node: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Barred
    }

    /// Winds down. The outcome is for the node's event alone.
    fn stop(
        &self,
        _state: Pin<&mut Self::State>,
        node: &mut Active<'_, impl Slots>,
        request: Request,
    ) -> Poll<Outcome> {
        node.pass_on(request).map(stopped)
    }

    /// See [`Protocol::probe`](super::Protocol::probe).
    fn probe(&self, _node: Probe<'_, impl List>) -> Poll<Outcome> {
        Poll::Pending
    }

    /// When the node's timer runs out, for those who watch.
    fn deadline(&self, _state: &Self::State) -> Option<Time> {
        None
    }

    /// Completes or refuses a state that was just decoded.
    fn resumed(&self, _state: &mut Self::State) -> Result<(), CodecError> {
        Ok(())
    }
}

pub(crate) fn stopped((): ()) -> Outcome {
    Err(Halt::Stopped)
}

/// A node's role, and how many of its children can run at once.
pub(crate) trait Shape {
    const ROLE: Role;
    type Slots<C: List>: Slots<Children = C>;
}

pub(crate) mod shape {
    use super::{List, Role, Shape};

    macro_rules! shapes {
        ($($shape:ident: $role:ident, $slots:ident;)*) => {$(
            pub(crate) enum $shape {}

            impl Shape for $shape {
                const ROLE: Role = Role::$role;
                type Slots<C: List> = C::$slots;
            }
        )*};
    }

    shapes! {
        Leaf: Leaf, One;
        Decorator: Decorator, One;
        ConcurrentDecorator: Decorator, All;
        Composite: Composite, One;
        ConcurrentComposite: Composite, All;
    }
}
