//! The causes behind [`Halt::Error`](crate::Halt::Error), which is too small to carry one.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use super::outline::NodeRef;
use crate::base::unwind::Panic;

/// Why a node ended with [`Halt::Error`](crate::Halt::Error), and which node it was.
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

    /// What it displays after the node.
    pub(crate) fn message(&self) -> impl fmt::Display {
        &self.cause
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
