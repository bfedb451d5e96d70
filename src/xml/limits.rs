//! The bounds that keep a load quick and small, whatever the files hold.

use std::fmt;

use super::ErrorKind;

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

/// The limits that a caller may move. The others protect the stack, or keep a load linear.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) bytes: usize,
    pub(crate) elements: usize,
    pub(crate) includes: usize,
    pub(crate) expanded_nodes: usize,
    pub(crate) expanded_depth: usize,
    pub(crate) expanded_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes: 16 << 20,
            elements: 250_000,
            includes: 10_000,
            expanded_nodes: 100_000,
            expanded_depth: 256,
            expanded_bytes: 64 << 20,
        }
    }
}

impl Limits {
    pub(crate) fn max(&self, limit: Limit) -> usize {
        match limit {
            Limit::Bytes => self.bytes,
            Limit::Elements => self.elements,
            Limit::Nesting | Limit::Attributes => 256,
            Limit::Includes => self.includes,
            Limit::IncludeDepth => 64,
            Limit::ExpandedNodes => self.expanded_nodes,
            Limit::ExpandedDepth => self.expanded_depth,
            Limit::ExpandedBytes => self.expanded_bytes,
        }
    }

    pub(crate) fn check(&self, limit: Limit, amount: usize) -> Result<(), ErrorKind> {
        let max = self.max(limit);
        if amount > max { Err(ErrorKind::LimitExceeded { limit, max }) } else { Ok(()) }
    }
}
