//! Adding a stage to an app.

use std::fmt;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleConfigs, ScheduleLabel};
use bevy_ecs::system::ScheduleSystem;

use super::brain::request_stop;
use super::{Brain, Brains, Mode, Tickets, tick};
use crate::Stage;

/// The system set in which trees are ticked. Order task systems after it, and they see a task in
/// the frame in which it is spawned.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TickTrees;

/// Ticks every [`Brain<W>`] once each time a schedule runs. An app can have one for each [`Mode`].
///
/// Unless it is told otherwise, it measures a frame as the real time since the last tick, up to
/// 250 ms, so that a stall or a pause does not run out every timer.
#[must_use = "a plugin does nothing until it is added to an app"]
#[doc(alias = "BehavePlugin")]
pub struct TreePlugin<W: Mode = World> {
    schedule: InternedScheduleLabel,
    seed: u64,
    /// Makes the system that sets the frame's length.
    clock: Box<dyn Fn() -> ScheduleConfigs<ScheduleSystem> + Send + Sync>,
    /// Makes the system that ticks the stage, which differs with the mode.
    tick: fn() -> ScheduleConfigs<ScheduleSystem>,
    mode: PhantomData<fn(W)>,
}

impl TreePlugin {
    /// For trees whose leaves have the [`World`]. The tick is an exclusive system.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self::on(schedule, || tick::with_world.into_configs())
    }
}

impl TreePlugin<Tickets> {
    /// For trees whose leaves have only [`Tickets`]. The tick reads `ChildOf` and no other
    /// component, so it runs beside other systems. Requests go out with its commands, so even an
    /// answer given at once is heard on the next tick.
    pub fn tickets_only(schedule: impl ScheduleLabel) -> Self {
        Self::on(schedule, || tick::with_tickets.into_configs())
    }
}

impl<W: Mode> TreePlugin<W> {
    fn on(schedule: impl ScheduleLabel, tick: fn() -> ScheduleConfigs<ScheduleSystem>) -> Self {
        let clock = Box::new(|| measure_frame::<W>.into_configs());
        Self { schedule: schedule.intern(), seed: 0, clock, tick, mode: PhantomData }
    }

    /// Has every frame last `length`.
    pub fn fixed_frames(self, length: Duration) -> Self {
        let system = move |mut brains: ResMut<Brains<W>>| brains.frame_length = length;
        Self { clock: Box::new(move || system.into_configs()), ..self }
    }

    /// Reads each frame's length from a resource, which must exist. With `bevy_time`, that is
    /// `.frames_from(|time: &Time| time.delta())`.
    pub fn frames_from<R: Resource>(
        self,
        length: impl Fn(&R) -> Duration + Clone + Send + Sync + 'static,
    ) -> Self {
        let system = move |time: Res<R>, mut brains: ResMut<Brains<W>>| {
            brains.frame_length = length(&time);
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
        let systems = ((self.clock)(), (self.tick)()).chain().in_set(TickTrees);
        app.insert_resource(brains)
            .add_observer(request_stop::<W>)
            .add_systems(self.schedule, systems);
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
    brains.frame_length = elapsed.min(LONGEST_MEASURED_FRAME);
}
