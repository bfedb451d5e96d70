//! Looking again: at a choice, at a guard's test, or at the guards of other branches.

pub(crate) mod pace;
pub(crate) mod test;
pub(crate) mod transition;
pub(crate) mod watcher;
