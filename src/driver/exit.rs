//! What is left when an agent's tree is over.

use crate::base::unwind::Panic;
use crate::{Ending, Outcome, Snapshot, SnapshotError, TreeError};

/// The end of an agent's tree. It hands the agent's data back, unless that was only borrowed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Exit<A, W = ()> {
    /// The root's outcome. After either kind of stop it is `Err(Halt::Stopped)`.
    pub outcome: Outcome,
    /// How it came about.
    pub ending: Ending,
    /// The cause and the node, if the outcome is `Err(Halt::Error)`.
    pub error: Option<TreeError>,
    /// The agent's data.
    pub agent: A,
    /// The world, if [`Tree::run_in`](crate::Tree::run_in) was given one.
    pub world: W,
    pub(crate) snapshot: Option<Box<Result<Snapshot, SnapshotError>>>,
    pub(crate) timed_out: bool,
}

impl<A, W> Exit<A, W> {
    /// Whether a run was stopped by its [time limit](crate::Run::request_stop_after). The
    /// [`ending`](Self::ending) says whether it then wound down in time.
    ///
    /// It was not if something else had asked first, or if it was then forced or suspended.
    pub fn timed_out(&self) -> bool {
        self.timed_out
    }

    /// The state in which a run was [suspended](crate::Run::suspend_on), to be given to
    /// [`Tree::restore`](crate::Tree::restore).
    pub fn snapshot(&self) -> Result<&Snapshot, SnapshotError> {
        let taken = self.snapshot.as_deref().ok_or(SnapshotError::NotSuspended)?;
        taken.as_ref().map_err(Clone::clone)
    }
}

/// An [`Exit`] that has yet to be given the agent.
pub(super) struct End {
    pub(super) outcome: Outcome,
    pub(super) ending: Ending,
    pub(super) error: Option<TreeError>,
    pub(super) panic: Option<Panic>,
}

impl End {
    pub(super) fn new(ending: Ending, outcome: Outcome) -> Self {
        Self { outcome, ending, error: None, panic: None }
    }

    pub(super) fn finished(outcome: Outcome) -> Self {
        Self::new(Ending::Finished, outcome)
    }

    pub(super) fn into_exit<A, W>(self, agent: A, world: W) -> Exit<A, W> {
        Exit {
            outcome: self.outcome,
            ending: self.ending,
            error: self.error,
            agent,
            world,
            snapshot: None,
            timed_out: false,
        }
    }
}
