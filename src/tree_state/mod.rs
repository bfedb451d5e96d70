//! One tree's running state: saving it, and loading it into a tree that may have been edited.

pub(crate) mod mapping;
pub(crate) mod tables;
