//! Indented lines.

use std::fmt;

use super::Drawing;
use crate::NodeRef;

/// Draws `root` and all below it as indented lines. Active nodes end with `*`.
pub fn text(root: NodeRef) -> Drawing {
    Drawing::new(root, write)
}

fn write(drawing: &Drawing, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // What runs down the margin beneath each ancestor but the root.
    let mut margin = Vec::new();
    for drawn in drawing.nodes() {
        if drawn.depth > 0 {
            margin.truncate(drawn.depth - 1);
            let (branch, below) =
                if drawn.is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            write!(f, "{}{branch}", margin.concat())?;
            margin.push(below);
        }
        writeln!(f, "{}{}", drawn.caption(), if drawn.is_active { " *" } else { "" })?;
    }
    Ok(())
}
