//! The file system, as a load may use it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::xml::ErrorKind;

/// A file or directory that exists.
pub(crate) struct ResolvedPath {
    /// The path as people wrote it, for messages and for watching.
    pub(super) named: PathBuf,
    /// The path with no links or dots, for identity and confinement.
    pub(super) real: PathBuf,
}

impl ResolvedPath {
    pub(crate) fn find(named: PathBuf) -> Result<Self, ErrorKind> {
        let real = named.canonicalize().map_err(|error| io_error(&named, &error))?;
        Ok(Self { named, real })
    }

    /// As [`find`](Self::find), if it is under `root`, which must be a real path.
    pub(super) fn find_under(named: PathBuf, root: &Path) -> Result<Self, ErrorKind> {
        let found = Self::find(named.clone());
        let is_outside = match &found {
            Ok(resolved) => !resolved.real.starts_with(root),
            // So that the error does not tell which files exist beside the root.
            Err(_) => named
                .parent()
                .and_then(|it| it.canonicalize().ok())
                .is_some_and(|it| !it.starts_with(root)),
        };
        if is_outside {
            Err(ErrorKind::OutsideRoot { path: named, root: root.to_owned() })
        } else {
            found
        }
    }

    /// The directory that this file really is in, by its familiar name if that leads there.
    pub(super) fn directory(&self) -> Self {
        let parent = |path: &Path| path.parent().unwrap_or(path).to_owned();
        let real = parent(&self.real);
        let named = if self.named.is_symlink() { real.clone() } else { parent(&self.named) };
        Self { named, real }
    }

    /// The name of `path` within this directory. It may have been written on Windows.
    pub(super) fn join(&self, path: &str) -> PathBuf {
        self.named.join(path.replace('\\', "/")).components().collect()
    }

    /// Up to `max` bytes of this file.
    pub(crate) fn read(&self, max: usize) -> Result<Vec<u8>, ErrorKind> {
        let failed = |error| io_error(&self.named, &error);
        // Asked before opening, since opening a pipe can block for ever.
        if !fs::metadata(&self.real).map_err(failed)?.is_file() {
            return Err(ErrorKind::NotAFile(self.named.clone()));
        }
        let mut bytes = Vec::new();
        let file = File::open(&self.real).map_err(failed)?;
        file.take(max as u64).read_to_end(&mut bytes).map_err(failed)?;
        Ok(bytes)
    }
}

fn io_error(path: &Path, error: &io::Error) -> ErrorKind {
    ErrorKind::Io { path: path.to_owned(), cause: error.kind() }
}
