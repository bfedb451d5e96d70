//! What a file and its includes say, before any node type is looked up.
//!
//! Loading never stops at an error. It gives as much of a [`Document`] as it can, with a
//! [`Report`](super::diagnostic::Report) for later stages to add to, so that an author sees every
//! mistake at once.

mod condition;
mod contents;
mod expansion;
mod file;
mod load;
mod model;
mod name;
mod node;
mod path;
mod port;
mod subtree;
#[cfg(test)]
mod tests;
mod version;

pub(crate) use self::condition::Condition;
pub(crate) use self::contents::{Document, TreeDef};
pub(crate) use self::load::DocumentLoader;
pub(crate) use self::model::{Direction, Model};
pub(crate) use self::node::{Category, NodeDef, Sharing};
pub(crate) use self::path::ResolvedPath;
pub(crate) use self::port::{Binding, Port};
pub(crate) use self::subtree::External;
pub(crate) use self::version::Version;
