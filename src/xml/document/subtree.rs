//! Calls from one tree to another.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::model::PortModel;
use super::node::Sharing;
use super::port::Port;
use super::{Category, Document, Node, TreeDef, Version, expansion};
use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::limits::Limits;

/// What a name means outside the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum External {
    Unknown,
    /// A node type, which no tree may be named after.
    NodeType,
    /// Something that a `SubTree` may call if the files have no such tree.
    Tree,
}

impl Document {
    /// The tree that `node` calls, as a `SubTree` or by its bare tag.
    pub(crate) fn callee(&self, node: &Node) -> Option<&TreeDef> {
        let may_call = !node.untyped && matches!(node.category, None | Some(Category::SubTree));
        self.trees.get(node.type_name.as_str()).filter(|_| may_call)
    }

    /// The ports of a subtree call: its own, then the defaults from the subtree's model.
    pub(crate) fn call_ports<'a>(&'a self, call: &'a Node) -> impl Iterator<Item = &'a Port> {
        call.ports.iter().chain(self.omitted_ports(call).filter_map(|port| port.default.as_ref()))
    }

    /// Checks every subtree call, and the size that every tree would have, without expanding any.
    ///
    /// Returns whether trees are safe to expand: none is recursive or beyond the limits. That can
    /// be so despite other errors, and then the lowering may go on to find its own.
    #[must_use]
    pub(crate) fn check_subtrees(
        &self,
        limits: &Limits,
        external: impl Fn(&str) -> External,
        report: &mut Report,
    ) -> bool {
        for tree in self.trees.values() {
            if external(tree.id.as_str()) == External::NodeType {
                report.error(tree.id.span, ErrorKind::TreeShadowsNode(tree.id.owned()));
            }
            let mut names = HashSet::new();
            for (node, _) in tree.root.iter().flat_map(Node::walk) {
                let id = &node.type_name;
                if self.callee(node).is_some() {
                    self.check_call(node, &mut names, report);
                } else if node.category == Some(Category::SubTree)
                    && !node.untyped
                    && external(id.as_str()) != External::Tree
                {
                    self.report_unknown(id.as_str(), Some(id.span), report);
                }
            }
        }
        expansion::check(self, limits, report)
    }

    fn check_call<'a>(&self, call: &'a Node, names: &mut HashSet<&'a str>, report: &mut Report) {
        if report.is_full() {
            return;
        }
        call.check_children(Category::SubTree.children(), report);
        if let Some(name) = &call.name
            && call.version == Version::V4
            && !names.insert(name.as_str())
        {
            report.error(name.span, ErrorKind::RepeatedSubtreeName(name.owned()));
        }
        for port in self.omitted_ports(call).filter(|port| port.default.is_none()) {
            let (node, port) = (call.type_name.owned(), port.name.owned());
            report.error(call.type_name.span, ErrorKind::MissingPort { node, port });
        }
    }

    /// The ports that `call` leaves to the subtree's model, where that has a say.
    fn omitted_ports<'a>(&'a self, call: &'a Node) -> impl Iterator<Item = &'a PortModel> {
        let applies = call.version == Version::V4 && call.sharing == Sharing::Remapped;
        let model = self.subtree_models.get(call.type_name.as_str()).filter(|_| applies);
        let ports = model.into_iter().flat_map(|model| &model.ports);
        ports.filter(|port| call.port(port.name.as_str()).is_none())
    }
}
