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

mod drawing;
mod graph;
mod text;

pub use self::drawing::Drawing;
pub use self::graph::{dot, mermaid};
pub use self::text::text;
