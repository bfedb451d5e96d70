//! The graph languages. Nodes go by their numbers, so a name is only ever a quoted label.

use std::fmt;

use super::drawing::{Drawing, Shape};
use crate::NodeRef;

const ACTIVE_FILL: &str = "#ffe08a";

/// Draws `root` and all below it as a Mermaid flowchart. Active nodes are filled.
pub fn mermaid(root: NodeRef) -> Drawing {
    Drawing::new(root, write_mermaid)
}

/// Draws `root` and all below it in Graphviz's DOT. Active nodes are filled.
#[doc(alias = "graphviz")]
pub fn dot(root: NodeRef) -> Drawing {
    Drawing::new(root, write_dot)
}

fn write_mermaid(drawing: &Drawing, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // Mermaid reads HTML and Markdown even between quotes.
    let escape = |c: char| match c {
        ' ' | '(' | ')' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    writeln!(f, "flowchart TD")?;
    for shape in drawing.shapes() {
        let (id, label) =
            (shape.node.id.0, shape.caption().chars().map(escape).collect::<String>());
        let (open, close) = if shape.node.is_leaf() { ('(', ')') } else { ('[', ']') };
        writeln!(f, "    n{id}{open}\"{label}\"{close}")?;
        if let Some(parent) = parent(&shape) {
            writeln!(f, "    n{parent} --> n{id}")?;
        }
        if shape.is_active {
            writeln!(f, "    style n{id} fill:{ACTIVE_FILL},color:#000")?;
        }
    }
    Ok(())
}

fn write_dot(drawing: &Drawing, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(f, "digraph {{\n    ordering=out;")?;
    for shape in drawing.shapes() {
        let label =
            shape.caption().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let (id, outline) = (shape.node.id.0, if shape.node.is_leaf() { "ellipse" } else { "box" });
        write!(f, "    n{id} [label=\"{label}\", shape={outline}")?;
        if shape.is_active {
            write!(f, ", style=filled, fillcolor=\"{ACTIVE_FILL}\"")?;
        }
        writeln!(f, "];")?;
        if let Some(parent) = parent(&shape) {
            writeln!(f, "    n{parent} -> n{id};")?;
        }
    }
    writeln!(f, "}}")
}

/// The number of the node above, if that is in the drawing.
fn parent(shape: &Shape) -> Option<u32> {
    Some(shape.node.parent().filter(|_| shape.depth > 0)?.id.0)
}
