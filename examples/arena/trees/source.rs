//! A copy of a tree's files. It is saved with the world, so that a host whose own files are broken
//! can still run the last tree that worked.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::{Deserialize, Serialize};

/// By the name of the tree.
pub(crate) type Sources = BTreeMap<String, Source>;

/// What each of some files holds, or `None` if it cannot be read.
pub(super) type Contents = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub(super) fn read(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Contents {
    // Opening a pipe could block for ever.
    let bytes = |file: &Path| file.is_file().then(|| fs::read(file).ok()).flatten();
    files.into_iter().map(|file| (file.as_ref().to_owned(), bytes(file.as_ref()))).collect()
}

/// A file and its includes, by their paths from that file's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    main: String,
    /// Shared, since every checkpoint clones the world.
    files: Arc<BTreeMap<String, Vec<u8>>>,
}

impl Source {
    pub(super) fn new(main: &Path, contents: &Contents) -> io::Result<Self> {
        let real = main.canonicalize()?;
        let folder = real.parent().unwrap_or(&real);
        let name = |file: &Path| -> io::Result<String> {
            let file = file.canonicalize()?;
            Ok(file.strip_prefix(folder).map_err(io::Error::other)?.to_string_lossy().into())
        };
        let mut files = BTreeMap::new();
        for (file, bytes) in contents {
            files.insert(name(file)?, bytes.clone().unwrap_or_default());
        }
        Ok(Self { main: name(main)?, files: Arc::new(files) })
    }

    /// Writes the files under `folder`, and gives the path of the main one.
    pub(super) fn write(&self, folder: &Path) -> io::Result<PathBuf> {
        // The names have come from the store.
        let place = |name: &str| {
            if Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                Ok(folder.join(name))
            } else {
                Err(io::Error::other(format!("`{name}` is outside the tree's folder")))
            }
        };
        for (name, bytes) in self.files.iter() {
            let file = place(name)?;
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, bytes)?;
        }
        place(&self.main)
    }
}
