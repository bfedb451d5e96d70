//! Walking run state out of a tree, and building it again.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::codec::{self, CodecError};
use crate::base::time::Time;
use crate::model::label::{NodeId, Span};

/// Is told of each running node, parents first.
pub(crate) enum Saver<'a> {
    /// Takes only which nodes run, and until when.
    Survey(&'a mut dyn FnMut(NodeId, Option<Time>)),
    /// Appends each node's id and then its state, as postcard would bytes. The first state that
    /// cannot be encoded is noted, and spoils the output.
    States(&'a mut Vec<u8>, &'a mut Result<(), (NodeId, CodecError)>),
}

impl Saver<'_> {
    #[inline]
    pub(crate) fn node(&mut self, id: NodeId, state: &impl Serialize, deadline: Option<Time>) {
        match self {
            Self::Survey(visit) => visit(id, deadline),
            Self::States(out, result) => {
                let encoded = codec::append_compactly(&id, out).and_then(|()| {
                    codec::append_with_length(out, |out| codec::append_compactly(state, out))
                });
                if let (Err(cause), Ok(())) = (encoded, &result) {
                    **result = Err((id, cause));
                }
            }
        }
    }
}

/// A node that is to be running.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    pub(crate) node: NodeId,
    /// `None` to begin it afresh.
    pub(crate) state: Option<&'a [u8]>,
}

/// Why saved state does not fit a tree.
#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    /// The node cannot be running along with the others, or cannot be started by itself.
    Place(NodeId),
    State(NodeId, CodecError),
}

/// Hands out entries to the nodes that resume, which come in the order of their ids.
pub(crate) struct Loader<'a> {
    /// Sorted by node. Those that are used are taken off the front.
    entries: &'a [Entry<'a>],
    misfit: Option<Misfit>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(entries: &'a [Entry<'a>]) -> Self {
        let misfit = None;
        Self { entries, misfit }
    }

    /// Whether the next entry lies in `span`, which makes the root of `span` a running node.
    pub(crate) fn has_any(&self, span: Span) -> bool {
        let next = self.entries.first();
        next.is_some_and(|entry| span.contains(entry.node))
    }

    /// The node's saved state after `complete` has seen it, or the default if it has none.
    pub(crate) fn state<S: Default + DeserializeOwned>(
        &mut self,
        node: NodeId,
        complete: impl FnOnce(&mut S) -> Result<(), CodecError>,
    ) -> S {
        let Some(bytes) = self.take(node) else {
            return S::default();
        };
        let decoded = match postcard::take_from_bytes(bytes) {
            Ok((mut state, [])) => complete(&mut state).map(|()| state),
            Ok(_) => Err(CodecError::new("it has bytes left over")),
            Err(error) => Err(CodecError::of_postcard(&error)),
        };
        decoded.unwrap_or_else(|cause| {
            self.misfit.get_or_insert(Misfit::State(node, cause));
            S::default()
        })
    }

    fn take(&mut self, node: NodeId) -> Option<&'a [u8]> {
        let (entry, rest) = self.entries.split_first()?;
        (entry.node == node).then(|| self.entries = rest)?;
        entry.state
    }

    pub(crate) fn finish(self) -> Result<(), Misfit> {
        let unplaced = self.entries.first().map(|entry| Misfit::Place(entry.node));
        self.misfit.or(unplaced).map_or(Ok(()), Err)
    }
}
