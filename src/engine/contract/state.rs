//! The kinds of state that a rule can have, and how each is saved.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::codec::{self, CodecError};
use crate::engine::state::block::{OwnedType, PlainType};
use crate::engine::walk::entry::{NodeMut, NodeView};
use crate::engine::walk::task::Task;

/// One agent's plain state in one node. Its saved form is part of the snapshot format, and holds no
/// child's index, since an edit may move the children. Any `Copy` type with serde is one.
pub(crate) trait NodeState: Copy + Default + Send + 'static {
    const PLAIN: PlainType = PlainType::of::<Self>();
    /// The type of an owned value that is saved along with it.
    const SAVED_OWNED: Option<OwnedType> = None;

    fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError>;

    fn load(bytes: &[u8], node: &mut NodeMut<'_>) -> Result<Self, CodecError>;
}

impl<S: Copy + Default + Send + Serialize + DeserializeOwned + 'static> NodeState for S {
    #[inline]
    fn save(self, _: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        codec::append_compactly(&self, out)
    }

    fn load(bytes: &[u8], _: &mut NodeMut<'_>) -> Result<Self, CodecError> {
        codec::read_compactly(bytes)
    }
}

/// Plain state, beside an owned `T` that is saved after it. A `T` that has not been made is saved as
/// the default.
pub(crate) struct WithOwned<T, S = ()>(pub(crate) S, PhantomData<fn() -> T>);

impl<T, S: Copy> Clone for WithOwned<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S: Copy> Copy for WithOwned<T, S> {}

impl<T, S: Default> Default for WithOwned<T, S> {
    #[inline(always)]
    fn default() -> Self {
        Self(S::default(), PhantomData)
    }
}

impl<T, S> NodeState for WithOwned<T, S>
where
    T: Default + Send + Serialize + DeserializeOwned + 'static,
    S: Copy + Default + Send + Serialize + DeserializeOwned + 'static,
{
    const SAVED_OWNED: Option<OwnedType> = Some(OwnedType::of::<T>());

    fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        codec::append_compactly(&(self.0, node.owned().unwrap_or(&T::default())), out)
    }

    fn load(bytes: &[u8], node: &mut NodeMut<'_>) -> Result<Self, CodecError> {
        let (plain, owned): (S, T) = codec::read_compactly(bytes)?;
        node.owned(|| owned);
        Ok(Self(plain, PhantomData))
    }
}

/// The state of a node that has only a test. It is saved as the test's sensor, which is blank here
/// if a composite keeps it.
#[derive(Clone, Copy, Default)]
pub(crate) struct OfTest;

impl NodeState for OfTest {
    fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let sensor = node.tests().find_map(|test| test.sensor()?.get());
        codec::append_compactly(&sensor.unwrap_or_default(), out)
    }

    fn load(bytes: &[u8], node: &mut NodeMut<'_>) -> Result<Self, CodecError> {
        let sensor = codec::read_compactly(bytes)?;
        node.view().tests().filter_map(NodeView::sensor).for_each(|kept| kept.set(Some(sensor)));
        Ok(Self)
    }
}

/// The state of an async leaf. It is a [`Task`], which the leaf reaches by itself so that its step is
/// one call.
#[derive(Clone, Copy, Default)]
pub(crate) struct OfTask;

impl NodeState for OfTask {
    const PLAIN: PlainType = PlainType::of::<Task>();

    fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        node.state::<Task>().save(node, out)
    }

    fn load(bytes: &[u8], node: &mut NodeMut<'_>) -> Result<Self, CodecError> {
        node.set_state(Task::load(codec::read_compactly(bytes)?, node.view()));
        Ok(Self)
    }
}
