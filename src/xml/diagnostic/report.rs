//! Collecting the problems of one load, so that they can be shown together.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::excerpt::Excerpt;
use super::{Diagnostic, ErrorKind, LoadError, Location, Severity, nearest};
use crate::xml::entity::raw_offset;
use crate::xml::script::SpannedError;
use crate::xml::source::{Source, SourceId, Span, Text};

/// How many errors are kept, and how many warnings.
const MAX_KEPT: usize = 100;

/// The files of a load, and what each stage has found wrong with them.
///
/// A problem that is reported again, as for each instance of a subtree, is kept once.
#[derive(Debug, Default)]
pub(crate) struct Report {
    sources: Vec<Source>,
    files: BTreeSet<PathBuf>,
    errors: Problems,
    warnings: Problems,
}

impl Report {
    pub(crate) fn add_source(&mut self, name: PathBuf, text: Arc<str>) -> SourceId {
        self.sources.push(Source { name, text });
        SourceId(self.sources.len() - 1)
    }

    pub(crate) fn add_file(&mut self, path: PathBuf) {
        self.files.insert(path);
    }

    /// The files that were read or looked for: those that a hot reload must watch.
    pub(crate) fn files(&self) -> &BTreeSet<PathBuf> {
        &self.files
    }

    pub(crate) fn error(&mut self, at: impl Into<Option<Span>>, kind: ErrorKind) -> Reported<'_> {
        self.errors.add(at.into(), kind)
    }

    pub(crate) fn warn(&mut self, at: Span, kind: ErrorKind) -> Reported<'_> {
        self.warnings.add(Some(at), kind)
    }

    /// Reports the error of `result`, if it has one.
    pub(crate) fn ok<T>(
        &mut self,
        at: impl Into<Option<Span>>,
        result: Result<T, ErrorKind>,
    ) -> Option<T> {
        result.map_err(|kind| _ = self.error(at, kind)).ok()
    }

    /// Like [`ok`](Self::ok), for the result of compiling the script in the attribute `source`.
    pub(crate) fn ok_script<T>(
        &mut self,
        source: &Text,
        result: Result<T, SpannedError>,
    ) -> Option<T> {
        let report = |(part, error)| {
            self.error(self.span_within(source, part), ErrorKind::Script(error));
        };
        result.map_err(report).ok()
    }

    /// Where `part` of an attribute's value was written, allowing for its entities.
    pub(crate) fn span_within(&self, text: &Text, part: Range<usize>) -> Span {
        let Span { source, start, end } = text.span;
        let raw = &self.sources[source.0].text[start..end];
        source.span(start + raw_offset(raw, part.start)..start + raw_offset(raw, part.end))
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.errors.kept.is_empty()
    }

    /// Whether further errors would be dropped, so that a costly search for them can stop.
    pub(crate) fn is_full(&self) -> bool {
        self.errors.truncated
    }

    /// Ends the load, with its warnings if there was no error.
    pub(crate) fn finish(self) -> Result<Vec<Diagnostic>, LoadError> {
        let truncated = self.errors.truncated;
        let errors = self.errors.locate(Severity::Error, &self.sources);
        let warnings = self.warnings.locate(Severity::Warning, &self.sources);
        if errors.is_empty() {
            return Ok(warnings);
        }
        Err(LoadError { errors, warnings, truncated, files: self.files.into_iter().collect() })
    }
}

/// A problem that was just reported.
#[derive(Debug)]
pub(crate) struct Reported<'a>(Option<&'a mut Problem>);

impl Reported<'_> {
    /// Offers the candidate nearest to `name`. It costs nothing if the problem was not kept.
    pub(crate) fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) {
        if let Some(problem) = self.0 {
            problem.suggestion = nearest(name, candidates).map(str::to_owned);
        }
    }
}

#[derive(Debug)]
struct Problem {
    at: Option<Span>,
    kind: ErrorKind,
    suggestion: Option<String>,
}

#[derive(Debug, Default)]
struct Problems {
    kept: Vec<Problem>,
    truncated: bool,
}

impl Problems {
    fn add(&mut self, at: Option<Span>, kind: ErrorKind) -> Reported<'_> {
        if self.truncated || self.kept.iter().any(|old| old.at == at && old.kind == kind) {
            return Reported(None);
        }
        if self.kept.len() == MAX_KEPT {
            self.truncated = true;
            return Reported(None);
        }
        self.kept.push(Problem { at, kind, suggestion: None });
        Reported(self.kept.last_mut())
    }

    fn locate(mut self, severity: Severity, sources: &[Source]) -> Vec<Diagnostic> {
        // In order, one pass over each file finds every line and column.
        self.kept.sort_by_key(|problem| problem.at);
        let mut cursor = Cursor::start(SourceId(0));
        let diagnose = |Problem { at, kind, suggestion }| {
            let place = at.map(|span| cursor.advance(span, sources));
            Diagnostic { severity, kind, place, suggestion }
        };
        self.kept.into_iter().map(diagnose).collect()
    }
}

struct Cursor {
    source: SourceId,
    offset: usize,
    line: usize,
    column: usize,
}

impl Cursor {
    fn start(source: SourceId) -> Self {
        Self { source, offset: 0, line: 1, column: 1 }
    }

    fn advance(&mut self, span: Span, sources: &[Source]) -> (Location, Excerpt) {
        if span.source != self.source {
            *self = Self::start(span.source);
        }
        let Source { name, text } = &sources[span.source.0];
        for c in text[self.offset..span.start].chars() {
            (self.line, self.column) = match c {
                '\n' => (self.line + 1, 1),
                _ => (self.line, self.column + 1),
            };
        }
        self.offset = span.start;
        let location = Location { file: name.clone(), line: self.line, column: self.column };
        (location, Excerpt::new(text, span.start..span.end))
    }
}
