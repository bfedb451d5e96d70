//! Schedules, time, targets and the stage underneath.

use std::time::Duration;

use arborway::bevy::{Actor, Brain, Brains, Reply, Target, TickTrees, Tickets, TreePlugin};
use arborway::prelude::*;
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;

use crate::game::*;

in_both_modes!(
    parity_target_is_self_parent_root_or_given,
    a_missing_parent_is_an_error,
    a_cycle_of_parents_is_an_error,
    messages_reach_a_brain_before_its_first_tick,
);

fn parity_target_is_self_parent_root_or_given<W: TestMode>() {
    let mut game = Game::new::<W>();
    let (root, other) = (game.spawn(()), game.spawn(()));
    let parent = game.spawn(ChildOf(root));
    for (target, expected) in [
        (Target::Itself, None),
        (Target::Parent, Some(parent)),
        (Target::Root, Some(root)),
        (Target::Entity(other), Some(other)),
    ] {
        let npc = game.spawn(brain(task::<W>(1)).targeting(target));
        // The parent comes after the brain, as it does with `add_child`.
        game.world().entity_mut(parent).add_child(npc);
        let (_, reply) = game.frames(1).task();
        assert_eq!((reply.entity(), reply.target()), (npc, expected.unwrap_or(npc)));
        reply.succeed().unwrap();
        let ended = game.frames(1).ended().last().unwrap();
        assert_eq!((ended.entity, ended.target), (npc, expected.unwrap_or(npc)));
    }
}

fn a_missing_parent_is_an_error<W: TestMode>() {
    let mut game = Game::new::<W>();
    let orphan = game.spawn(brain(note::<W>("ran")).targeting(Target::Parent));
    let [ended] = game.frames(2).ended() else { panic!("one brain should have ended") };
    assert_eq!(ended.outcome, Err(Halt::Error));
    let error = ended.error.as_ref().unwrap().to_string();
    assert_eq!(error, format!("npc/target: entity {orphan} has no parent"));
    assert!(game.notes().is_empty());
}

fn a_cycle_of_parents_is_an_error<W: TestMode>() {
    let mut game = Game::new::<W>();
    let egg = game.spawn(brain(note::<W>("ran")).targeting(Target::Root));
    let hen = game.spawn(ChildOf(egg));
    game.world().entity_mut(egg).insert(ChildOf(hen));
    assert_eq!(game.frames(2).ended()[0].outcome, Err(Halt::Error));
}

fn messages_reach_a_brain_before_its_first_tick<W: TestMode>() {
    const NEWS: Topic<&str> = Topic::transient("news");
    let mut game = Game::new::<W>();
    let npc = game.spawn(brain(on_event(&NEWS, |_, mode: &mut W, news| mode.note(news))));
    let agent = game.world().resource::<Brains<W>>().agent(npc).unwrap();
    game.stage::<W>().send(agent, &NEWS, "wolves").unwrap();
    assert_eq!(game.frames(1).notes(), ["wolves"]);
    assert_eq!(game.world().resource::<Brains<W>>().agent(npc), None);
}

#[test]
fn parity_plugin_ticks_on_the_chosen_schedule_in_its_set() {
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Think;

    let mut game = Game::with(TreePlugin::new(Think));
    let before = (|world: &mut World| world.note("before")).before(TickTrees);
    let after = (|world: &mut World| world.note("after")).after(TickTrees);
    game.0.add_systems(Think, (after, before));
    game.spawn(brain(note::<World>("tick")));
    assert!(game.frames(2).notes().is_empty());
    game.world().run_schedule(Think);
    assert_eq!(game.notes(), ["before", "tick", "after"]);
}

/// How many systems Bevy cannot run at the same time as one that writes components and a resource.
fn conflicts_with_a_game_system<W: TestMode>() -> usize {
    #[derive(Resource, Default)]
    struct Score;

    let mut game = Game::new::<W>();
    game.0.init_resource::<Score>();
    game.0.add_systems(Update, |_: Query<(&mut Job, &Reply, &ChildOf)>, _: ResMut<Score>| {});
    let schedule = game.frames(1).0.get_schedule(Update).unwrap();
    schedule.graph().conflicting_systems().len()
}

#[test]
fn parity_tickets_only_needs_no_exclusive_access() {
    assert_eq!(conflicts_with_a_game_system::<Tickets>(), 0);
    assert_eq!(conflicts_with_a_game_system::<World>(), 1);
}

#[test]
fn parity_a_hundred_thousand_enemies_share_one_tree() {
    let mut game = Game::new::<Tickets>();
    let enemy = brain(sequence([wait(FRAME).boxed(), task::<Tickets>(1)]));
    game.world().spawn_batch(std::iter::repeat_n(enemy, 100_000));
    let chase = |tasks: Query<&Reply>| tasks.iter().for_each(|task| task.succeed().unwrap());
    game.0.add_systems(Update, chase.after(TickTrees));
    assert_eq!(game.frames(2).jobs().len(), 100_000);
    assert_eq!(game.frames(1).ends(), vec![SUCCEEDED; 100_000]);
    assert!(game.jobs().is_empty());
}

#[test]
fn both_modes_share_an_app_and_an_entity() {
    let mut game = Game::new::<World>();
    game.0.add_plugins(Tickets::plugin());
    let npc = game.spawn((brain(task::<World>(1)), brain(task::<Tickets>(2))));
    assert_eq!(game.frames(1).jobs(), [1, 2]);
    game.world().entity_mut(npc).remove::<Brain>();
    assert_eq!(game.frames(1).jobs(), [2]);
}

#[test]
fn a_brain_may_come_before_the_plugin() {
    let mut app = App::new();
    app.world_mut().spawn(brain(task::<World>(1)));
    app.add_plugins(World::plugin());
    assert_eq!(Game(app).frames(1).jobs(), [1]);
}

#[test]
fn a_wait_counts_fixed_frames() {
    let mut game = Game::new::<World>();
    game.spawn(brain::<World>(wait(3 * FRAME)));
    assert_eq!(game.frames(3).ends(), []);
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
}

#[test]
fn frames_can_come_from_a_resource() {
    #[derive(Resource)]
    struct Clock(Duration);

    let mut game = Game::with(World::plugin().frames_from(|clock: &Clock| clock.0));
    for millis in [5, 0, 700] {
        game.world().insert_resource(Clock(Duration::from_millis(millis)));
        game.frames(1);
    }
    assert_eq!(game.stage::<World>().now(), Duration::from_millis(705));
}

#[test]
fn a_measured_frame_is_capped() {
    let mut game = Game::with(World::plugin());
    assert_eq!(game.frames(1).stage::<World>().now(), Duration::ZERO);
    std::thread::sleep(Duration::from_millis(260));
    assert_eq!(game.frames(1).stage::<World>().now(), Duration::from_millis(250));
}

#[test]
fn the_seed_decides_the_dice() {
    #[derive(Resource)]
    struct Roll(f64);

    let roll = |seed| {
        let mut game = Game::with(World::plugin().seed(seed));
        game.spawn(brain(effect("roll", |_: &mut Actor, world: &mut World| {
            world.insert_resource(Roll(Cx::<Actor, World>::current().random()));
        })));
        game.frames(1).world().resource::<Roll>().0
    };
    assert_eq!(roll(1), roll(1));
    assert_ne!(roll(1), roll(2));
}
