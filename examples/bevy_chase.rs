//! Wolves run down a hare in a headless Bevy app.
//!
//! `cargo run --features bevy --example bevy_chase`

use std::time::Duration;

use arborway::bevy::{
    Actor, Brain, BrainEnded, Reply, Request, RequestStop, TickTrees, TreePlugin, spawn_task,
    trigger,
};
use arborway::prelude::*;
use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Update};
use bevy_ecs::prelude::*;

const FRAME: Duration = Duration::from_millis(20);
const HARE_SPEED: f32 = 4.0;
const REACH: f32 = 0.5;

/// Metres along the trail.
#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Hare {
    health: u32,
}

/// A task: it exists while a wolf is running at the hare.
#[derive(Component, Clone)]
struct Chase {
    speed: f32,
}

/// A request: it is answered at once.
#[derive(Clone)]
struct Bite;

fn wolf(speed: f32) -> Tree<Actor, World> {
    let pant = action("pant", async |cx: Cx<Actor, World>| {
        cx.with(|wolf, world| {
            if let Some(name) = world.get::<Name>(wolf.entity()) {
                println!("{:5.2} s  {name} gets its breath back", cx.now().as_secs_f32());
            }
        });
        cx.wait(Duration::from_millis(500)).await
    });
    let chase = spawn_task("chase", Chase { speed }).timeout(Duration::from_secs(4));
    let attack = sequence((chase, trigger("bite", Bite), wait(Duration::from_secs(1))));
    Tree::new("wolf", forever(selector((attack, pant))))
}

fn flee(mut hare: Single<&mut Position, With<Hare>>) {
    hare.0 += HARE_SPEED * FRAME.as_secs_f32();
}

fn chase(
    tasks: Query<(&Chase, &Reply)>,
    mut wolves: Query<&mut Position, Without<Hare>>,
    hare: Single<&Position, With<Hare>>,
) -> Result {
    for (chase, reply) in &tasks {
        let mut wolf = wolves.get_mut(reply.target())?;
        wolf.0 = hare.0.min(wolf.0 + chase.speed * FRAME.as_secs_f32());
        if hare.0 - wolf.0 <= REACH {
            reply.succeed()?;
        }
    }
    Ok(())
}

fn bite(
    bite: On<Request<Bite>>,
    mut hare: Single<&mut Hare>,
    pack: Query<(Entity, &Name), With<Brain>>,
    mut commands: Commands,
) -> Result {
    hare.health = hare.health.saturating_sub(1);
    println!("         {} bites, and the hare has {} left", pack.get(bite.entity)?.1, hare.health);
    if hare.health == 0 {
        pack.iter().for_each(|(entity, _)| commands.trigger(RequestStop { entity }));
    }
    Ok(bite.reply.succeed()?)
}

fn go_home(
    ended: On<BrainEnded>,
    names: Query<&Name>,
    hunting: Query<(), With<Brain>>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    println!("         {} goes home ({:?})", names.get(ended.entity)?, ended.ending);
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
        .add_observer(bite)
        .add_observer(go_home);

    let world = app.world_mut();
    world.spawn((Hare { health: 4 }, Position(15.0)));
    for (name, speed) in [("Ash", 8.0), ("Birch", 7.0), ("Cedar", 5.0)] {
        world.spawn((Name::new(name), Position(0.0), Brain::new(&wolf(speed))));
    }
    app.run()
}
