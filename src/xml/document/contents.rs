//! The trees and models that a load has found, and the look-ups among them.

use std::collections::{BTreeMap, HashSet};

use super::model::PortModel;
use super::{Category, Model, NodeDef, Port, Sharing, Version};
use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::source::{Span, Text};

/// A `BehaviorTree` element.
#[derive(Debug)]
pub(crate) struct TreeDef {
    pub(crate) id: Text,
    /// `None` if the element is empty, which has been reported.
    pub(crate) root: Option<NodeDef>,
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
    pub(super) top: Option<Span>,
    /// The first file's `main_tree_to_execute`.
    pub(super) main: Option<Text>,
}

impl Document {
    pub(crate) fn tree_ids(&self) -> impl Iterator<Item = &str> {
        self.trees.keys().map(|id| &**id)
    }

    pub(crate) fn has_main(&self) -> bool {
        self.main.is_some()
    }

    /// The tree that `node` calls, as a `SubTree` or by its bare tag.
    pub(crate) fn callee(&self, node: &NodeDef) -> Option<&TreeDef> {
        let may_call = !node.untyped && matches!(node.category, None | Some(Category::SubTree));
        self.trees.get(node.type_name.as_str()).filter(|_| may_call)
    }

    /// The ports of a subtree call: its own, then the defaults from the subtree's model.
    pub(crate) fn call_ports<'a>(&'a self, call: &'a NodeDef) -> impl Iterator<Item = &'a Port> {
        call.ports.iter().chain(self.omitted_ports(call).filter_map(|port| port.default.as_ref()))
    }

    /// The ports that `call` leaves to the subtree's model, where that has a say.
    pub(super) fn omitted_ports<'a>(
        &'a self,
        call: &'a NodeDef,
    ) -> impl Iterator<Item = &'a PortModel> {
        let applies = call.version == Version::V4 && call.sharing == Sharing::Remapped;
        let model = self.subtree_models.get(call.type_name.as_str()).filter(|_| applies);
        let ports = model.into_iter().flat_map(|model| &model.ports);
        ports.filter(|port| call.port(port.name.as_str()).is_none())
    }

    /// The ID of the first file's only tree that no tree calls.
    pub(crate) fn uncalled(&self) -> Option<&str> {
        let nodes = self.trees.values().flat_map(|tree| &tree.root).flat_map(NodeDef::walk);
        let called: HashSet<_> =
            nodes.filter_map(|(node, _)| Some(self.callee(node)?.id.as_str())).collect();
        let is_uncalled = |tree: &&TreeDef| !called.contains(tree.id.as_str());
        // A project's file has no trees but those that it includes.
        let tree = match self.own_trees().next() {
            Some(_) => only(self.own_trees().filter(is_uncalled)),
            None => only(self.trees.values().filter(is_uncalled)),
        };
        tree.map(|tree| tree.id.as_str())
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

    pub(super) fn report_unknown(&self, id: &str, at: Option<Span>, report: &mut Report) {
        if !self.incomplete {
            report.error(at, ErrorKind::UnknownTree(id.to_owned())).suggest(id, self.tree_ids());
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
