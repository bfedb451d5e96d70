//! Adding a stage to an app.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bevy_app::{App, First, Plugin};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleConfigs, ScheduleLabel};
use bevy_ecs::system::ScheduleSystem;
use bevy_time::{Time, Virtual};

use super::brain::request_stop;
use super::pauses::observe_disabling;
use super::{Brain, Brains, Mode, Tickets, tick};
use crate::Stage;
use crate::base::{lock, unlocked};

/// The system set in which trees are ticked. Order task systems after it, and they see a task in
/// the frame in which it is spawned.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TickTrees;

/// The part of that in which the stage is.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TickStage;

/// Adds one of the plugin's options to an app, whose trees tick in this schedule.
type Addition = Box<dyn FnOnce(&mut App, InternedScheduleLabel) + Send>;

/// Ticks every [`Brain<W>`] once each time a schedule runs. An app can have one for each [`Mode`].
///
/// Most games want it to [follow Bevy's clock](Self::game_time). Unless it is told so, it measures a
/// frame as the real time since the last tick, up to 250 ms, so that a stall does not run out every timer.
#[must_use = "a plugin does nothing until it is added to an app"]
#[doc(alias = "BehavePlugin")]
pub struct TreePlugin<W: Mode = World> {
    schedule: InternedScheduleLabel,
    seed: u64,
    /// Makes the system that sets the frame's length.
    clock: Box<dyn Fn() -> ScheduleConfigs<ScheduleSystem> + Send + Sync>,
    /// Makes the system that ticks the stage, which differs with the mode.
    tick: fn(&mut World) -> ScheduleConfigs<ScheduleSystem>,
    additions: Mutex<Vec<Addition>>,
    mode: PhantomData<fn(W)>,
}

impl TreePlugin {
    /// For trees whose leaves have the [`World`]. The tick is an exclusive system.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self::on(schedule, |_| tick::with_world.into_configs())
    }
}

impl TreePlugin<Tickets> {
    /// For trees whose leaves have only [`Tickets`]. The tick reads `ChildOf` and no other
    /// component, so it runs beside other systems. Requests go out with its commands, so even an
    /// answer given at once is heard on the next tick.
    pub fn tickets_only(schedule: impl ScheduleLabel) -> Self {
        Self::on(schedule, tick::tickets_system)
    }
}

impl<W: Mode> TreePlugin<W> {
    fn on(
        schedule: impl ScheduleLabel,
        tick: fn(&mut World) -> ScheduleConfigs<ScheduleSystem>,
    ) -> Self {
        let clock = Box::new(|| measure_frame::<W>.into_configs());
        let (schedule, additions) = (schedule.intern(), Mutex::default());
        Self { schedule, seed: 0, clock, tick, additions, mode: PhantomData }
    }

    pub(super) fn with(
        mut self,
        addition: impl FnOnce(&mut App, InternedScheduleLabel) + Send + 'static,
    ) -> Self {
        unlocked(&mut self.additions).push(Box::new(addition));
        self
    }

    /// Follows Bevy's [`Time`], which must exist: a frame lasts one step in `FixedUpdate`, and the
    /// virtual time of the update elsewhere. While virtual time is paused, there is no tick.
    pub fn game_time(self) -> Self {
        Self { clock: Box::new(|| follow_time::<W>.into_configs()), ..self }
    }

    /// Has every frame last `length`.
    pub fn fixed_frames(self, length: Duration) -> Self {
        let system = move |mut brains: ResMut<Brains<W>>| brains.frame_length = Some(length);
        Self { clock: Box::new(move || system.into_configs()), ..self }
    }

    /// Reads each frame's length from a resource, which must exist.
    pub fn frames_from<R: Resource>(
        self,
        length: impl Fn(&R) -> Duration + Clone + Send + Sync + 'static,
    ) -> Self {
        let system = move |time: Res<R>, mut brains: ResMut<Brains<W>>| {
            brains.frame_length = Some(length(&time));
        };
        Self { clock: Box::new(move || system.clone().into_configs()), ..self }
    }

    /// Sets the [stage's seed](Stage::with_seed), which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl<W: Mode> Plugin for TreePlugin<W> {
    fn build(&self, app: &mut App) {
        let mut brains = Brains::<W>::new(Stage::with_seed(self.seed));
        let world = app.world_mut();
        for (entity, early) in world.query::<(Entity, &Brain<W>)>().iter(world) {
            brains.start(entity, early.tree.clone(), early.target);
        }
        world.insert_resource(brains);
        observe_disabling::<W>(world);
        let systems = ((self.clock)(), (self.tick)(world)).chain();
        app.add_observer(request_stop::<W>)
            .add_systems(First, tick::between_frames::<W>.before(TickTrees))
            .add_systems(self.schedule, systems.in_set(TickStage).in_set(TickTrees));
        lock(&self.additions).drain(..).for_each(|add| add(app, self.schedule));
    }
}

impl<W: Mode> fmt::Debug for TreePlugin<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TreePlugin")
            .field("schedule", &self.schedule)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

const LONGEST_MEASURED_FRAME: Duration = Duration::from_millis(250);

fn measure_frame<W: Mode>(mut last: Local<Option<Instant>>, mut brains: ResMut<Brains<W>>) {
    let now = Instant::now();
    let elapsed = last.replace(now).map_or(Duration::ZERO, |last| now - last);
    brains.frame_length = Some(elapsed.min(LONGEST_MEASURED_FRAME));
}

fn follow_time<W: Mode>(
    time: Res<Time>,
    virtual_time: Option<Res<Time<Virtual>>>,
    mut brains: ResMut<Brains<W>>,
) {
    // A game can step its fixed schedule by hand in a pause.
    let stands_still = time.delta().is_zero() && virtual_time.is_some_and(|it| it.was_paused());
    brains.frame_length = (!stands_still).then(|| time.delta());
}
