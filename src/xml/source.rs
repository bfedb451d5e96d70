//! Places in the files of one load.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// A decoded file, kept so that diagnostics can quote it.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: PathBuf,
    pub(crate) text: Arc<str>,
}

/// The number of a [`Source`], in the order of reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SourceId(pub(crate) usize);

impl SourceId {
    pub(crate) fn span(self, Range { start, end }: Range<usize>) -> Span {
        Span { source: self, start, end }
    }
}

/// A range of bytes in a [`Source`]. Only a diagnostic pays for lines and columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) source: SourceId,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

/// A name or an unescaped value, and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) value: Box<str>,
    pub(crate) span: Span,
}

impl Text {
    pub(crate) fn as_str(&self) -> &str {
        &self.value
    }

    /// A copy for an error to keep.
    pub(crate) fn owned(&self) -> String {
        self.as_str().to_owned()
    }
}
