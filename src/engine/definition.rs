//! A built tree.

use std::sync::Arc;

use super::coast::Coasters;
use super::erased::Erased;
use crate::model::outline::Outline;

/// A built tree, with its agent and world types forgotten.
pub(crate) struct Definition {
    pub(crate) root: Erased,
    pub(crate) outline: Arc<Outline>,
    pub(super) coasters: Coasters,
}
