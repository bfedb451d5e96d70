//! The trees of the agents that are being saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::places::Places;
use crate::base::random::{draw, fold};
use crate::engine::build::tree::{Definition, PlainCopies};
use crate::engine::state::block::SpareRoom;
use crate::model::outline::NodeInfo;
use crate::snapshot::record::{NodeRecord, TreeRecord, TreeTag};

#[derive(Default)]
pub(super) struct Trees {
    /// Each with the plain part of its agents' blocks.
    pub(super) copies: Vec<(TreeTag, PlainCopies)>,
    /// The room that the last checkpoint's took, last first. It keeps no tree alive.
    spares: Vec<SpareRoom>,
    places: Places,
    /// The fingerprint of the tree that has each tag, and its place.
    tags: BTreeMap<TreeTag, (u64, usize)>,
}

impl Trees {
    pub(super) fn clear(&mut self) {
        if !self.copies.is_empty() {
            let spares =
                self.copies.drain(..).rev().map(|(_, copies)| copies.into_room()).collect();
            *self = Self { spares, ..Self::default() };
        }
    }

    #[inline(always)]
    pub(super) fn place_of(&mut self, tree: &Arc<Definition>) -> usize {
        self.places.get(Arc::as_ptr(tree).addr()).map_or_else(|| self.add(tree), |it| it as usize)
    }

    #[cold]
    fn add(&mut self, tree: &Arc<Definition>) -> usize {
        let (fingerprint, place) = (fingerprint(tree), self.copies.len());
        let claim =
            |&tag: &TreeTag| self.tags.entry(tag).or_insert((fingerprint, place)).0 == fingerprint;
        let tag = TreeTag::candidates(fingerprint).find(claim).expect("there is no end of them");
        self.copies.push((tag, PlainCopies::new(tree, self.spares.pop().unwrap_or_default())));
        self.places.insert(Arc::as_ptr(tree).addr(), place as u32);
        place
    }

    pub(super) fn tag_of(&mut self, tree: &Arc<Definition>) -> TreeTag {
        let place = self.place_of(tree);
        self.copies[place].0
    }

    /// Sorted by tag.
    pub(super) fn records(&self) -> Vec<TreeRecord> {
        let trees = self.tags.iter().map(|(&tag, &(_, place))| (tag, &self.copies[place].1));
        trees.map(|(tag, copies)| describe(copies.layout(), tag)).collect()
    }
}

fn fingerprint(tree: &Definition) -> u64 {
    let mix = |hash, node: &NodeInfo| draw(draw(hash, node.identity), node.span.end.0.into());
    tree.outline().nodes.iter().fold(fold(0, &tree.outline().name), mix)
}

fn describe(tree: &Definition, tag: TreeTag) -> TreeRecord {
    let nodes = tree.outline().ids().map(|id| NodeRecord::of(tree.outline(), id));
    TreeRecord { tag, name: tree.outline().name.to_string(), nodes: nodes.collect() }
}
