//! How an agent comes to leave.

use serde::{Deserialize, Serialize};

/// How an agent's tree came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ending {
    /// The root ended by itself.
    Finished,
    /// It was asked to stop, and wound down.
    Stopped,
    /// It was asked to stop, and was dropped at the deadline.
    GraceExpired,
    /// It was dropped by a ForceStop.
    Forced,
    /// It was dropped silently, to live on elsewhere.
    Suspended,
    /// User code panicked.
    Panicked,
    /// A [`Game`](crate::migration::Game) could not save it, and dropped it as after a panic.
    Unsaveable,
}
