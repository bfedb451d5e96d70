//! Pictures of a tree: indented text, Mermaid and Graphviz's DOT.
//!
//! Names stay text in each, whatever they hold.
//!
//! ```
//! use arborway::{draw, prelude::*, testing::FRAME};
//!
//! let tree: Tree<()> = Tree::new("wolf", selector((fail().named("hunt"), idle())));
//! let mut stage = Stage::new();
//! let wolf = stage.spawn(&tree, ());
//! stage.tick(&mut (), FRAME);
//!
//! let picture = draw::text(tree.root()).active(stage.running(wolf));
//! assert_eq!(picture.to_string(), "selector *\n├─ hunt (fail)\n└─ idle *\n");
//! ```

mod graph;
mod text;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use crate::NodeRef;
use crate::model::label::NodeId;

/// Draws `root` and all below it as indented lines. Active nodes end with `*`.
pub fn text(root: NodeRef) -> Drawing {
    Drawing::new(root, text::write)
}

/// Draws `root` and all below it as a Mermaid flowchart. Active nodes are filled.
pub fn mermaid(root: NodeRef) -> Drawing {
    Drawing::new(root, graph::mermaid)
}

/// Draws `root` and all below it in Graphviz's DOT. Active nodes are filled.
#[doc(alias = "graphviz")]
pub fn dot(root: NodeRef) -> Drawing {
    Drawing::new(root, graph::dot)
}

type Pen = fn(&Drawing, &mut fmt::Formatter<'_>) -> fmt::Result;

/// A picture of a tree, which is made by displaying it.
#[derive(Clone, Debug)]
#[must_use = "a drawing does nothing until it is displayed"]
pub struct Drawing {
    root: NodeRef,
    active: HashSet<NodeId>,
    pen: Pen,
}

impl Drawing {
    fn new(root: NodeRef, pen: Pen) -> Self {
        Self { root, active: HashSet::new(), pen }
    }

    /// Marks these nodes, such as those from [`Stage::running`](crate::Stage::running). Nodes of
    /// other trees are ignored.
    pub fn active(mut self, nodes: impl IntoIterator<Item = NodeRef>) -> Self {
        let own = nodes.into_iter().filter(|node| Arc::ptr_eq(&node.outline, &self.root.outline));
        self.active.extend(own.map(|node| node.id));
        self
    }

    /// Every node, parents first.
    fn shapes(&self) -> impl Iterator<Item = Shape> {
        let mut pending = vec![(self.root.clone(), 0, true)];
        std::iter::from_fn(move || {
            let (node, depth, is_last) = pending.pop()?;
            let children: Vec<_> = node.children().collect();
            let from_last = children.into_iter().rev().enumerate();
            pending.extend(from_last.map(|(place, child)| (child, depth + 1, place == 0)));
            Some(Shape { is_active: self.active.contains(&node.id), node, depth, is_last })
        })
    }
}

impl fmt::Display for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.pen)(self, f)
    }
}

/// A node, and its place in a drawing.
struct Shape {
    node: NodeRef,
    depth: usize,
    /// Whether no sibling follows it.
    is_last: bool,
    is_active: bool,
}

impl Shape {
    /// Its name, and its kind if that says more, on one line.
    fn caption(&self) -> String {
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
