//! A kit for testing your own trees: one agent stepped by hand, leaves that stand in for the
//! game's, and a [check](Trial::across_moves) that a tree survives a move to another host.
//!
//! ```
//! use arborway::prelude::*;
//! use arborway::testing::{FRAME, Trial, stand_in};
//!
//! let guard_duty = selector((
//!     stand_in("challenge").frames(30).cleanup(2).timeout(FRAME * 10),
//!     stand_in("raise alarm"),
//! ));
//!
//! let mut trial = Trial::new(guard_duty, ());
//! trial.ticks(12).assert_running(["challenge"]);
//! trial.tick().assert_ran(["challenge", "raise alarm"]);
//! assert_eq!(trial.outcome(), Some(Ok(())));
//! ```

mod moves;
mod stand_in;
mod trial;

use std::time::Duration;

pub use self::moves::{Difference, MoveCheck};
pub use self::stand_in::{StandIn, stand_in};
pub use self::trial::Trial;

/// The length of a [`Trial`]'s frames: 10 ms.
pub const FRAME: Duration = Duration::from_millis(10);
