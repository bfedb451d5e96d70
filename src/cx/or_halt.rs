//! Turning foreign results into outcomes.

use std::error::Error;
use std::fmt::Display;

use super::notes::fail_with_no_reason;
use crate::Halt;
use crate::engine::context::scope::{Scope, reveal, with_current};
use crate::model::tree_error::Cause;

type BoxError = Box<dyn Error + Send + Sync>;

/// Turns a `None`, a `false` or an `Err` into a [`Halt`], ready for `?`.
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// let read_order = action("read order", async |cx: Cx<Option<&str>>| {
///     let order = cx.with(|order, _| *order).or_fail()?;
///     let count: u32 = order.parse().or_error()?;
///     (count > 0).or_fail()
/// });
/// assert_eq!(Trial::new(read_order.clone(), None).finish(), Err(Halt::Failed));
///
/// let mut trial = Trial::new(read_order, Some("many"));
/// assert_eq!(trial.finish(), Err(Halt::Error));
/// let error = trial.error().unwrap();
/// assert_eq!(error.to_string(), "trial/read order: invalid digit found in string");
/// ```
pub trait OrHalt<T, E>: Fallible<T, E> {
    /// An ordinary failure.
    fn or_fail(self) -> Result<T, Halt> {
        self.into_result().map_err(|_| fail_with_no_reason())
    }

    /// An ordinary failure, with a [reason](Halt::failed_because) for the agent's story. To give an error's
    /// own text, write `.map_err(Halt::failed_because)`.
    fn or_fail_because(self, reason: impl Display) -> Result<T, Halt> {
        self.into_result().map_err(|_| Halt::failed_because(reason))
    }

    /// A fault. If the node ends with it, its cause arrives in the [`Exit`](crate::Exit).
    fn or_error(self) -> Result<T, Halt>
    where
        E: Into<BoxError>,
    {
        self.into_result().map_err(raise)
    }
}

impl<T, E> OrHalt<T, E> for Result<T, E> {}
impl<T> OrHalt<T, &'static str> for Option<T> {}
impl OrHalt<(), &'static str> for bool {}

trait Fallible<T, E>: Sized {
    fn into_result(self) -> Result<T, E>;
}

impl<T, E> Fallible<T, E> for Result<T, E> {
    fn into_result(self) -> Self {
        self
    }
}

impl<T> Fallible<T, &'static str> for Option<T> {
    fn into_result(self) -> Result<T, &'static str> {
        self.ok_or("a value is missing")
    }
}

impl Fallible<(), &'static str> for bool {
    fn into_result(self) -> Result<(), &'static str> {
        self.then_some(()).ok_or("a requirement does not hold")
    }
}

/// States `error` as the cause of the `Halt::Error` that this returns.
#[cold]
pub(crate) fn raise(error: impl Into<BoxError>) -> Halt {
    let cause = Cause::given(error);
    let state = |scope: &Scope<'_>| {
        scope.leaf.require_care();
        scope.state_cause(scope.acting.get(), cause)
    };
    // A routine's own code has the scope hidden.
    reveal(|| with_current(|scope| scope.map_or(Halt::Error, state)))
}
