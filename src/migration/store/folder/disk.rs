//! File operations whose errors name the path.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::FormatError;
use crate::migration::StoreError;

/// A synced file that nothing refers to yet. It is deleted on drop, unless it is kept.
pub(super) struct Draft(Option<PathBuf>);

impl Draft {
    /// Writes `name` in `dir`, and makes both the bytes and the name durable.
    pub(super) fn write(dir: &Path, name: &str, bytes: &[u8]) -> Result<Self, StoreError> {
        let path = dir.join(name);
        let mut file = File::create_new(&path).map_err(|cause| failure(&path, cause))?;
        let draft = Self(Some(path.clone()));
        file.write_all(bytes)
            .and_then(|()| file.sync_all())
            .and_then(|()| sync_dir(dir))
            .map_err(|cause| failure(&path, cause))?;
        Ok(draft)
    }

    pub(super) fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            // If this fails, a later sweep tries again.
            let _ = fs::remove_file(path);
        }
    }
}

/// Reads a file, if it exists. Past `limit` it reads one byte, enough for a decoder to object.
pub(super) fn read(path: &Path, limit: usize) -> Result<Option<Vec<u8>>, StoreError> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    Ok(if_found(path, read)?.map(|_| bytes))
}

/// The names in a folder, if it exists.
pub(super) fn list(dir: &Path) -> Result<Option<Vec<String>>, StoreError> {
    let names = fs::read_dir(dir).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    });
    if_found(dir, names)
}

/// Creates a folder and its parents, durably.
pub(super) fn create_dirs(dir: &Path) -> io::Result<()> {
    let missing = dir.ancestors().take_while(|dir| !dir.exists()).count();
    fs::create_dir_all(dir)?;
    dir.ancestors().skip(1).take(missing).try_for_each(sync_dir)
}

pub(super) fn sync_dir(dir: &Path) -> io::Result<()> {
    File::open(dir)?.sync_all()
}

/// Turns "not found" into `None`.
pub(super) fn if_found<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>, StoreError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(failure(path, cause)),
    }
}

pub(super) fn failure(path: &Path, cause: io::Error) -> StoreError {
    let (place, kind, cause) = (path.display().to_string(), cause.kind(), cause.into());
    match kind {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            StoreError::Full { place, cause }
        }
        _ => StoreError::Unavailable { place, cause },
    }
}

pub(super) fn unreadable(path: &Path, cause: FormatError) -> StoreError {
    StoreError::Unreadable { place: path.display().to_string(), cause }
}
