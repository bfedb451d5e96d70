//! Loading a tree from a file.

use std::fmt;
use std::path::{Path, PathBuf};

use super::diagnostic::Report;
use super::document::{self, Document};
use super::lower::{Lowering, UnknownTypes};
use super::{Diagnostic, LoadError, Registry};
use crate::Tree;

/// Makes trees from files, with the node types of a [`Registry`].
///
/// A load checks every tree in the file and its includes, and reports all that is wrong at once.
#[must_use]
pub struct Loader<A, W = ()> {
    registry: Registry<A, W>,
    pub(super) options: Options,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub(super) files: document::DocumentLoader,
    entry: Option<String>,
    guesses_entry: bool,
    pub(super) name: Option<String>,
    unknown_types: UnknownTypes,
}

/// A tree that was loaded.
#[non_exhaustive]
pub struct Loaded<A, W = ()> {
    /// The tree. Its name is its `ID`, unless the loader gave it [another](Loader::named).
    pub tree: Tree<A, W>,
    /// What loaded, but may not mean what its author thinks.
    pub warnings: Vec<Diagnostic>,
    /// The file and its includes.
    pub files: Vec<PathBuf>,
}

impl<A: 'static, W: 'static> Loader<A, W> {
    /// A loader that knows these types and no others.
    pub fn new(registry: Registry<A, W>) -> Self {
        Self { registry, options: Options::default() }
    }

    /// Sets the directory that includes must stay under, once links are followed. By default it is
    /// that of the file being loaded.
    pub fn root(mut self, directory: impl Into<PathBuf>) -> Self {
        self.options.files.root = Some(directory.into());
        self
    }

    /// Loads the tree with this `ID`, rather than the file's main or only tree.
    pub fn tree(mut self, id: impl Into<String>) -> Self {
        self.options.entry = Some(id.into());
        self
    }

    /// Where a file has several trees and no main one, takes the only tree that no other calls.
    pub fn guess_tree(mut self) -> Self {
        self.options.guesses_entry = true;
        self
    }

    /// Names the tree. Restores and hot reloads go by the name, so two files that both call their
    /// tree `MainTree` need this to share a stage.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.options.name = Some(name.into());
        self
    }

    /// Sets how many nodes a tree may have with its subtrees expanded. The default is 100,000.
    pub fn max_nodes(mut self, nodes: usize) -> Self {
        self.options.files.limits.expanded_nodes = nodes;
        self
    }

    /// Takes the file's own `TreeNodesModel` as [`Registry::models`] would.
    pub fn allow_modelled(mut self) -> Self {
        self.options.unknown_types = self.options.unknown_types.max(UnknownTypes::Modelled);
        self
    }

    /// Takes an unknown leaf as an instant success and an unknown parent as a sequence, with any
    /// ports. A call of an unknown tree is such a leaf, and a warning.
    pub fn allow_unknown(mut self) -> Self {
        self.options.unknown_types = UnknownTypes::Any;
        self
    }

    /// Loads a file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Loaded<A, W>, LoadError> {
        self.build(self.options.files.load_path(path.as_ref()))
    }

    /// Loads text, which errors will call `name`. Its includes are relative to the
    /// [`root`](Self::root).
    pub fn load_str(&self, name: &str, text: &str) -> Result<Loaded<A, W>, LoadError> {
        self.build(self.options.files.load_str(name, text))
    }

    /// Checks a file, and gives its warnings. It need not say which tree to run, or have any.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<Vec<Diagnostic>, LoadError> {
        let (document, mut report) = self.options.files.load_path(path.as_ref());
        self.lower(&document, false, &mut report);
        report.finish()
    }

    fn build(&self, (document, mut report): (Document, Report)) -> Result<Loaded<A, W>, LoadError> {
        let tree = self.lower(&document, true, &mut report);
        let files = report.files().iter().cloned().collect();
        let warnings = report.finish()?;
        let tree = tree.expect("a load that makes no tree has said why");
        Ok(Loaded { tree: Tree::from_definition(tree.definition), warnings, files })
    }

    fn lower(
        &self,
        document: &Document,
        needs_tree: bool,
        report: &mut Report,
    ) -> Option<Tree<()>> {
        let Options { files, entry, guesses_entry, name, unknown_types } = &self.options;
        let guess = (*guesses_entry || !needs_tree).then(|| document.uncalled()).flatten();
        let choice = entry.as_deref().or(guess.filter(|_| !document.has_main()));
        let wants_entry = needs_tree || choice.is_some() || document.has_main();
        let entry = wants_entry.then(|| document.entry(choice, report)).flatten();
        let entry = entry.map(|tree| (tree, name.as_deref().unwrap_or(tree.id.as_str())));
        Lowering::new(document, &self.registry.types, *unknown_types, report)
            .run(entry, &files.limits)
    }
}

impl<A, W> Clone for Loader<A, W> {
    fn clone(&self) -> Self {
        Self { registry: self.registry.clone(), options: self.options.clone() }
    }
}

impl<A, W> fmt::Debug for Loader<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Loader").field(&self.registry).field(&self.options).finish()
    }
}

impl<A, W> fmt::Debug for Loaded<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded")
            .field("tree", &self.tree)
            .field("warnings", &self.warnings)
            .field("files", &self.files)
            .finish()
    }
}
