//! What a built-in node keeps from one run to the next.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::base::time::{Nanos, Time};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mark {
    ReadyAt(Time),
    /// Becomes `ReadyAt`, this much later, when the node's run ends in any way.
    ReadyAfterRun(Nanos),
    Finished(Outcome),
}

impl Mark {
    /// What it becomes when the node's run is cut short at `now`.
    pub(crate) fn after_run(self, now: Time) -> Self {
        match self {
            Self::ReadyAfterRun(length) => Self::ReadyAt(now.after(length)),
            other => other,
        }
    }
}
