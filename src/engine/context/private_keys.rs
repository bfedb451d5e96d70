//! The keys that belong to one call of a file's subtree, and so go when that call does.

use std::collections::HashMap;

use crate::Board;
use crate::base::Name;
use crate::model::node_id::{NodeId, Span};

#[derive(Clone)]
pub(crate) struct PrivateKey {
    pub(crate) name: Name,
    /// The literal that the call gives it, which a written value hides.
    pub(crate) literal: Option<Box<str>>,
}

/// Those of one tree, each with its call, in tree order.
#[derive(Default)]
pub(crate) struct PrivateKeys(pub(crate) Vec<(NodeId, PrivateKey)>);

impl PrivateKeys {
    /// Unsets those of the calls in `span`.
    pub(crate) fn unset_in(&self, span: Span, board: &Board) {
        let first = self.0.partition_point(|&(call, _)| call < span.start);
        let within = self.0[first..].iter().take_while(|(call, _)| span.contains(*call));
        within.for_each(|(_, key)| board.unset_local(&key.name));
    }

    /// Unsets those that must not show in the `next` tree.
    pub(crate) fn unset_before(&self, next: &Self, parting: Parting, board: &Board) {
        if self.0.is_empty() {
            return;
        }
        let next: HashMap<_, _> = next.0.iter().map(|(_, key)| (&key.name, &key.literal)).collect();
        let goes = |key: &&PrivateKey| match parting {
            Parting::Replaced => true,
            Parting::Edited => next.get(&key.name) != Some(&&key.literal),
            Parting::Interrupted => next.contains_key(&key.name),
        };
        self.0.iter().map(|(_, key)| key).filter(goes).for_each(|key| board.unset_local(&key.name));
    }
}

/// Why an agent leaves one tree for another.
#[derive(Clone, Copy)]
pub(crate) enum Parting {
    Replaced,
    /// The next is an edit of it, in which a key stands unless its literal has changed.
    Edited,
    /// It will come back.
    Interrupted,
}
