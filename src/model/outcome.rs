//! How a node ends.

use serde::{Deserialize, Serialize};

/// How a node ended. It is a `Result`, so `?` works in leaves.
pub type Outcome = Result<(), Halt>;

/// Why a node did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Halt {
    /// The node was asked to stop. If nobody asked, its parent reads this as `Failed`.
    #[error("stopped")]
    Stopped,
    /// A fault. Only [`on_error`](crate::Decorate::on_error) catches it; otherwise it ends the
    /// tree, and [`Exit::error`](crate::Exit::error) has the cause and the node.
    #[error("error")]
    Error,
    /// The agent was stopped silently, to live on elsewhere. Only an [`Exit`](crate::Exit) says
    /// this: from a leaf it reads as `Failed`.
    #[error("suspended")]
    Suspended,
    // The ordinary ones come last, next to `Ok`, so that one comparison finds them.
    /// The node did not apply. Composites pass over it, and are skipped if all their children are.
    #[error("skipped")]
    Skipped,
    /// An ordinary failure, which a selector answers by trying its next child.
    #[error("failed")]
    Failed,
}

/// Whether a node has succeeded, failed or been skipped.
#[inline(always)]
pub(crate) fn is_ordinary(outcome: Outcome) -> bool {
    // Arithmetic, since a `match` here and the caller's next one would be merged into a jump table.
    let rank = match outcome {
        Ok(()) => Halt::Failed as u8 + 1,
        Err(halt) => halt as u8,
    };
    rank >= Halt::Skipped as u8
}

/// What a closure may answer with: `()` succeeds, a `bool` succeeds or fails, and an [`Outcome`]
/// is itself.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an answer that a node understands",
    note = "return `()`, a `bool` or an `Outcome`"
)]
pub trait IntoOutcome: Answer {}

impl IntoOutcome for () {}
impl IntoOutcome for bool {}
impl IntoOutcome for Outcome {}

pub(crate) trait Answer {
    fn into_outcome(self) -> Outcome;
}

impl Answer for () {
    #[inline]
    fn into_outcome(self) -> Outcome {
        Ok(())
    }
}

impl Answer for bool {
    #[inline]
    fn into_outcome(self) -> Outcome {
        if self { Ok(()) } else { Err(Halt::Failed) }
    }
}

impl Answer for Outcome {
    #[inline]
    fn into_outcome(self) -> Outcome {
        self
    }
}
