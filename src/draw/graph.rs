//! The graph languages. Nodes go by their numbers, so a name is only ever a quoted label.

use std::fmt;

use super::drawing::{Drawing, DrawnNode};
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
    for drawn in drawing.nodes() {
        let (id, label) =
            (drawn.node.id.0, drawn.caption().chars().map(escape).collect::<String>());
        let (open, close) = if drawn.node.is_leaf() { ('(', ')') } else { ('[', ']') };
        writeln!(f, "    n{id}{open}\"{label}\"{close}")?;
        if let Some(parent) = parent(&drawn) {
            writeln!(f, "    n{parent} --> n{id}")?;
        }
        if drawn.is_active {
            writeln!(f, "    style n{id} fill:{ACTIVE_FILL},color:#000")?;
        }
    }
    Ok(())
}

fn write_dot(drawing: &Drawing, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(f, "digraph {{\n    ordering=out;")?;
    for drawn in drawing.nodes() {
        let label =
            drawn.caption().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let (id, outline) = (drawn.node.id.0, if drawn.node.is_leaf() { "ellipse" } else { "box" });
        write!(f, "    n{id} [label=\"{label}\", shape={outline}")?;
        if drawn.is_active {
            write!(f, ", style=filled, fillcolor=\"{ACTIVE_FILL}\"")?;
        }
        writeln!(f, "];")?;
        if let Some(parent) = parent(&drawn) {
            writeln!(f, "    n{parent} -> n{id};")?;
        }
    }
    writeln!(f, "}}")
}

/// The number of the node above, if that is in the drawing.
fn parent(drawn: &DrawnNode) -> Option<u32> {
    Some(drawn.node.parent().filter(|_| drawn.depth > 0)?.id.0)
}
