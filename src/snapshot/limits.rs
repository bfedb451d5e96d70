//! How large a snapshot can be.

pub(super) const MAX_BYTES: usize = 1 << 30;
pub(super) const MAX_AGENTS: usize = 1 << 24;
