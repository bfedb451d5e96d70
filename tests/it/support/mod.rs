//! Plays a tree on both drivers, which must agree.
//!
//! A [`scene`] tells when each leaf ran, from events. A [`Scenario`] has leaves that keep a diary,
//! for what no event shows: polls, drops and the hearing of a stop. One player steps both.

mod leaves;
mod player;
mod record;
mod scenario;
pub(crate) mod scene;

use arborway::prelude::*;
pub(crate) use arborway::testing::FRAME;

pub(crate) use self::leaves::{Npc, Work, act, ends, flag, long, note, ok, said};
pub(crate) use self::player::{Awaited, Driver, on_paused_clock};
pub(crate) use self::record::Record;
pub(crate) use self::scenario::{Cue, Scenario, play};

pub(crate) const FAILED: Outcome = Err(Halt::Failed);
pub(crate) const STOPPED: Outcome = Err(Halt::Stopped);
pub(crate) const SKIPPED: Outcome = Err(Halt::Skipped);
pub(crate) const ERROR: Outcome = Err(Halt::Error);

pub(crate) const A: Key<bool> = Key::new("a").with_default(|| false);
pub(crate) const B: Key<bool> = Key::new("b").with_default(|| false);
pub(crate) const MAIL: Topic<u32> = Topic::new("mail");

/// Boxed nodes share their generic code, which keeps the build short.
pub(crate) type Branch = Boxed<Npc>;

/// Every stop rule of a guard.
pub(crate) const RULES: [Stops; 6] = [
    Stops::Nothing,
    Stops::Own,
    Stops::Lower,
    Stops::Both,
    Stops::LowerAndRestart,
    Stops::BothAndRestart,
];
