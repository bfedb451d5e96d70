//! A node's number: a constant, or one that is read as the node runs.

use std::fmt;
use std::sync::Arc;

use super::scope::Scope;
use crate::Halt;
use crate::base::time::Nanos;
use crate::model::node_id::NodeId;
use crate::model::tree_error::Cause;

type Read<T> = dyn Fn(NodeId, &Scope<'_>) -> Result<T, Halt> + Send + Sync;

#[derive(Clone)]
pub(crate) enum Setting<T> {
    Fixed(T),
    Tuned(Reader<T>),
}

#[derive(Clone)]
pub(crate) struct Reader<T>(Arc<Read<T>>);

impl<T> Reader<T> {
    /// The only `Err` is [`Halt::Error`], whose cause `node` has then stated.
    #[inline(never)]
    pub(crate) fn read(&self, node: NodeId, scope: &Scope<'_>) -> Result<T, Halt> {
        scope.acting.set(node);
        self.0(node, scope).map_err(|halt| match halt {
            Halt::Error => halt,
            _ => scope.state_cause(node, Cause::given("a tuned number has no value")),
        })
    }
}

impl<T> fmt::Debug for Reader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Reader")
    }
}

impl Setting<Nanos> {
    pub(crate) const ZERO: Self = Self::Fixed(Nanos::ZERO);
    pub(crate) const ENDLESS: Self = Self::Fixed(Nanos::ENDLESS);
}

impl<T: Clone + 'static> Setting<T> {
    pub(crate) fn tuned(
        read: impl Fn(NodeId, &Scope<'_>) -> Result<T, Halt> + Send + Sync + 'static,
    ) -> Self {
        Self::Tuned(Reader(Arc::new(read)))
    }

    /// See [`Reader::read`].
    #[inline(always)]
    pub(crate) fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<T, Halt> {
        match self {
            Self::Fixed(value) => Ok(value.clone()),
            Self::Tuned(reader) => reader.read(node, scope),
        }
    }

    pub(crate) fn map<U: Clone + 'static>(
        self,
        map: impl Fn(T) -> U + Send + Sync + 'static,
    ) -> Setting<U> {
        match self {
            Self::Fixed(value) => Setting::Fixed(map(value)),
            Self::Tuned(it) => Setting::tuned(move |node, scope| it.read(node, scope).map(&map)),
        }
    }
}
