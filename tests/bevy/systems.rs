//! Conditions and effects that are systems.

use arborway::bevy::{Actor, Brain, Target, system_condition, system_effect};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

#[derive(Component)]
struct Position(u32);

#[derive(Component)]
struct Pirate;

#[derive(Component)]
struct NeverSpawned;

#[derive(Resource)]
struct Radar(u32);

fn is_pirate_near(
    In(ship): In<Entity>,
    positions: Query<&Position>,
    pirates: Query<&Position, (With<Pirate>, Without<NeverSpawned>)>,
    radar: Res<Radar>,
) -> Result<bool> {
    let ship = positions.get(ship)?.0;
    Ok(pirates.iter().any(|pirate| pirate.0.abs_diff(ship) < radar.0))
}

#[test]
fn a_condition_is_a_test_that_leaves_the_running_task_alone() {
    let near = || system_condition("pirate?", is_pirate_near);
    let (fly, evade) = (task::<World>(1), task::<World>(2));
    for root in [
        reactive_selector((sequence((near(), evade.clone())), fly.clone())).boxed(),
        selector((reactive_sequence((near().invert(), fly.clone())), evade.clone())).boxed(),
        selector((guard(near(), evade.clone()).stops(Stops::BothAndRestart), fly.clone())).boxed(),
        sequence((race((wait_until(near()), fly)), evade)).boxed(),
    ] {
        let mut game = Game::new::<World>();
        game.world().insert_resource(Radar(5));
        let pirate = game.spawn((Pirate, Position(24)));
        let ship = game.spawn(Position(0));
        game.spawn((ChildOf(ship), brain(root).targeting(Target::Parent)));
        let first = game.frames(1).task().0;
        assert_eq!((game.frames(20).task().0, game.jobs()), (first, vec![1]));
        game.world().entity_mut(pirate).insert(Position(4));
        assert_eq!(game.frames(1).jobs(), [2]);
    }
}

fn end_of(leaf: impl Behavior<Actor, World>) -> (Outcome, String) {
    let mut game = Game::new::<World>();
    game.spawn(brain(leaf));
    let ended = &game.frames(1).ended()[0];
    (ended.outcome, ended.error.as_ref().map(ToString::to_string).unwrap_or_default())
}

#[test]
fn what_a_system_returns_is_its_outcome() {
    let (failed, succeeded) = ((Err(Halt::Failed), String::new()), (Ok(()), String::new()));
    assert_eq!(end_of(system_effect("leaf", || {})), succeeded);
    assert_eq!(end_of(system_effect("leaf", || false)), failed);
    assert_eq!(end_of(system_effect("leaf", || -> Outcome { Err(Halt::Failed) })), failed);
    assert_eq!(end_of(system_condition("leaf", || -> Result<bool> { Ok(true) })), succeeded);
    assert_eq!(end_of(system_condition("leaf", |_: Single<&Pirate>| true)), failed);
    assert_eq!(end_of(system_condition("leaf", resource_exists::<Radar>)), failed);

    let (outcome, error) = end_of(system_effect("leaf", || -> Result { Err("no rum".into()) }));
    assert_eq!((outcome, &*error), (Err(Halt::Error), "npc/leaf: no rum"));
    let (outcome, error) = end_of(system_condition("leaf", |_: Res<Radar>| true));
    assert!(outcome == Err(Halt::Error) && error.contains("Resource does not exist"), "{error}");
}

#[test]
fn an_effects_commands_are_applied_before_the_next_leaf() {
    let arm = system_effect("arm", |In(me): In<Entity>, mut commands: Commands| {
        commands.entity(me).insert(Pirate);
    });
    let is_armed = |In(me): In<Entity>, pirates: Query<&Pirate>| pirates.contains(me);
    assert_eq!(end_of(sequence((arm, system_condition("armed?", is_armed)))).0, Ok(()));
}

#[test]
fn each_leaf_has_its_own_captures_and_one_tree_serves_two_apps() {
    let within = |range: u32| system_condition("range?", move |radar: Res<Radar>| radar.0 >= range);
    let tree = Tree::new("ship", sequence((within(1), within(5))));
    for (range, expected) in [(3, FAILED), (5, SUCCEEDED)] {
        let mut game = Game::new::<World>();
        game.world().insert_resource(Radar(range));
        game.spawn(Brain::new(&tree));
        assert_eq!(game.frames(1).ends(), [expected]);
    }
}

#[test]
fn every_agent_sees_each_change_once() {
    let has_moved = |In(me): In<Entity>, moved: Query<(), Changed<Position>>| moved.contains(me);
    let watch = forever(sequence((system_condition("moved?", has_moved), note::<World>("moved"))));
    let (watch, mut game) = (brain(watch), Game::new::<World>());
    let ships = [(); 3].map(|()| game.spawn((Position(0), watch.clone())));
    assert_eq!(game.frames(3).notes().len(), 3);
    for ship in &ships[1..] {
        game.world().get_mut::<Position>(*ship).unwrap().0 += 1;
    }
    assert_eq!(game.frames(3).notes().len(), 5);
    // This one's turn comes after theirs.
    game.spawn(brain(system_effect("gust", |mut all: Query<&mut Position>| {
        all.iter_mut().for_each(|mut position| position.0 += 1);
    })));
    assert_eq!(game.frames(3).notes().len(), 8);
}
