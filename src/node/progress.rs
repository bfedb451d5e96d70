//! The answer of a closure that is called on each frame.

use crate::Outcome;

/// What a [`step`](crate::node::step) leaf answers on each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Call again on the next frame.
    #[doc(alias = "PROGRESS")]
    Running,
    /// It cannot begin yet. Start over on the next frame, with a fresh state.
    Blocked,
    /// It has ended.
    #[doc(alias = "SUCCESS", alias = "FAILED")]
    Done(Outcome),
}
