//! How a game follows one of its checkpoints.

use crate::migration::store::Stamp;

/// Names a checkpoint that was given to a [`Host`](super::Host). Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Receipt {
    pub(super) stamp: Stamp,
    pub(super) frame: u64,
}

impl Receipt {
    /// The frame that the checkpoint shows.
    pub fn frame(self) -> u64 {
        self.frame
    }
}
