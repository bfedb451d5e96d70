//! Plays one scenario on both drivers, with leaves that keep a diary.

mod leaves;
mod record;
mod scenario;

use std::time::Duration;

use arborway::prelude::*;

pub(crate) use self::leaves::{Npc, Work, act, ends, flag, long, note, ok, said};
pub(crate) use self::record::Record;
pub(crate) use self::scenario::{Cue, Driver, Scenario, Woken, play};

pub(crate) const FRAME: Duration = Duration::from_millis(10);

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
