//! What agents show to clients.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::clock::Clock;
use crate::base::time::{Deadline, Time};

/// The name and type of a kind of [`Cue`], such as an animation or a label.
///
/// ```
/// use arborway::prelude::*;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// enum Animation { Walk, Swing }
///
/// const ANIMATION: CueKey<Animation> = CueKey::new("animation");
/// assert_eq!(ANIMATION.name(), "animation");
/// ```
pub struct CueKey<T> {
    name: &'static str,
    value: PhantomData<fn(T) -> T>,
}

impl<T: Serialize + DeserializeOwned> CueKey<T> {
    /// Keys of one name are the same key, here and in snapshots.
    pub const fn new(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }
}

impl<T> CueKey<T> {
    /// The key's name.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl<T> Clone for CueKey<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for CueKey<T> {}

impl<T> fmt::Debug for CueKey<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CueKey").field(&self.name).finish()
    }
}

/// A value that a running node shows to clients. Made by [`Stage::cues`](crate::Stage::cues).
///
/// Its times are by the [stage's clock](crate::Stage::now). It is a serde type, to be sent as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cue<T> {
    /// What is shown.
    pub value: T,
    /// Tells one swing from the next, and from the agent's other cues. It stays the same for as long
    /// as the cue is shown, through pauses and moves. It is no count, so only compare it for equality.
    pub run: u32,
    /// When it began. A pause moves it on by the pause's length, once that is over.
    pub began: Duration,
    /// When it is due to end, if that is known and the agent is not paused.
    pub ends: Option<Duration>,
}

impl<T> Cue<T> {
    /// How far along it is at `now`, from 0 to 1, if its end is known.
    pub fn progress(&self, now: Duration) -> Option<f32> {
        let (done, length) =
            (now.saturating_sub(self.began), self.ends?.saturating_sub(self.began));
        Some(if done >= length { 1.0 } else { done.div_duration_f32(length) })
    }
}

/// How a kind of node has cues.
#[derive(Debug)]
pub(crate) enum CueSource {
    None,
    /// It shows this value, in MessagePack. Its state is an `Option<CueRun>`.
    Fixed {
        key: &'static str,
        value: Box<[u8]>,
    },
    /// Its code may set some.
    Own,
}

/// One showing of a cue, by the agent's clock. It is stored data.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct CueRun {
    /// The low bits of the frame that it began in, which saves each agent a counter.
    number: u32,
    began: Time,
    ends: Deadline,
    /// Whether the end was given, rather than taken from the node's waits.
    is_timed: bool,
}

impl CueRun {
    pub(crate) fn new(frame: u64, began: Time, given_end: Option<Time>) -> Self {
        let mut run =
            Self { number: frame as u32, began, ends: Deadline::default(), is_timed: false };
        run.expect_end(given_end);
        Self { is_timed: given_end.is_some(), ..run }
    }

    /// Takes the node's end for its own, unless it was given one. Says whether that is a change.
    pub(crate) fn expect_end(&mut self, end: Option<Time>) -> bool {
        let end = Deadline::from(end.filter(|&end| end != Time::NEVER));
        !self.is_timed && std::mem::replace(&mut self.ends, end) != end
    }

    pub(crate) fn is_over(self, now: Time) -> bool {
        self.ends.get().is_some_and(|ends| ends <= now)
    }

    /// As the node with this `identity` shows it, among others that may have begun with it.
    pub(crate) fn of_node(self, identity: u64) -> Self {
        Self { number: self.number.wrapping_add(identity as u32), ..self }
    }

    pub(crate) fn with_value<T>(self, value: T, clock: Clock) -> Cue<T> {
        let by_driver = |time| Duration::from(clock.as_driver_read(time));
        let ends = self.ends.get().filter(|_| !clock.is_paused()).map(by_driver);
        Cue { value, run: self.number, began: by_driver(self.began), ends }
    }
}
