//! A server, which is the host or a standby. Every process runs the same code.

use std::time::Duration;

use arborway::bevy::{HostPlugin, TickTrees, TreePlugin, ZoneGained, is_host};
use arborway::migration::{Standby, Zone, store};
use bevy_app::{App, AppExit, FixedUpdate, ScheduleRunnerPlugin};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, TimePlugin};

use crate::game::{self, Fireball, Gloat, Grudge, Health, Mana};

pub(crate) fn run(store: &str) -> Result<AppExit> {
    let mage = game::mage();
    let mut app = App::new();
    app.add_plugins((TimePlugin, ScheduleRunnerPlugin::run_loop(Duration::from_millis(10))))
        .insert_resource(Time::<Fixed>::from_hz(20.0))
        .add_plugins(TreePlugin::new(FixedUpdate).game_time())
        .add_observer(game::aim);

    // All that a game needs for failover.
    let hosting = HostPlugin::new(Standby::new(store::open(store)?, Zone::new("tower")?), [&mage])
        .component::<Health>("health")
        .component::<Mana>("mana")
        .component::<Grudge>("grudge")
        .component::<Fireball>("fireball");
    app.add_plugins(hosting)
        .add_systems(FixedUpdate, (game::charge, finish).after(TickTrees).run_if(is_host))
        .add_observer(move |gained: On<ZoneGained>, mut commands: Commands| {
            println!("hosts the zone in epoch {}", gained.epoch);
            if gained.is_new {
                game::populate(&mut commands, &mage);
            }
        });
    Ok(app.run())
}

fn finish(
    _: Single<(), Added<Gloat>>,
    bodies: Query<(&Name, &Health)>,
    mana: Single<&Mana>,
    mut exit: MessageWriter<AppExit>,
) {
    bodies.iter().for_each(|(name, health)| println!("{name} has {} health", health.0));
    println!("the mage has {} mana", mana.0);
    exit.write(AppExit::Success);
}
