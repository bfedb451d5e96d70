//! A tree that follows a file, which can be edited while the server runs.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use arborway::BuildError;
use arborway::prelude::*;
use arborway::xml::{Loader, Registry, Watch};

use crate::cues::LABEL;
use crate::npc::Npc;
use crate::world::World;

pub(crate) struct FileTree {
    watch: Watch<Npc, World>,
    tree: Tree<Npc, World>,
}

impl FileTree {
    /// Checkpoints know the tree by `name`, whatever the file calls it.
    pub(crate) fn open(
        name: &str,
        file: &Path,
        registry: Registry<Npc, World>,
    ) -> Result<Self, Box<dyn Error>> {
        let watch = Loader::new(registry.cue("Label", &LABEL)).watch(file)?;
        Ok(Self { tree: endless(name, watch.tree())?, watch })
    }

    pub(crate) fn tree(&self) -> &Tree<Npc, World> {
        &self.tree
    }

    /// Whether an edit has given it a new tree. After an error or a warning, the old one stands.
    pub(crate) fn refresh(&mut self) -> Result<bool, Box<dyn Error>> {
        if self.watch.refresh()?.is_none() {
            return Ok(false);
        }
        // Such as an ability's number that is no number, which would end the fight when it is read.
        if let Some(warning) = self.watch.warnings().first() {
            return Err(warning.to_string().into());
        }
        self.tree = endless(self.tree.name(), self.watch.tree())?;
        Ok(true)
    }
}

/// The file's tree, inside one that no edit can bring to an end.
fn endless(name: &str, file: &Tree<Npc, World>) -> Result<Tree<Npc, World>, BuildError> {
    let complain = action("puzzle over an error", async |cx: Cx<Npc, World>| {
        cx.caught_error().inspect(|error| say!("{error}"));
        cx.wait(Duration::from_secs(5)).await
    });
    let complain = complain.cue(&LABEL, "puzzle over an error".into());
    Tree::try_new(name.to_owned(), forever(file.subtree().on_error(complain)))
}
