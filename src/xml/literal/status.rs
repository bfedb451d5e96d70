//! The literals that name a status.

use std::task::Poll;

use serde::{Deserialize, Serialize};

use crate::{Halt, Outcome};

/// A node's status, as ports such as `else` and `if_empty` spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Status {
    Running,
    Success,
    Failure,
    Skipped,
}

impl From<Status> for Poll<Outcome> {
    fn from(status: Status) -> Self {
        match status {
            Status::Running => Self::Pending,
            Status::Success => Self::Ready(Ok(())),
            Status::Failure => Self::Ready(Err(Halt::Failed)),
            Status::Skipped => Self::Ready(Err(Halt::Skipped)),
        }
    }
}
