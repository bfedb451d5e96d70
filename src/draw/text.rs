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
    for shape in drawing.shapes() {
        if shape.depth > 0 {
            margin.truncate(shape.depth - 1);
            let (branch, below) =
                if shape.is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            write!(f, "{}{branch}", margin.concat())?;
            margin.push(below);
        }
        writeln!(f, "{}{}", shape.caption(), if shape.is_active { " *" } else { "" })?;
    }
    Ok(())
}
