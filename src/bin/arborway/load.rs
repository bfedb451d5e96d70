//! The flags that say how files are loaded.

use std::path::{Path, PathBuf};

use arborway::Tree;
use arborway::xml::{Diagnostic, LoadError, Loader, Registry};

use crate::failure::complain;

#[derive(clap::Args)]
pub(crate) struct LoadFlags {
    /// Declares the game's nodes, from a file's <TreeNodesModel>. Without it, each file's own count
    #[arg(long, value_name = "FILE")]
    models: Vec<PathBuf>,
    /// Takes an unknown leaf as an instant success and an unknown parent as a sequence, with any
    /// ports
    #[arg(long)]
    pub(crate) allow_unknown: bool,
    /// The folder that includes must stay under [default: the file's Git repository, or else the
    /// folder above its own]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl LoadFlags {
    pub(crate) fn registry(&self) -> Result<Registry<()>, LoadError> {
        self.models.iter().try_fold(Registry::new(), Registry::models)
    }

    pub(crate) fn loader(&self, registry: Registry<()>, file: &Path) -> Loader<()> {
        let mut loader = Loader::new(registry).guess_tree();
        if let Some(root) = self.root.clone().or_else(|| default_root(file)) {
            loader = loader.root(root);
        }
        match (self.allow_unknown, self.models.is_empty()) {
            (true, _) => loader.allow_unknown(),
            (false, true) => loader.allow_modelled(),
            (false, false) => loader,
        }
    }

    pub(crate) fn load(
        &self,
        registry: Registry<()>,
        file: &Path,
        tree: Option<&str>,
    ) -> Result<Tree<()>, LoadError> {
        let loader = tree.into_iter().fold(self.loader(registry, file), Loader::tree);
        let loaded = loader.load(file).inspect_err(|error| warn(error.warnings()))?;
        warn(&loaded.warnings);
        Ok(loaded.tree)
    }
}

pub(crate) fn warn(warnings: &[Diagnostic]) {
    warnings.iter().for_each(|warning| complain(format_args!("{warning}\n")));
}

/// It does not depend on the working directory, and is never the whole file system.
fn default_root(file: &Path) -> Option<PathBuf> {
    let file = file.canonicalize().ok()?;
    let mut folders = file.ancestors().skip(1).filter(|folder| folder.parent().is_some());
    let repository = folders.clone().find(|folder| folder.join(".git").exists());
    repository.or_else(|| folders.nth(1)).map(Path::to_owned)
}
