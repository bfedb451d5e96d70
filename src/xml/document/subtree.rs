//! Checks the calls from one tree to another.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::{Category, Document, NodeDef, Version, expansion};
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
            for (node, _) in tree.root.iter().flat_map(NodeDef::walk) {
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

    fn check_call<'a>(&self, call: &'a NodeDef, names: &mut HashSet<&'a str>, report: &mut Report) {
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
}
