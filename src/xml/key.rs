//! How ports and scripts name a key.

/// The blackboard that a key is looked up from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// That of the node's own tree.
    Local,
    /// The topmost, written `@key`.
    Root,
}

/// A blackboard key, as a file names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key<'a> {
    pub(crate) scope: Scope,
    pub(crate) name: &'a str,
}

impl<'a> Key<'a> {
    /// Reads `key` or `@key`.
    pub(crate) fn parse(text: &'a str) -> Self {
        match text.strip_prefix('@') {
            Some(name) => Self { scope: Scope::Root, name },
            None => Self { scope: Scope::Local, name: text },
        }
    }
}
