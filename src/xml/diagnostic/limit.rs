//! The quantities that a file can have too much of.

use std::fmt;

/// A quantity that a load bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in a file and all that it includes.
    Bytes,
    /// Elements in a file and all that it includes.
    Elements,
    /// Levels of elements in one file.
    Nesting,
    /// Attributes on one element, or ports in one model.
    Attributes,
    /// `include` elements in a file and all that it includes.
    Includes,
    /// Levels of files that include one another.
    IncludeDepth,
    /// Nodes in one tree, with its subtrees expanded.
    ExpandedNodes,
    /// Levels of nodes in one tree, with its subtrees expanded.
    ExpandedDepth,
    /// Bytes of names, ports and scripts in one tree, with its subtrees expanded.
    ExpandedBytes,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bytes => "bytes of XML",
            Self::Elements => "elements",
            Self::Nesting => "levels of nested elements",
            Self::Attributes => "attributes or ports on one element",
            Self::Includes => "includes",
            Self::IncludeDepth => "levels of nested includes",
            Self::ExpandedNodes => "nodes once subtrees are expanded",
            Self::ExpandedDepth => "levels of nodes once subtrees are expanded",
            Self::ExpandedBytes => "bytes of ports and scripts once subtrees are expanded",
        })
    }
}
