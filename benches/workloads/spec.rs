//! What every runner must do, and the sums that show it did.
//!
//! Each agent repeats its workload's tree forever. Frames count from 0. The game-like crowds have
//! modules of their own, and the leaves of the rest are:
//!
//! - `act`, which adds 1 to `acts` at once;
//! - `walk(k)`, which adds 1 to `x` on each of `k` frames;
//! - `wait(k)`, which does nothing for `k` frames.
//!
//! A `walk(k)` or `wait(k)` begun on frame `f` lets the next node run on frame `f + k`.

use std::iter::Sum;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::features::Feature;

/// A 64th of a second, which binary floats hold exactly, so no runner's clock drifts.
pub const FRAME: Duration = Duration::from_micros(15_625);
/// The size of a full crowd.
pub const AGENTS: u32 = 100_000;

/// Frames in the shortest walk or wait of [`Workload::Loop`].
pub const SHORTEST_PATROL: u32 = 64;
/// Frames in the walk of [`Workload::OneBusyLeaf`]: more than any run lasts.
pub const BUSY_WALK: u32 = 1_000_000;
/// Branches in the selector of [`Workload::ChooseEveryFrame`].
pub const CHOICES: u32 = 8;
/// Frames in the last wait of [`Workload::WaitAndWalk`].
pub const REST_AFTER_WALK: u32 = 320;
/// Frames in the timeout of [`Workload::StopAndRestart`].
pub const WALK_LIMIT: u32 = 6;
/// The frame on which [`Workload::AllTimersDue`] wakes everyone, and the stops are requested.
pub const SPIKE_FRAME: u32 = 70;
/// Frames in the cleanup of [`Workload::StopAllWithCleanup`].
pub const CLEANUP_WALK: u32 = 2;
/// Alarms raised on each frame of [`Workload::WakeOnKey`].
pub const ALARMS_PER_FRAME: u32 = 100;

/// A tree for every agent to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// Raiders who patrol, fight and flee, under three guards: see [`camp`](super::camp).
    Camp,
    /// Villagers, traders and watchmen, each on a tree of their own: see [`town`](super::town).
    Town,
    /// `sequence(walk(patrol_walk), wait(patrol_wait))`, and one feature that stays idle.
    Loop(Feature),
    /// `sequence(wait(long_wait), act)`: nearly everyone is idle.
    LongWaits,
    /// `sequence(true?, selector(false?, sequence(true?, walk(BUSY_WALK))))`: everyone is deep
    /// in one long leaf.
    OneBusyLeaf,
    /// A `selector` over `sequence(picks(branch)?, act, walk(1))`: everyone chooses afresh on
    /// every frame.
    ChooseEveryFrame,
    /// `sequence(wait(short_wait), walk(short_walk), act, wait(REST_AFTER_WALK))`: most wait,
    /// and a few walk.
    WaitAndWalk,
    /// `selector(guard(alarm, sequence(act, clear alarm)), idle)`: everyone sleeps on a key of
    /// their own, and the game raises a few [`alarms`] on each frame.
    WakeOnKey,
    /// `guard(true?, race(wait(BUSY_WALK), walk(BUSY_WALK)).timeout(BUSY_WALK))`: everyone is in
    /// one long leaf, beneath nodes that could stop it.
    GuardedBusyLeaf,
    /// `sequence(act, guard(has_stamina?, race(wait(patience), walk(BUSY_WALK))
    /// .timeout(WALK_LIMIT)))`: every few frames the guard, the race or the timeout stops the
    /// walk, and it all starts again.
    StopAndRestart,
    /// `sequence(wait(SPIKE_FRAME), act)`: every timer is due on one frame.
    AllTimersDue,
    /// [`OneBusyLeaf`](Self::OneBusyLeaf), with a RequestStop to all on one frame.
    StopAll,
    /// [`StopAll`](Self::StopAll), under `.finally(walk(CLEANUP_WALK))`.
    StopAllWithCleanup,
}

/// The agents whose alarm is raised before this frame of [`Workload::WakeOnKey`].
pub fn alarms(agents: u32, frame: u32) -> impl Iterator<Item = u32> {
    let count = ALARMS_PER_FRAME.min(agents);
    (0..count).map(move |alarm| (frame * count + alarm) % agents)
}

/// A cheap hash of 24 bits, for choices that must look random and be the same in every runner.
pub fn scramble(a: u32, b: u32) -> u32 {
    let mixed = (a ^ b.wrapping_mul(0x85EB_CA6B)).wrapping_mul(0x9E37_79B1);
    mixed.rotate_left(13).wrapping_mul(0xC2B2_AE35) >> 8
}

impl Workload {
    /// Crowds with trees as games write them.
    pub const GAMES: &[Self] = &[Self::Camp, Self::Town];
    /// The plain loop, and each feature added to it alone.
    pub const FEATURES: &[Self] = &[
        Self::Loop(Feature::Plain),
        Self::Loop(Feature::Jitter),
        Self::Loop(Feature::SquadKey),
        Self::Loop(Feature::Reactive),
        Self::Loop(Feature::TwoGuards),
        Self::Loop(Feature::Once),
        Self::Loop(Feature::Token),
        Self::Loop(Feature::OwnKey),
        Self::Loop(Feature::Mail),
        Self::Loop(Feature::Cooldown),
        Self::Loop(Feature::Interval),
        Self::Loop(Feature::Cues),
        Self::Loop(Feature::OwnCue),
    ];
    /// The small workloads that peers run too.
    pub const COMPARED: &[Self] =
        &[Self::LongWaits, Self::OneBusyLeaf, Self::ChooseEveryFrame, Self::WaitAndWalk];
    /// Trees that only arborway runs.
    pub const SHAPES: &[Self] = &[Self::WakeOnKey, Self::GuardedBusyLeaf, Self::StopAndRestart];
    /// The workloads of which only the worst frame matters.
    pub const SPIKES: &[Self] = &[Self::AllTimersDue, Self::StopAll, Self::StopAllWithCleanup];
    /// Every workload, by the table that shows it. The command line takes a group by its name.
    pub const GROUPS: &[(&str, &[Self])] = &[
        ("games", Self::GAMES),
        ("features", Self::FEATURES),
        ("compared", Self::COMPARED),
        ("shapes", Self::SHAPES),
        ("spikes", Self::SPIKES),
    ];

    /// Every workload.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::GROUPS.iter().flat_map(|(_, group)| *group).copied()
    }

    /// The name used in tables and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Camp => "camp",
            Self::Town => "town",
            Self::Loop(feature) => feature.name(),
            Self::LongWaits => "long-waits",
            Self::OneBusyLeaf => "one-busy-leaf",
            Self::ChooseEveryFrame => "choose-every-frame",
            Self::WaitAndWalk => "wait-and-walk",
            Self::WakeOnKey => "wake-on-key",
            Self::GuardedBusyLeaf => "guarded-busy-leaf",
            Self::StopAndRestart => "stop-and-restart",
            Self::AllTimersDue => "all-timers-due",
            Self::StopAll => "stop-all",
            Self::StopAllWithCleanup => "stop-all-with-cleanup",
        }
    }

    /// The workload with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|w| w.name() == name)
    }

    /// Frames that run before timing starts. They count towards the sums.
    pub fn warm_up_frames(self) -> u32 {
        match self {
            // Agents start together, and take this long to spread over their trees.
            Self::Camp | Self::Town | Self::Loop(_) => 256,
            _ => 60,
        }
    }

    /// Frames timed in a full run.
    pub fn timed_frames(self) -> u32 {
        match self {
            // Whole rounds of glances and of checkpoints.
            Self::Camp | Self::Town | Self::Loop(_) => 480,
            Self::LongWaits | Self::WaitAndWalk | Self::WakeOnKey => 1_920,
            Self::OneBusyLeaf
            | Self::ChooseEveryFrame
            | Self::GuardedBusyLeaf
            | Self::StopAndRestart => 600,
            Self::AllTimersDue | Self::StopAll | Self::StopAllWithCleanup => 20,
        }
    }

    /// Whether all frames do the same work, so that a shorter run measures the same thing.
    pub fn is_steady(self) -> bool {
        matches!(
            self,
            Self::OneBusyLeaf
                | Self::ChooseEveryFrame
                | Self::GuardedBusyLeaf
                | Self::StopAndRestart
        )
    }
}

/// The game state of one agent, the same in every runner.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Agent {
    /// Its place in the crowd, from 0, which staggers its waits and choices.
    pub id: u32,
    /// Frames spent walking.
    pub x: u32,
    /// Times it has acted.
    pub acts: u32,
}

impl Agent {
    /// An agent that has done nothing yet.
    pub fn new(id: u32) -> Self {
        Self { id, x: 0, acts: 0 }
    }

    /// Frames in the walk of [`Workload::Loop`]. Hashed, so that neighbours fall out of step.
    pub fn patrol_walk(&self) -> u32 {
        SHORTEST_PATROL + scramble(self.id, 1) % 128
    }

    /// Frames in the wait of [`Workload::Loop`].
    pub fn patrol_wait(&self) -> u32 {
        SHORTEST_PATROL + scramble(self.id, 2) % 128
    }

    /// Frames in the wait of [`Workload::LongWaits`].
    pub fn long_wait(&self) -> u32 {
        640 + self.id % 1_280
    }

    /// Frames in the first wait of [`Workload::WaitAndWalk`].
    pub fn short_wait(&self) -> u32 {
        64 + self.id % 256
    }

    /// Frames in the walk of [`Workload::WaitAndWalk`].
    pub fn short_walk(&self) -> u32 {
        16 + self.id % 32
    }

    /// Frames in the wait of [`Workload::StopAndRestart`].
    pub fn patience(&self) -> u32 {
        2 + self.id % 8
    }

    /// Steps that each act of [`Workload::StopAndRestart`] pays for.
    pub fn stamina(&self) -> u32 {
        3 + self.id / 8 % 8
    }

    /// The test of the guard of [`Workload::StopAndRestart`].
    pub fn has_stamina(&self) -> bool {
        self.x < self.acts * self.stamina()
    }

    /// The condition on a branch of [`Workload::ChooseEveryFrame`].
    pub fn picks(&self, branch: u32, frame: u32) -> bool {
        (self.id + frame) % CHOICES == branch
    }
}

/// The totals of a crowd. A runner whose sums differ from the model's did other work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sums {
    /// The total of [`Agent::x`], or of the steps in a game-like crowd.
    pub x: u64,
    /// The total of [`Agent::acts`], or of such deeds as blows.
    pub acts: u64,
}

impl Sums {
    /// These totals and one more agent's.
    pub fn with(self, agent: Agent) -> Self {
        Self { x: self.x + u64::from(agent.x), acts: self.acts + u64::from(agent.acts) }
    }
}

impl Sum<Agent> for Sums {
    fn sum<I: Iterator<Item = Agent>>(agents: I) -> Self {
        agents.fold(Self::default(), Self::with)
    }
}
