//! Trees from files, in the XML of BehaviorTree.CPP 3 and 4, which the Groot editors save.
//!
//! The game names its nodes in a [`Registry`], and a [`Loader`] makes a file into an ordinary
//! [`Tree`](crate::Tree). A [`Watch`] swaps that under running agents when the file is edited.
//! The manual's page on files lists the built-in nodes and the limits.

mod builtin;
mod cpp;
mod diagnostic;
mod document;
mod entity;
mod key;
mod limits;
mod literal;
mod loader;
mod lower;
mod node_type;
mod palette;
mod port;
mod read;
mod registry;
mod rule;
mod script;
mod source;
mod value;
mod watch;

pub use self::diagnostic::{
    Diagnostic, ErrorKind, Limit, LoadError, Location, NameError, Severity,
};
pub use self::literal::LiteralError;
pub use self::loader::{Loaded, Loader};
pub use self::port::{Input, Output, PortError, PortValue, Ports, SUBTREE_KEY_MARK};
pub use self::registry::Registry;
pub use self::script::SyntaxError;
pub use self::watch::Watch;
