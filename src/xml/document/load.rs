//! Reading a file and its includes, each once.

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::file::ParsedFile;
use super::path::ResolvedPath;
use super::{Category, Document, Version};
use crate::xml::diagnostic::{ErrorKind, Limit, Report};
use crate::xml::limits::Limits;
use crate::xml::read::{self, Decoded};
use crate::xml::source::{Span, Text};

/// The settings of a load.
#[derive(Clone, Debug, Default)]
pub(crate) struct DocumentLoader {
    /// The directory that includes must stay under, once links are followed. It defaults to the
    /// first file's own. The first file is the caller's choice, and may be anywhere.
    pub(crate) root: Option<PathBuf>,
    pub(crate) limits: Limits,
}

impl DocumentLoader {
    pub(crate) fn load_path(&self, path: &Path) -> (Document, Report) {
        let mut load = Load::new(self);
        load.report.add_file(path.to_owned());
        let resolved = ResolvedPath::find(path.to_owned());
        let first = load.report.ok(None, resolved).and_then(|resolved| {
            load.root.get_or_insert_with(|| Ok(resolved.directory().real));
            load.file(&resolved, None, None)
        });
        load.finish(first)
    }

    /// Loads text that diagnostics will call `name`. Its includes are relative to the root.
    pub(crate) fn load_str(&self, name: &str, text: &str) -> (Document, Report) {
        let mut load = Load::new(self);
        let directory = self.root.clone().and_then(|root| ResolvedPath::find(root).ok());
        let spent = load.spend(text.len());
        let first = load.report.ok(None, spent).and_then(|()| {
            load.text(name.into(), &Decoded::from_text(text), directory.as_ref(), None)
        });
        load.finish(first)
    }
}

/// An index into [`Load::loaded`].
type FileId = usize;

enum Visit {
    Open,
    /// With `None`, it could not be read.
    Done(Option<FileId>),
}

struct Load<'a> {
    limits: &'a Limits,
    root: Option<Result<PathBuf, ErrorKind>>,
    report: Report,
    visits: HashMap<PathBuf, Visit>,
    /// Each file and those that it includes, until they are merged.
    loaded: Vec<Option<(ParsedFile, Vec<FileId>)>>,
    incomplete: bool,
    bytes: usize,
    elements: usize,
    includes: usize,
    depth: usize,
}

impl<'a> Load<'a> {
    fn new(loader: &'a DocumentLoader) -> Self {
        Self {
            limits: &loader.limits,
            root: loader.root.clone().map(|root| Ok(ResolvedPath::find(root)?.real)),
            report: Report::default(),
            visits: HashMap::new(),
            loaded: Vec::new(),
            incomplete: false,
            bytes: 0,
            elements: 0,
            includes: 0,
            depth: 0,
        }
    }

    fn file(
        &mut self,
        resolved: &ResolvedPath,
        at: Option<Span>,
        includer: Option<Version>,
    ) -> Option<FileId> {
        match self.visits.get(&resolved.real) {
            Some(Visit::Done(id)) => return *id,
            Some(Visit::Open) => {
                self.report.error(at, ErrorKind::IncludeCycle(resolved.named.clone()));
                return None;
            }
            None => self.visits.insert(resolved.real.clone(), Visit::Open),
        };
        let input = self.read(resolved).map(|bytes| Decoded::from_bytes(&bytes));
        let id = self.report.ok(at, input).and_then(|input| {
            self.text(resolved.named.clone(), &input, Some(&resolved.directory()), includer)
        });
        self.visits.insert(resolved.real.clone(), Visit::Done(id));
        id
    }

    fn read(&mut self, resolved: &ResolvedPath) -> Result<Vec<u8>, ErrorKind> {
        // One byte more than there is room for shows that it is too large.
        let bytes =
            resolved.read(self.limits.bytes.saturating_sub(self.bytes).saturating_add(1))?;
        self.spend(bytes.len())?;
        Ok(bytes)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ErrorKind> {
        self.bytes += bytes;
        self.limits.check(Limit::Bytes, self.bytes)
    }

    fn text(
        &mut self,
        name: PathBuf,
        input: &Decoded,
        directory: Option<&ResolvedPath>,
        includer: Option<Version>,
    ) -> Option<FileId> {
        let source = self.report.add_source(name, input.text.clone());
        let root = read::parse(input, source, self.limits, &mut self.elements)
            .map_err(|(at, kind)| _ = self.report.error(at, kind))
            .ok()?;
        let file = ParsedFile::read(root, includer, self.limits, &mut self.report)?;
        let mut included = Vec::new();
        self.depth += 1;
        for path in &file.includes {
            let id = path.as_ref().and_then(|path| {
                let resolved = self.resolve(path, directory);
                let resolved = self.report.ok(path.span, resolved)?;
                self.file(&resolved, Some(path.span), Some(file.version))
            });
            self.incomplete |= id.is_none();
            included.extend(id);
        }
        self.depth -= 1;
        self.loaded.push(Some((file, included)));
        Some(self.loaded.len() - 1)
    }

    fn resolve(
        &mut self,
        path: &Text,
        directory: Option<&ResolvedPath>,
    ) -> Result<ResolvedPath, ErrorKind> {
        self.includes += 1;
        self.limits.check(Limit::Includes, self.includes)?;
        self.limits.check(Limit::IncludeDepth, self.depth)?;
        let root = self.root.clone().transpose()?;
        let (root, directory) = root.zip(directory).ok_or(ErrorKind::NoIncludeRoot)?;
        let named = directory.join(path.as_str());
        let resolved = ResolvedPath::find_under(named.clone(), &root);
        if !matches!(resolved, Err(ErrorKind::OutsideRoot { .. })) {
            self.report.add_file(named);
        }
        resolved
    }

    /// Merges the files as if each include were pasted in, and later definitions replaced earlier
    /// ones. Going backwards, the first definition wins, so no file needs a second look.
    fn finish(mut self, first: Option<FileId>) -> (Document, Report) {
        let incomplete = self.incomplete || first.is_none();
        let mut document = Document { incomplete, ..Document::default() };
        let mut pending = Vec::from_iter(first);
        while let Some(id) = pending.pop() {
            let Some((file, included)) = self.loaded[id].take() else {
                continue;
            };
            if Some(id) == first {
                (document.top, document.main) = (Some(file.top), file.main);
            }
            for tree in file.trees.into_iter().rev() {
                document.trees.entry(tree.id.value.clone()).or_insert(tree);
            }
            for model in file.models.into_iter().rev() {
                let models = match model.category {
                    Category::SubTree => &mut document.subtree_models,
                    _ => &mut document.models,
                };
                models.entry(model.id.value.clone()).or_insert(model);
            }
            pending.extend(included);
        }
        (document, self.report)
    }
}
