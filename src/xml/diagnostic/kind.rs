//! What can be wrong with a file.

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::Limit;
use crate::BuildError;
use crate::xml::{LiteralError, SyntaxError};

/// What a [`Diagnostic`](super::Diagnostic) is about.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read.
    #[error("cannot read `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file, as it was named.
        path: PathBuf,
        /// What the system said.
        cause: io::ErrorKind,
    },
    /// The path is that of a directory, a pipe or a device.
    #[error("`{}` is not a regular file", .0.display())]
    NotAFile(PathBuf),
    /// A tag holds bytes that are not valid in the named encoding.
    #[error("this is not valid {0}; save the file as UTF-8, or name its encoding in `<?xml ?>`")]
    Encoding(&'static str),
    /// The text is not XML. Holds the parser's account of why.
    #[error("malformed XML: {0}")]
    Malformed(String),
    /// An element has no end tag.
    #[error("`<{0}>` is never closed")]
    Unclosed(String),
    /// An end tag does not match the open element.
    #[error("expected `</{expected}>`, found `</{found}>`")]
    #[non_exhaustive]
    MismatchedTag {
        /// The open element.
        expected: String,
        /// The name in the end tag.
        found: String,
    },
    /// The document type declares entities, which could expand without bound.
    #[error("entity declarations are not allowed")]
    EntityDeclaration,
    /// The input is too large in some way.
    #[error("more than {max} {limit}")]
    #[non_exhaustive]
    LimitExceeded {
        /// What was counted.
        limit: Limit,
        /// The most that is allowed.
        max: usize,
    },
    /// The file is not one `root` element.
    #[error("a file must hold a single top element, `<root>`")]
    ExpectedRoot,
    /// A warning that the format's version had to be inferred. Holds the version taken.
    #[error("`<root>` has no `BTCPP_format`; reading it as version {0}")]
    MissingFormat(u8),
    /// A warning that an element or attribute has no effect.
    #[error("`{0}` means nothing here, and is ignored")]
    Ignored(String),
    /// An attribute is absent or empty.
    #[error("`<{element}>` needs the attribute `{attribute}`")]
    #[non_exhaustive]
    MissingAttribute {
        /// The element's tag.
        element: String,
        /// The attribute that it needs.
        attribute: &'static str,
    },
    /// A node in compact form has an `ID`.
    #[error("`<{0}>` cannot have an `ID`; use `name` to label a node")]
    UnexpectedId(String),
    /// A file has more than one `TreeNodesModel`.
    #[error("a file can hold only one `<TreeNodesModel>`")]
    RepeatedModels,
    /// A name breaks the format's rules.
    #[error("`{name}` is not a valid name: {cause}")]
    #[non_exhaustive]
    BadName {
        /// The name.
        name: String,
        /// The rule that it breaks.
        cause: NameError,
    },
    /// A node or a tree has too many children, or too few.
    #[error("`{node}` takes {}, but has {found}", children(expected))]
    #[non_exhaustive]
    ChildCount {
        /// The node's type.
        node: String,
        /// How many it takes. An end of `usize::MAX` means no bound.
        expected: RangeInclusive<usize>,
        /// How many it has.
        found: usize,
    },
    /// No node type has this name.
    #[error("there is no node type `{0}`")]
    UnknownNode(String),
    /// A warning that a node is taken for the game's own, since its ports or children are not those
    /// of the built-in type of this name.
    #[error("this does not fit the built-in `{0}`, so it is taken for one of the game's nodes")]
    NotBuiltIn(String),
    /// A node is given a port that its type does not have.
    #[error("`{node}` has no port `{port}`")]
    #[non_exhaustive]
    UnknownPort {
        /// The node's type.
        node: String,
        /// The port.
        port: String,
    },
    /// Two ports of different types use one key.
    #[error("the key `{key}` is used as `{earlier}` elsewhere, but as `{later}` here")]
    #[non_exhaustive]
    TypeClash {
        /// The key's name on the board.
        key: String,
        /// The type of the port that came first.
        earlier: &'static str,
        /// The type of this port.
        later: &'static str,
    },
    /// The nodes do not make a tree, as when a guard has no siblings to stop.
    #[error(transparent)]
    Build(Box<BuildError>),
    /// A port without a default was given no value.
    #[error("`{node}` needs the port `{port}`")]
    #[non_exhaustive]
    MissingPort {
        /// The node's type.
        node: String,
        /// The port.
        port: String,
    },
    /// A warning that a port which the node needs is empty. It is the node's error, if that runs.
    #[error("`{node}` cannot run, since its port `{port}` is empty")]
    #[non_exhaustive]
    EmptyPort {
        /// The node's type.
        node: String,
        /// The port's name.
        port: String,
    },
    /// A literal is not of its port's type.
    #[error("bad value for `{port}`: {cause}")]
    #[non_exhaustive]
    BadLiteral {
        /// The port.
        port: String,
        /// Why the text does not fit.
        cause: LiteralError,
    },
    /// A script does not parse.
    #[error("bad script: {0}")]
    Script(SyntaxError),
    /// An include names a ROS package.
    #[error("`ros_pkg` is not supported; give a path relative to this file")]
    RosPackage,
    /// Text that is not from a file has an include, and no root was chosen.
    #[error("includes need a root directory, and none was given")]
    NoIncludeRoot,
    /// An include leads out of the root, by its path or through a link.
    #[error("`{}` is outside the include root `{}`", path.display(), root.display())]
    #[non_exhaustive]
    OutsideRoot {
        /// The file, as it was named.
        path: PathBuf,
        /// The directory that includes must stay under.
        root: PathBuf,
    },
    /// A file includes itself, directly or through others.
    #[error("include cycle: `{}` leads back to this file", .0.display())]
    IncludeCycle(PathBuf),
    /// No tree has this ID.
    #[error("there is no tree `{0}`")]
    UnknownTree(String),
    /// A tree to run was asked for, and the files define none.
    #[error("there is no `<BehaviorTree>` to run")]
    NoTree,
    /// There are several trees, and nothing says which to run.
    #[error("choose a tree, or set `main_tree_to_execute`; there are {}", .0.join(", "))]
    AmbiguousEntry(Vec<String>),
    /// A tree's ID is also the name of a node type.
    #[error("the tree `{0}` has the name of a node type")]
    TreeShadowsNode(String),
    /// A tree calls itself, directly or through others.
    #[error("recursive subtree: `{0}` leads back to this call")]
    RecursiveSubtree(String),
    /// Two subtree calls in one tree have the same `name`.
    #[error("another subtree in this tree is already named `{0}`")]
    RepeatedSubtreeName(String),
}

fn children(count: &RangeInclusive<usize>) -> String {
    match (*count.start(), *count.end()) {
        (0, 0) => "no children".to_owned(),
        (1, 1) => "exactly one child".to_owned(),
        (1, usize::MAX) => "at least one child".to_owned(),
        (min, usize::MAX) => format!("at least {min} children"),
        (min, max) if min == max => format!("exactly {min} children"),
        (min, max) => format!("{min} to {max} children"),
    }
}

/// The rule that a name breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// It has no characters.
    #[error("it is empty")]
    Empty,
    /// It has more bytes than this.
    #[error("it is longer than {0} bytes")]
    TooLong(usize),
    /// It holds this character.
    #[error("it contains {0:?}")]
    Forbidden(char),
    /// The format keeps it for itself.
    #[error("it is reserved")]
    Reserved,
    /// It names a port, and does not begin with a letter.
    #[error("a port must begin with a letter")]
    BadStart,
}
