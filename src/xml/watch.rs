//! Hot reload.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use super::document::ResolvedPath;
use super::{Diagnostic, LoadError, Loaded, Loader};
use crate::{Stage, Tree};

/// A tree that follows its file. Made by [`Loader::watch`].
///
/// It has no thread. Each [`reload`](Self::reload) reads the file and its includes to see whether
/// they have changed, so call it a few times a second rather than on every frame.
///
/// ```
/// # use arborway::{prelude::*, testing::FRAME, xml::{Loader, Registry}};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("sentry.xml");
/// let save = |node| std::fs::write(&path, format!("<root><BehaviorTree>{node}</BehaviorTree></root>"));
/// save("<WaitUntilStopped name='doze'/>")?;
/// let mut sentry = Loader::new(Registry::new()).watch(&path)?;
/// let mut stage = Stage::new();
/// let id = stage.spawn(sentry.tree(), ());
///
/// save("<WaitUntilStoped name='patrol'/>")?;
/// assert!(sentry.reload(&mut stage).is_err());
/// save("<WaitUntilStopped name='patrol'/>")?;
/// assert_eq!(sentry.reload(&mut stage)?, Some(1));
/// stage.tick(&mut (), FRAME);
/// assert_eq!(stage.running(id)[0].name(), "patrol");
/// # Ok(()) }
/// ```
pub struct Watch<A, W = ()> {
    loader: Loader<A, W>,
    path: PathBuf,
    /// The last load that worked.
    loaded: Loaded<A, W>,
    /// The files of the last load, as they were just before it.
    checksums: Checksums,
}

/// A checksum of each file that can be read. A file's time would miss two saves in one tick.
type Checksums = BTreeMap<PathBuf, Option<u32>>;

impl<A: 'static, W: 'static> Loader<A, W> {
    /// Loads a file, and keeps watch on it and its includes.
    #[doc(alias = "hot_reload")]
    pub fn watch(self, path: impl Into<PathBuf>) -> Result<Watch<A, W>, LoadError> {
        Watch::new(self, path.into())
    }
}

impl<A: 'static, W: 'static> Watch<A, W> {
    fn new(mut loader: Loader<A, W>, path: PathBuf) -> Result<Self, LoadError> {
        let mut checksums = Checksums::from([(path.clone(), checksum(&loader, &path))]);
        let loaded = load(&loader, &path, &mut checksums)?;
        // A stage finds the agents by their tree's name, which must outlast a change of `ID`.
        loader.options.name = Some(loaded.tree.name().to_owned());
        Ok(Self { loader, path, loaded, checksums })
    }

    /// The tree of the last load that worked. Spawn new agents on this.
    pub fn tree(&self) -> &Tree<A, W> {
        &self.loaded.tree
    }

    /// The warnings of that load.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.loaded.warnings
    }

    /// If a file has changed, loads the tree again and [swaps it in](Stage::replace_tree). Gives
    /// how many agents were moved, or `None` if nothing has changed.
    ///
    /// A broken file leaves the old tree running. It is reported once, until it is changed again.
    pub fn reload(&mut self, stage: &mut Stage<A, W>) -> Result<Option<usize>, LoadError>
    where
        A: Send,
    {
        Ok(self.refresh()?.map(|tree| stage.replace_tree(tree)))
    }

    /// Like [`reload`](Self::reload), but only gives the new tree: for several stages, for a file
    /// that is [part](Tree::subtree) of a larger tree, or to keep the reading off the game's thread.
    pub fn refresh(&mut self) -> Result<Option<&Tree<A, W>>, LoadError> {
        let mut has_changed = false;
        for (file, last) in &mut self.checksums {
            let now = checksum(&self.loader, file);
            has_changed |= std::mem::replace(last, now) != now;
        }
        if !has_changed {
            return Ok(None);
        }
        self.loaded = load(&self.loader, &self.path, &mut self.checksums)?;
        Ok(Some(self.tree()))
    }
}

/// Loads, and leaves `checksums` with the files that the load looked at.
///
/// A checksum taken after its file was read could hide an edit in between, so a load that comes
/// across new files is done again.
fn load<A: 'static, W: 'static>(
    loader: &Loader<A, W>,
    path: &Path,
    checksums: &mut Checksums,
) -> Result<Loaded<A, W>, LoadError> {
    let mut attempt = || {
        let result = loader.load(path);
        let files = result.as_ref().map_or_else(
            |error| error.files().map(Path::to_owned).collect(),
            |loaded| loaded.files.clone(),
        );
        let are_known = files.iter().all(|file| checksums.contains_key(file));
        let with_checksum = |file: PathBuf| {
            let checksum = checksums.get(&file).copied().unwrap_or_else(|| checksum(loader, &file));
            (file, checksum)
        };
        *checksums = files.into_iter().map(with_checksum).collect();
        (result, are_known)
    };
    match attempt() {
        (result, true) => result,
        (_, false) => attempt().0,
    }
}

fn checksum<A, W>(loader: &Loader<A, W>, file: &Path) -> Option<u32> {
    let bytes =
        ResolvedPath::find(file.to_owned()).ok()?.read(loader.options.files.limits.bytes).ok()?;
    Some(crc32fast::hash(&bytes))
}

impl<A, W> fmt::Debug for Watch<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").field("path", &self.path).finish_non_exhaustive()
    }
}
