//! The bounds on a script.

/// Bytes of source.
pub(super) const MAX_LENGTH: usize = 64 << 10;
/// Levels of parentheses, prefixes, assignments and `?` arms.
pub(super) const MAX_NESTING: usize = 64;
/// Bytes in a joined text, which `s += s` would otherwise double without end.
pub(super) const MAX_TEXT: usize = 64 << 10;
