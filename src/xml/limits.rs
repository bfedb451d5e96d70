//! The bounds that keep a load quick and small, whatever the files hold.

use super::diagnostic::{ErrorKind, Limit};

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
