//! The error of a whole load.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Diagnostic;

/// Everything that was found wrong in a load.
#[derive(Clone, Debug)]
pub struct LoadError {
    pub(super) errors: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) truncated: bool,
    pub(super) files: Vec<PathBuf>,
}

impl LoadError {
    /// The errors, by file and then by position. There is at least one.
    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    /// The warnings, in the same order.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Whether there were more errors than the hundred that are kept.
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// The files that were read or looked for. A change to any of them may mend the load.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut gap = "";
        for error in &self.errors {
            write!(f, "{gap}{error}")?;
            gap = "\n\n";
        }
        if self.truncated {
            write!(f, "\n\nonly the first {} errors are shown", self.errors.len())?;
        }
        Ok(())
    }
}

impl std::error::Error for LoadError {}
