//! Nodes as users write them, which are a nest of types, and the tree that is built from them.

pub(crate) mod erased;
pub(crate) mod fits;
pub(crate) mod list;
pub(crate) mod node;
pub(crate) mod tree;
