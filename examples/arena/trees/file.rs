//! A tree that follows a file, which can be edited while the server runs.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arborway::BuildError;
use arborway::prelude::*;
use arborway::xml::{LoadError, Loaded, Loader, Registry};

use super::source::{self, Contents, Source};
use crate::cues::LABEL;
use crate::npc::Npc;
use crate::world::World;

/// Each load has a registry of its own, so the leaves of one tree can share what they are given.
pub(super) type MakeRegistry = Box<dyn Fn() -> Registry<Npc, World>>;

/// It watches the files itself, since it must keep the very bytes that each tree was made from. A
/// game that need not can use [`Loader::watch`].
pub(crate) struct FileTree {
    file: File,
    running: Version,
    /// Whether the file now has an error or a warning.
    is_broken: bool,
}

struct File {
    /// Checkpoints know the tree by this, whatever the file calls it.
    name: &'static str,
    path: PathBuf,
    registry: MakeRegistry,
    /// The file and its includes, at the last load.
    seen: Contents,
}

struct Version {
    tree: Tree<Npc, World>,
    source: Source,
}

impl FileTree {
    /// If the file is there but does not load, the tree is made from `saved`.
    pub(super) fn open(
        name: &'static str,
        path: &Path,
        registry: MakeRegistry,
        saved: Option<&Source>,
    ) -> Result<Self, Box<dyn Error>> {
        let seen = source::read([path]);
        let mut file = File { name, path: path.to_owned(), registry, seen };
        let (running, is_broken) = match (file.load(), saved) {
            (Ok((version, warning)), _) => (version, warning.is_some()),
            (Err(error), Some(saved)) if path.is_file() => {
                eprintln!("arena: the {name} starts on its last good tree\n{error}");
                (file.load_copy(saved)?, true)
            }
            (Err(error), _) => return Err(error),
        };
        Ok(Self { file, running, is_broken })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.file.name
    }

    pub(crate) fn tree(&self) -> &Tree<Npc, World> {
        &self.running.tree
    }

    pub(crate) fn source(&self) -> &Source {
        &self.running.source
    }

    /// Whether an edit has given it a new tree. After an error or a warning, the old one stands.
    pub(crate) fn refresh(&mut self) -> Result<bool, Box<dyn Error>> {
        if source::read(self.file.seen.keys()) == self.file.seen {
            return Ok(false);
        }
        self.is_broken = true;
        let (version, warning) = self.file.load()?;
        // Such as an ability's number that is no number, which would end the fight when it is read.
        if let Some(warning) = warning {
            return Err(warning.into());
        }
        (self.running, self.is_broken) = (version, false);
        Ok(true)
    }

    /// Takes the last host's tree, if the file is broken. Says whether that is a change.
    pub(crate) fn fall_back_on(&mut self, saved: &Source) -> Result<bool, Box<dyn Error>> {
        let is_needed = self.is_broken && saved != self.source();
        if is_needed {
            self.running = self.file.load_copy(saved)?;
        }
        Ok(is_needed)
    }
}

impl File {
    /// Gives the first warning too.
    fn load(&mut self) -> Result<(Version, Option<String>), Box<dyn Error>> {
        self.seen = source::read(self.seen.keys());
        // Until the files are the same after a load as before it, a save may have come in between.
        for _ in 0..3 {
            let loaded = self.parse(&self.path);
            let after = match &loaded {
                Ok(loaded) => source::read(&loaded.files),
                Err(error) => source::read(error.files()),
            };
            if after == self.seen {
                let loaded = loaded?;
                let source = Source::new(&self.path, &after)?;
                let version = Version { tree: endless(self.name, &loaded.tree)?, source };
                return Ok((version, loaded.warnings.first().map(ToString::to_string)));
            }
            self.seen = after;
        }
        // So that the next look loads it again.
        self.seen = Contents::from([(self.path.clone(), None)]);
        Err(format!("{} keeps changing", self.path.display()).into())
    }

    /// The loader finds includes only on disk, so the copy is put there for a moment.
    fn load_copy(&self, source: &Source) -> Result<Version, Box<dyn Error>> {
        let folder = tempfile::tempdir()?;
        let loaded = self.parse(&source.write(folder.path())?)?;
        Ok(Version { tree: endless(self.name, &loaded.tree)?, source: source.clone() })
    }

    fn parse(&self, path: &Path) -> Result<Loaded<Npc, World>, LoadError> {
        Loader::new((self.registry)().cue("Label", &LABEL)).named(self.name).load(path)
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
