//! The causes behind [`Halt::Error`], which is too small to carry one.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use super::scope::Scope;
use crate::Halt;
use crate::base::unwind::Panic;
use crate::model::label::{NodeId, Span};
use crate::model::node_map::NodeMap;
use crate::model::outline::NodeRef;

/// Why a node ended with [`Halt::Error`], and which node it was.
#[derive(Clone, Debug)]
pub struct TreeError {
    node: NodeRef,
    cause: Cause,
}

impl TreeError {
    pub(crate) fn new(node: NodeRef, cause: Cause) -> Self {
        Self { node, cause }
    }

    /// The node where the error began.
    pub fn node(&self) -> &NodeRef {
        &self.node
    }

    /// Whether the node panicked.
    pub fn is_panic(&self) -> bool {
        matches!(self.cause, Cause::Panic(_))
    }

    /// The error that the node gave, if it gave one. After a restore only its message is left.
    pub fn cause(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        match &self.cause {
            Cause::Given(error) => Some(&**error),
            Cause::Panic(_) | Cause::Unstated => None,
        }
    }
}

impl fmt::Display for TreeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.node, self.cause)
    }
}

impl Error for TreeError {
    /// The cause is part of the message, so the chain goes on from what lies behind it.
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause()?.source()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Unstated,
    Given(Arc<dyn Error + Send + Sync>),
    Panic(Arc<str>),
}

impl Cause {
    pub(crate) fn given(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Given(error.into().into())
    }

    pub(crate) fn of_panic(panic: &Panic) -> Self {
        Self::Panic(panic.message().into())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unstated => f.write_str("ended with an error"),
            Self::Given(error) => error.fmt(f),
            Self::Panic(message) => write!(f, "panicked: {message}"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Faults {
    /// Errors on their way up, oldest first, by the node where each began.
    pub(crate) rising: Vec<(NodeId, Cause)>,
    /// Causes that a running node has stated, and may yet end with.
    pub(crate) stated: NodeMap<Cause>,
    /// The last error that an `on_error` caught.
    pub(crate) caught: Option<(NodeId, Cause)>,
}

impl Scope<'_> {
    fn in_faults<T>(&self, work: impl FnOnce(&mut Faults) -> Option<T>) -> Option<T> {
        self.in_ledger(|ledger| work(ledger.faults.as_mut()?))
    }

    /// Keeps `cause` in case `node` ends with the `Halt::Error` that this returns.
    pub(crate) fn state_cause(&self, node: NodeId, cause: Cause) -> Halt {
        self.ledger(|ledger| {
            let faults = ledger.faults.get_or_insert_default();
            faults.stated.insert(node, cause)
        });
        Halt::Error
    }

    /// Forgets a cause from an earlier run of `node`, which did not end with it.
    #[inline]
    pub(crate) fn retract_cause(&self, node: NodeId) {
        self.in_faults(|faults| faults.stated.remove(node));
    }

    /// The root of `span` ends with an error, which is its own unless a descendant's is rising.
    pub(crate) fn blame(&self, span: Span) -> Halt {
        self.ledger(|ledger| {
            let faults = ledger.faults.get_or_insert_default();
            let stated = faults.stated.remove(span.start);
            if !faults.rising.iter().any(|&(node, _)| span.contains(node)) {
                let cause = stated.unwrap_or(Cause::Unstated);
                faults.rising.push((span.start, cause));
            }
        });
        Halt::Error
    }

    /// Stops the errors from `span` from rising, and returns the oldest.
    pub(crate) fn take_fault(&self, span: Span) -> Option<(NodeId, Cause)> {
        self.in_faults(|faults| {
            let taken = faults.rising.extract_if(.., |(node, _)| span.contains(*node));
            taken.reduce(|oldest, _| oldest)
        })
    }

    pub(crate) fn forget_faults(&self, span: Span) {
        self.take_fault(span);
    }

    pub(crate) fn catch_fault(&self, span: Span) {
        let fault = self.take_fault(span);
        self.in_faults(|faults| std::mem::replace(&mut faults.caught, fault));
    }

    pub(crate) fn caught_error(&self) -> Option<TreeError> {
        let (node, cause) = self.in_faults(|faults| faults.caught.clone())?;
        Some(TreeError::new(self.node_ref(node), cause))
    }
}
