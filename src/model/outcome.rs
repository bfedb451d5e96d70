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

/// Converts nothing. It is here for the compiler's message when `?` meets another error: turn that
/// into a `Halt` with [`OrHalt`](crate::OrHalt). A game can still convert errors of its own:
///
/// ```standalone_crate
/// use arborway::{prelude::*, testing::Trial};
///
/// struct NoGold;
///
/// impl From<NoGold> for Halt {
///     fn from(_: NoGold) -> Self { Self::Failed }
/// }
///
/// let buy = action("buy", async |_: Cx<()>| Err(NoGold)?);
/// assert_eq!(Trial::new(buy, ()).finish(), Err(Halt::Failed));
/// ```
// The bound is on `Halt`, so rustc rules this out before it knows `E`. One on `E` would leave the
// error type of `async { ..?; Ok(()) }.await?` ambiguous.
#[doc(hidden)]
impl<E> From<E> for Halt
where
    Halt: ChosenFor<E>,
{
    fn from(error: E) -> Self {
        Self::chosen_for(error)
    }
}

/// Has no implementations, since only the leaf knows whether an error is a failure or a fault.
#[diagnostic::on_unimplemented(
    message = "`{E}` does not say how a node ends",
    // After a `?`, the label is all that rustc shows of this.
    label = "write `.or_fail()?` for an ordinary failure, or `.or_error()?` for a fault that keeps this error"
)]
trait ChosenFor<E> {
    fn chosen_for(error: E) -> Halt;
}

/// `Future<Output = Outcome>`, with a message for a future that ends with anything else.
#[diagnostic::on_unimplemented(
    message = "an async node must end with an `Outcome`, which carries no value",
    label = "this must end with `Ok(())` or an `Err(Halt)`",
    note = "to pass a value on, keep it in the agent with `cx.with` or on the board with `cx.set`, or use a `routine`, where it is an ordinary variable",
    note = "to turn another error into a `Halt`, write `.or_fail()` or `.or_error()`"
)]
pub(crate) trait EndsWithOutcome: Future {
    fn outcome(output: Self::Output) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl<F: Future<Output = Outcome>> EndsWithOutcome for F {
    fn outcome(output: Outcome) -> Outcome {
        output
    }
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

/// How a node ends when a run that it is in, or that it `is_top` of, ends with `outcome`.
pub(crate) fn outcome_within(outcome: Outcome, is_top: bool) -> Outcome {
    if is_top || outcome == Err(Halt::Suspended) { outcome } else { Err(Halt::Stopped) }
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
