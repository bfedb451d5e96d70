//! A small map from nodes to values.

use super::node_id::{NodeId, Span};

/// A sorted list. It keeps its room when emptied, and a subtree's entries are adjacent.
#[derive(Clone, Debug)]
pub(crate) struct NodeMap<T>(Vec<(NodeId, T)>);

impl<T> Default for NodeMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> NodeMap<T> {
    #[inline]
    fn search(&self, node: NodeId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&node, |&(node, _)| node)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self, node: NodeId) -> Option<&T> {
        Some(&self.0[self.search(node).ok()?].1)
    }

    pub(crate) fn get_mut(&mut self, node: NodeId) -> Option<&mut T> {
        let at = self.search(node).ok()?;
        Some(&mut self.0[at].1)
    }

    pub(crate) fn insert(&mut self, node: NodeId, value: T) -> Option<T> {
        match self.search(node) {
            Ok(at) => Some(std::mem::replace(&mut self.0[at].1, value)),
            Err(at) => {
                // Most maps only ever hold one entry, and there is a map for each agent.
                if self.0.capacity() == 0 {
                    self.0.reserve_exact(1);
                }
                self.0.insert(at, (node, value));
                None
            }
        }
    }

    pub(crate) fn remove(&mut self, node: NodeId) -> Option<T> {
        Some(self.0.remove(self.search(node).ok()?).1)
    }

    /// Removes the last entry in `span`.
    pub(crate) fn pop_in(&mut self, span: Span) -> Option<(NodeId, T)> {
        let at = self.0.partition_point(|&(node, _)| node < span.end).checked_sub(1)?;
        span.contains(self.0[at].0).then(|| self.0.remove(at))
    }

    pub(crate) fn clear_in(&mut self, span: Span) {
        while self.pop_in(span).is_some() {}
    }

    pub(crate) fn into_vec(self) -> Vec<(NodeId, T)> {
        self.0
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (NodeId, &T)> {
        self.0.iter().map(|(node, value)| (*node, value))
    }
}

impl<T> FromIterator<(NodeId, T)> for NodeMap<T> {
    fn from_iter<I: IntoIterator<Item = (NodeId, T)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|&(node, _)| node);
        entries.dedup_by_key(|&mut (node, _)| node);
        Self(entries)
    }
}
