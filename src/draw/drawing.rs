//! The nodes to be drawn, whatever the language.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use crate::NodeRef;
use crate::model::node_id::NodeId;

type Render = fn(&Drawing, &mut fmt::Formatter<'_>) -> fmt::Result;

/// A picture of a tree, which is made by displaying it.
#[derive(Clone, Debug)]
#[must_use = "a drawing does nothing until it is displayed"]
pub struct Drawing {
    root: NodeRef,
    active: HashSet<NodeId>,
    render: Render,
}

impl Drawing {
    pub(super) fn new(root: NodeRef, render: Render) -> Self {
        Self { root, active: HashSet::new(), render }
    }

    /// Marks these nodes, such as those from [`Stage::running`](crate::Stage::running). Nodes of
    /// other trees are ignored.
    pub fn active(mut self, nodes: impl IntoIterator<Item = NodeRef>) -> Self {
        let own = nodes.into_iter().filter(|node| Arc::ptr_eq(&node.outline, &self.root.outline));
        self.active.extend(own.map(|node| node.id));
        self
    }

    /// Every node, parents first.
    pub(super) fn nodes(&self) -> impl Iterator<Item = DrawnNode> {
        let mut pending = vec![(self.root.clone(), 0, true)];
        std::iter::from_fn(move || {
            let (node, depth, is_last) = pending.pop()?;
            let children: Vec<_> = node.children().collect();
            let from_last = children.into_iter().rev().enumerate();
            pending.extend(from_last.map(|(place, child)| (child, depth + 1, place == 0)));
            Some(DrawnNode { is_active: self.active.contains(&node.id), node, depth, is_last })
        })
    }
}

impl fmt::Display for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.render)(self, f)
    }
}

/// A node, and its place in a drawing.
pub(super) struct DrawnNode {
    pub(super) node: NodeRef,
    pub(super) depth: usize,
    /// Whether no sibling follows it.
    pub(super) is_last: bool,
    pub(super) is_active: bool,
}

impl DrawnNode {
    /// Its name, and its kind if that says more, on one line.
    pub(super) fn caption(&self) -> String {
        let (name, kind) = (self.node.name(), self.node.kind());
        let caption = if name == kind { name.to_owned() } else { format!("{name} ({kind})") };
        caption.chars().fold(String::new(), |mut line, c| {
            if c.is_control() {
                line.extend(c.escape_default());
            } else {
                line.push(c);
            }
            line
        })
    }
}
