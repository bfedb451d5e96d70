//! One problem, as it is shown to the author of a file.

use std::fmt;
use std::path::PathBuf;

use super::ErrorKind;
use super::excerpt::{Excerpt, printable};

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
    pub(super) severity: Severity,
    pub(super) kind: ErrorKind,
    pub(super) place: Option<(Location, Excerpt)>,
    pub(super) suggestion: Option<String>,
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
