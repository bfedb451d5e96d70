//! Where an agent's steps have left it.

use std::collections::BTreeSet;

use super::step::{Beginning, BoardId, Step, TreeId};
use crate::model::node_id::NodeId;

#[derive(Default)]
pub(super) struct Place {
    /// The agent's own tree.
    own: Option<TreeId>,
    /// The tree that the turn's steps are in.
    pub(super) tree: Option<TreeId>,
    running: BTreeSet<(TreeId, NodeId)>,
    boards: Vec<BoardId>,
    is_paused: bool,
}

impl Place {
    pub(super) fn follow(&mut self, step: &Step<'_>) {
        match (step, self.tree) {
            (&Step::In(tree), _) => self.tree = Some(tree),
            (&(Step::Started(node) | Step::Running(node)), Some(tree)) => {
                self.running.insert((tree, node));
            }
            (&Step::Ended { node, descendants, .. }, Some(tree)) => {
                let last = NodeId(node.0.saturating_add(descendants));
                self.running.extract_if((tree, node)..=(tree, last), |_| true).for_each(drop);
            }
            (Step::Began(_), _) => (self.own, self.running) = (self.tree, BTreeSet::new()),
            (Step::Left(..), _) => (self.running, self.is_paused) = (BTreeSet::new(), false),
            (Step::Boards(boards), _) => self.boards.clone_from(boards),
            (&Step::Paused(is_paused), _) => self.is_paused = is_paused,
            _ => {}
        }
    }

    /// The running nodes from `first` to `last` in the turn's tree, parents first.
    pub(super) fn running_in(
        &self,
        first: NodeId,
        last: NodeId,
    ) -> impl DoubleEndedIterator<Item = NodeId> {
        let in_tree = move |tree| self.running.range((tree, first)..=(tree, last.max(first)));
        self.tree.into_iter().flat_map(in_tree).map(|&(_, node)| node)
    }

    pub(super) fn uses(&self, tree: TreeId) -> bool {
        let nodes = (tree, NodeId::ROOT)..=(tree, NodeId(u32::MAX));
        self.own == Some(tree) || self.running.range(nodes).next().is_some()
    }

    /// A turn that leads here from nothing.
    pub(super) fn to_turn(&self) -> Vec<u8> {
        let (mut turn, mut last) = (Vec::new(), self.own);
        let mut add = |step: Step<'_>| step.append_to(&mut turn);
        if let Some(own) = self.own {
            add(Step::In(own));
            add(Step::Began(Beginning::AfterGap));
        }
        for &(tree, node) in &self.running {
            if last.replace(tree) != Some(tree) {
                add(Step::In(tree));
            }
            add(Step::Running(node));
        }
        if !self.boards.is_empty() {
            add(Step::Boards(self.boards.clone()));
        }
        if self.is_paused {
            add(Step::Paused(true));
        }
        turn
    }
}
