//! Errors and warnings, with their place in the file.

mod excerpt;
mod kind;
mod report;
mod suggest;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use excerpt::{Excerpt, printable};
pub use kind::{ErrorKind, NameError};
pub(crate) use report::Report;
pub(crate) use suggest::nearest;

/// Whether a [`Diagnostic`] fails the load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The file is refused.
    Error,
    /// The file loads, but may not mean what its author thinks.
    Warning,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the caller named it or as includes lead to it from there.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", printable(self.file.display()), self.line, self.column)
    }
}

/// One problem in a file.
///
/// It displays as a compiler's would, and is safe to print whatever the file holds:
///
/// ```text
/// error: there is no tree `Patrl`
///  --> guard.xml:3:18
///   |
/// 3 |     <SubTree ID="Patrl"/>
///   |                  ^^^^^
///   = did you mean `Patrol`?
/// ```
#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    kind: ErrorKind,
    place: Option<(Location, Excerpt)>,
    suggestion: Option<String>,
}

impl Diagnostic {
    /// Whether this fails the load.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// Where it is wrong, unless no line is to blame, as when the file cannot be opened.
    pub fn location(&self) -> Option<&Location> {
        self.place.as_ref().map(|(location, _)| location)
    }

    /// A known name that is close to the one written.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(f, "{severity}: {}", printable(&self.kind))?;
        let number = self.location().map_or_else(String::new, |at| at.line.to_string());
        let gutter = " ".repeat(number.len());
        if let Some((location, Excerpt { line, marker })) = &self.place {
            write!(f, "\n{gutter}--> {location}\n{gutter} |")?;
            write!(f, "\n{number} | {line}\n{gutter} | {marker}")?;
        }
        if let Some(name) = &self.suggestion {
            write!(f, "\n{gutter} = did you mean `{}`?", printable(name))?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// Everything that was found wrong in a load.
#[derive(Clone, Debug)]
pub struct LoadError {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    truncated: bool,
    files: Vec<PathBuf>,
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
