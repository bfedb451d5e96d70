//! What a file and its includes say, before any node type is looked up.
//!
//! Loading never stops at an error. It gives as much of a [`Document`] as it can, with a
//! [`Report`] for later stages to add to, so that an author sees every mistake at once.

mod expansion;
mod file;
mod load;
mod model;
mod name;
mod node;
mod place;
mod port;
mod subtree;
#[cfg(test)]
mod tests;
mod version;

use std::collections::{BTreeMap, HashSet};

pub(crate) use self::load::Loader;
pub(crate) use self::model::{Direction, Model};
pub(crate) use self::node::{Category, Condition, Node, Sharing};
pub(crate) use self::place::Place;
pub(crate) use self::port::{Binding, Key, Port, Scope};
pub(crate) use self::subtree::External;
pub(crate) use self::version::Version;
use super::diagnostic::{ErrorKind, Report};
use super::source::{Span, Text};

/// A `BehaviorTree` element.
#[derive(Debug)]
pub(crate) struct TreeDef {
    pub(crate) id: Text,
    /// `None` if the element is empty, which has been reported.
    pub(crate) root: Option<Node>,
}

/// The trees and models of a file and all that it includes.
#[derive(Debug, Default)]
pub(crate) struct Document {
    pub(crate) trees: BTreeMap<Box<str>, TreeDef>,
    /// The models of node types, by ID.
    pub(crate) models: BTreeMap<Box<str>, Model>,
    /// The models of subtrees, by ID.
    pub(crate) subtree_models: BTreeMap<Box<str>, Model>,
    /// Whether a file could not be read. It may define any name, so none should be called unknown.
    pub(crate) incomplete: bool,
    /// The first file's `root` tag.
    top: Option<Span>,
    /// The first file's `main_tree_to_execute`.
    main: Option<Text>,
}

impl Document {
    pub(crate) fn tree_ids(&self) -> impl Iterator<Item = &str> {
        self.trees.keys().map(|id| &**id)
    }

    pub(crate) fn has_main(&self) -> bool {
        self.main.is_some()
    }

    /// The ID of the first file's only tree that no tree calls.
    pub(crate) fn uncalled(&self) -> Option<&str> {
        let nodes = self.trees.values().flat_map(|tree| &tree.root).flat_map(Node::walk);
        let called: HashSet<_> =
            nodes.filter_map(|(node, _)| Some(self.callee(node)?.id.as_str())).collect();
        only(self.own_trees().map(|tree| tree.id.as_str()).filter(|id| !called.contains(id)))
    }

    fn own_trees(&self) -> impl Iterator<Item = &TreeDef> {
        let first = self.top.map(|top| top.source);
        self.trees.values().filter(move |tree| first == Some(tree.id.span.source))
    }

    /// The tree to run: the caller's choice, else the first file's `main_tree_to_execute`, else
    /// that file's only tree, else the only tree of all. With `None`, the report has an error.
    pub(crate) fn entry(&self, choice: Option<&str>, report: &mut Report) -> Option<&TreeDef> {
        if let Some(id) = choice {
            return self.find(id, None, report);
        }
        if let Some(main) = &self.main {
            return self.find(main.as_str(), Some(main.span), report);
        }
        let tree = only(self.own_trees()).or_else(|| only(self.trees.values()));
        if tree.is_none() && !self.incomplete {
            let ids: Vec<_> = self.tree_ids().map(str::to_owned).collect();
            let kind =
                if ids.is_empty() { ErrorKind::NoTree } else { ErrorKind::AmbiguousEntry(ids) };
            report.error(self.top, kind);
        }
        tree
    }

    fn find(&self, id: &str, at: Option<Span>, report: &mut Report) -> Option<&TreeDef> {
        let tree = self.trees.get(id);
        if tree.is_none() {
            self.report_unknown(id, at, report);
        }
        tree
    }

    fn report_unknown(&self, id: &str, at: Option<Span>, report: &mut Report) {
        if !self.incomplete {
            report.error(at, ErrorKind::UnknownTree(id.to_owned())).suggest(id, self.tree_ids());
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
