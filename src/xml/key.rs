//! How ports and scripts name a key.

/// The blackboard that a key is looked up from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum KeyScope {
    /// That of the node's own tree.
    Local,
    /// The topmost, written `@key`.
    Root,
}

/// A blackboard key, as a file names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KeyRef<'a> {
    pub(crate) scope: KeyScope,
    pub(crate) name: &'a str,
}

impl<'a> KeyRef<'a> {
    /// Reads `key` or `@key`.
    pub(crate) fn parse(text: &'a str) -> Self {
        match text.strip_prefix('@') {
            Some(name) => Self { scope: KeyScope::Root, name },
            None => Self { scope: KeyScope::Local, name: text },
        }
    }
}
