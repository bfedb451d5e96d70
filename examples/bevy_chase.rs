//! Wolves run down a hare in a headless Bevy app.
//!
//! `cargo run --features bevy --example bevy_chase`

use std::time::Duration;

use arborway::bevy::{
    Actor, Brain, BrainEnded, Reply, RequestStop, TickTrees, TreePlugin, spawn_task,
    system_condition, system_effect,
};
use arborway::prelude::*;
use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Update};
use bevy_ecs::prelude::*;

const FRAME: Duration = Duration::from_millis(20);
const HARE_SPEED: f32 = 4.0;
const SIGHT: f32 = 25.0;
const REACH: f32 = 0.5;

/// Metres along the trail.
#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Hare {
    health: u32,
}

/// What differs from wolf to wolf is in components, so that one tree serves them all.
#[derive(Component)]
struct Speed(f32);

/// A task: it exists while a wolf is running at the hare.
#[derive(Component, Clone)]
struct Chase;

fn wolf() -> Tree<Actor, World> {
    let second = Duration::from_secs(1);
    let chase = spawn_task("chase", Chase).timeout(4 * second);
    let attack = sequence((chase, system_effect("bite", bite), wait(second)));
    let rest = sequence((system_effect("pant", pant), wait(second / 2)));
    let hunt = guard(system_condition("in sight?", is_in_sight), attack);
    Tree::new("wolf", forever(selector((hunt, rest))))
}

fn is_in_sight(
    In(wolf): In<Entity>,
    positions: Query<&Position>,
    hare: Single<&Position, With<Hare>>,
) -> Result<bool> {
    Ok(hare.0 - positions.get(wolf)?.0 <= SIGHT)
}

fn pant(In(wolf): In<Entity>, names: Query<&Name>) -> Result {
    println!("{} gets its breath back", names.get(wolf)?);
    Ok(())
}

fn flee(mut hare: Single<&mut Position, With<Hare>>) {
    hare.0 += HARE_SPEED * FRAME.as_secs_f32();
}

fn chase(
    tasks: Query<&Reply, With<Chase>>,
    mut wolves: Query<(&mut Position, &Speed), Without<Hare>>,
    hare: Single<&Position, With<Hare>>,
) -> Result {
    for reply in &tasks {
        let (mut wolf, speed) = wolves.get_mut(reply.target())?;
        wolf.0 = hare.0.min(wolf.0 + speed.0 * FRAME.as_secs_f32());
        if hare.0 - wolf.0 <= REACH {
            reply.succeed()?;
        }
    }
    Ok(())
}

fn bite(
    In(wolf): In<Entity>,
    mut hare: Single<&mut Hare>,
    pack: Query<(Entity, &Name), With<Brain>>,
    mut commands: Commands,
) -> Result {
    hare.health = hare.health.saturating_sub(1);
    println!("{} bites, and the hare has {} left", pack.get(wolf)?.1, hare.health);
    if hare.health == 0 {
        pack.iter().for_each(|(entity, _)| commands.trigger(RequestStop { entity }));
    }
    Ok(())
}

fn go_home(
    ended: On<BrainEnded>,
    names: Query<&Name>,
    hunting: Query<(), With<Brain>>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    println!("{} goes home ({:?})", names.get(ended.entity)?, ended.ending);
    if hunting.is_empty() {
        exit.write(AppExit::Success);
    }
    Ok(())
}

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins(ScheduleRunnerPlugin::default())
        .add_plugins(TreePlugin::new(Update).fixed_frames(FRAME))
        .add_systems(Update, (flee, chase).chain().after(TickTrees))
        .add_observer(go_home);

    let (world, wolf) = (app.world_mut(), wolf());
    world.spawn((Hare { health: 4 }, Position(15.0)));
    for (name, speed) in [("Ash", 8.0), ("Birch", 7.0), ("Cedar", 5.0)] {
        world.spawn((Name::new(name), Position(0.0), Speed(speed), Brain::new(&wolf)));
    }
    app.run()
}
