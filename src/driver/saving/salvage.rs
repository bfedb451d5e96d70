//! A host's snapshot, which one agent's fault must not prevent.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::capture::Writer;
use crate::driver::mind::Mind;
use crate::engine::definition::Definition;
use crate::{AgentId, Snapshot, SnapshotError, Stage, Tree};

/// An agent's `Drop` guards can spoil or spawn others, so ending agents need not come to an end.
const MAX_ROUNDS: u32 = 8;

/// If more than this many and more than half cannot be saved, the fault is in their type or in
/// something that they share. Ending them would put an empty zone over the last good checkpoint.
const FEW: usize = 8;

/// What saving a stage for a host came to.
pub(crate) struct Salvage<A, W> {
    pub(crate) snapshot: Result<Snapshot, SnapshotError>,
    /// Why each of the agents that were ended could not be saved.
    pub(crate) ended: Vec<SnapshotError>,
    /// Two trees or two boards that a restore cannot tell apart by their name.
    pub(crate) name_clash: Option<SnapshotError>,
    /// The trees that agents live by, one of each name.
    pub(crate) trees: Vec<Tree<A, W>>,
}

/// What a [`Writer`] notes, where it would otherwise give up or not look.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) unsaveable: Vec<(AgentId, SnapshotError)>,
    pub(super) name_clash: Option<SnapshotError>,
    trees: BTreeMap<String, Arc<Definition>>,
    /// Neighbours mostly share a tree.
    last_tree: usize,
}

impl Findings {
    pub(super) fn note_tree_of(&mut self, mind: &Mind) {
        let tree = mind.lasting_tree();
        let address = Arc::as_ptr(tree).addr();
        if std::mem::replace(&mut self.last_tree, address) == address {
            return;
        }
        let name = &*tree.outline.name;
        match self.trees.get(name) {
            None => _ = self.trees.insert(name.to_owned(), Arc::clone(tree)),
            Some(first) if Arc::ptr_eq(first, tree) => {}
            Some(_) => {
                self.name_clash.get_or_insert_with(|| SnapshotError::DuplicateTree(name.into()));
            }
        }
    }
}

impl<A: serde::Serialize + Send + 'static, W: 'static> Stage<A, W> {
    /// Like [`snapshot`](Self::snapshot), but it first ends the agents that cannot be saved, and
    /// saves the second of two boards of one name under another.
    pub(crate) fn salvage(&mut self, world: &mut W) -> Salvage<A, W> {
        let (mut ended, mut rounds) = (Vec::new(), 0);
        loop {
            let mut findings = Findings::default();
            let snapshot = Writer::whole(self, Some(&mut findings));
            let Findings { unsaveable, name_clash, trees, .. } = findings;
            rounds += 1;
            let is_widespread = unsaveable.len() > FEW.max(self.len() / 2);
            if unsaveable.is_empty() || is_widespread || rounds == MAX_ROUNDS {
                let snapshot = unsaveable.first().map_or(snapshot, |(_, error)| Err(error.clone()));
                let trees = trees.into_values().map(Tree::from_definition).collect();
                return Salvage { snapshot, ended, name_clash, trees };
            }
            // Their owners and those that they own hear of it, so all are saved again.
            for (id, error) in unsaveable {
                self.end_unsaveable(id, world, error.clone());
                ended.push(error);
            }
        }
    }
}
