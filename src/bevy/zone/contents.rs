//! All that a game has said of what its zone holds.

use std::sync::{Arc, Mutex};

use super::parts::Parts;
use crate::base::lock;
use crate::bevy::{Actor, Mode};
use crate::{Restore, RestoreError, SharedBoard, Snapshot, Stage, Tree};

pub(in crate::bevy) struct Contents<W: Mode> {
    /// Clones share them, so that a standby's thread sees a hot reload.
    trees: Arc<Mutex<Vec<Tree<Actor, W>>>>,
    pub(in crate::bevy) boards: Vec<SharedBoard>,
    pub(in crate::bevy) parts: Parts,
    pub(in crate::bevy) restarts_misfits: bool,
}

impl<W: Mode> Contents<W> {
    pub(in crate::bevy) fn new(trees: Vec<Tree<Actor, W>>) -> Self {
        let trees = Arc::new(Mutex::new(trees));
        Self { trees, boards: Vec::new(), parts: Parts::new(), restarts_misfits: false }
    }

    pub(in crate::bevy) fn trees(&self) -> Vec<Tree<Actor, W>> {
        lock(&self.trees).clone()
    }

    pub(in crate::bevy) fn follow_reloads(&self, stage: &Stage<Actor, W>) {
        lock(&self.trees).iter_mut().for_each(|tree| *tree = stage.after_reloads(tree));
    }

    /// Gives `finish` a restore with the game's options, and tells `note` of each misfit that it lets through.
    pub(super) fn restore<T>(
        &self,
        snapshot: &Snapshot,
        note: fn(&mut Actor, &RestoreError),
        finish: impl FnOnce(Restore<'_, Actor, W>) -> Result<T, RestoreError>,
    ) -> Result<T, RestoreError> {
        let trees = self.trees();
        let restore = Restore::new(snapshot, &trees);
        finish(if self.restarts_misfits { restore.restart_misfits(note) } else { restore })
    }
}

impl<W: Mode> Clone for Contents<W> {
    fn clone(&self) -> Self {
        let (trees, boards, parts) = (self.trees.clone(), self.boards.clone(), self.parts.clone());
        Self { trees, boards, parts, ..*self }
    }
}
