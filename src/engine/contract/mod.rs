//! What one kind of node implements, and what it can declare as its tree is built.

pub(crate) mod binder;
pub(crate) mod rule;
pub(crate) mod shape;
pub(crate) mod state;
