//! Following Bevy's clock.

use std::time::Duration;

use arborway::bevy::TreePlugin;
use arborway::prelude::*;
use bevy_app::{FixedUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};

use crate::game::*;

/// Each update lasts two of its fixed steps.
pub(crate) fn timed(plugin: TreePlugin) -> Game {
    let mut game = Game::with(plugin.game_time());
    game.0.add_plugins(TimePlugin).insert_resource(Time::<Fixed>::from_duration(FRAME));
    game.0.insert_resource(TimeUpdateStrategy::ManualDuration(2 * FRAME));
    // The first update has no length.
    game.frames(1).spawn(brain(forever(note::<World>("thought"))));
    game
}

/// The thoughts so far and the stage's time, after each of some stretches.
fn history(schedule: impl ScheduleLabel) -> [(usize, Duration); 3] {
    let mut game = timed(TreePlugin::new(schedule));
    let changes: [fn(&mut Time<Virtual>); 3] = [
        |_| {},
        Time::pause,
        |time| {
            time.unpause();
            time.set_relative_speed(0.5);
        },
    ];
    changes.map(|change| {
        change(&mut game.world().resource_mut());
        (game.frames(3).notes().len(), game.stage::<World>().now())
    })
}

#[test]
fn every_fixed_step_lasts_its_length_and_a_pause_has_none() {
    assert_eq!(history(FixedUpdate), [(6, 6 * FRAME), (6, 6 * FRAME), (9, 9 * FRAME)]);
}

#[test]
fn an_update_lasts_its_virtual_time_and_nobody_thinks_in_a_pause() {
    assert_eq!(history(Update), [(3, 6 * FRAME), (3, 6 * FRAME), (6, 9 * FRAME)]);
}
