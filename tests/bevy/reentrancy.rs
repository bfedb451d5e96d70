//! Leaves and observers that change brains in the middle of a tick.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arborway::Ending;
use arborway::bevy::{Actor, Brain, Brains, Request, RequestStop};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(
    an_observer_may_despawn_the_entity_that_asked,
    an_observer_of_a_task_may_despawn_its_owner,
    an_observer_may_request_a_stop,
    an_observer_may_despawn_the_entity_whose_routine_asked,
);

fn meddle(
    change: impl Fn(Entity, &mut World) + Clone + Send + Sync + 'static,
) -> Boxed<Actor, World> {
    effect("meddle", move |npc: &mut Actor, world: &mut World| change(npc.entity(), world)).boxed()
}

fn an_observer_may_despawn_the_entity_that_asked<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.0.add_observer(|asked: On<Request<Job>>, mut commands: Commands| {
        asked.reply.succeed().unwrap();
        commands.entity(asked.entity).despawn();
    });
    game.spawn(brain(join([sequence([ask::<W>(1), note("went on")]).boxed(), task(2)])));
    assert!(game.frames(1).jobs().is_empty());
    assert_eq!(game.frames(1).ends(), [FORCED]);
    assert!(game.notes().is_empty());
}

fn an_observer_may_despawn_the_entity_whose_routine_asked<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.0.add_observer(|asked: On<Request<Job>>, mut commands: Commands| {
        asked.reply.succeed().unwrap();
        commands.entity(asked.entity).despawn();
    });
    game.spawn(brain(routine("ask", async |r: Routine<Actor, W>| {
        r.trigger::<()>("ask", Job(1)).await?;
        r.with("go on", |_, mode| mode.note("went on"))
    })));
    assert_eq!(game.frames(2).ends(), [FORCED]);
    assert!(game.notes().is_empty());
}

fn an_observer_of_a_task_may_despawn_its_owner<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(brain(selector([task::<W>(1), note("went on")])));
    game.0.add_observer(move |_: On<Add<Job>>, mut commands: Commands| {
        commands.entity(npc).despawn();
    });
    assert!(game.frames(1).jobs().is_empty());
    assert_eq!(game.frames(1).ends(), [FORCED]);
    assert!(game.notes().is_empty());
}

fn an_observer_may_request_a_stop<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(brain(task::<W>(1)));
    game.0.add_observer(move |_: On<Add<Job>>, mut commands: Commands| {
        commands.trigger(RequestStop { entity: npc });
    });
    assert_eq!(game.frames(2).ends(), [(Err(Halt::Stopped), Ending::Stopped)]);
    assert!(game.jobs().is_empty());
}

#[test]
fn a_leaf_may_despawn_its_own_entity() {
    let mut game = Game::new::<World>();
    let die = meddle(|me, world| assert!(world.despawn(me)));
    game.spawn(brain(join([task(1), sequence([die, task(2), note("went on")]).boxed()])));
    assert!(game.frames(1).jobs().is_empty());
    assert_eq!(game.frames(1).ends(), [FORCED]);
    assert!(game.notes().is_empty());
}

#[test]
fn an_entity_despawned_earlier_in_the_tick_gets_no_turn() {
    let mut game = Game::new::<World>();
    let victim = game.spawn(());
    let kill = meddle(move |_, world| assert!(world.despawn(victim)));
    game.spawn(brain(sequence([wait(2 * FRAME).boxed(), kill])));
    game.world().entity_mut(victim).insert(brain(forever(note::<World>("alive"))));
    assert_eq!(game.frames(3).notes(), ["alive", "alive"]);
    assert_eq!(game.frames(1).ends(), [SUCCEEDED, FORCED]);
    assert_eq!(game.notes().len(), 2);
}

#[test]
fn a_last_leaf_may_replace_its_own_brain_twice() {
    let mut game = Game::new::<World>();
    let npc = game.spawn(brain(meddle(|me, world| {
        world.entity_mut(me).insert(brain(task::<World>(1))).insert(brain(task::<World>(2)));
    })));
    assert_eq!(game.frames(2).jobs(), [2]);
    assert_eq!(game.ends(), [SUCCEEDED, FORCED]);
    assert!(game.world().entity(npc).contains::<Brain>());
}

#[test]
fn calls_from_inside_a_tick_wait_for_its_end() {
    const NEWS: Topic<&str> = Topic::transient("news");
    let mut game = Game::new::<World>();
    game.spawn(brain(meddle(|me, world| {
        let listen = on_event(&NEWS, |_, world: &mut World, news| world.note(news));
        let cub = world.spawn(brain(listen)).id();
        let mut brains = world.resource_mut::<Brains>();
        assert!(brains.stage().is_err());
        brains.with_agent(cub, |stage, id| stage.send(id, &NEWS, "born").unwrap());
        brains.with_agent(me, |_, _| panic!("this agent has left by then"));
    })));
    assert!(game.frames(1).notes().is_empty());
    assert_eq!(game.frames(1).notes(), ["born"]);
    assert_eq!(game.ends(), [SUCCEEDED; 2]);
}

#[test]
fn a_panic_ends_one_brain_and_leaves_no_task() {
    let mut game = Game::new::<World>();
    game.0.add_observer(|asked: On<Request<Job>>| assert_eq!(asked.payload, Job(0)));
    game.spawn(brain(join([task::<World>(1), ask(2)])));
    game.spawn(brain(task::<World>(3)));
    assert_eq!(game.frames(1).ends(), [(Err(Halt::Error), Ending::Panicked)]);
    assert_eq!(game.jobs(), [3]);
}

#[test]
fn the_stage_survives_a_panic_that_it_passes_on() {
    let mut game = Game::new::<World>();
    game.stage::<World>().set_propagate_panics(true);
    game.spawn(brain(meddle(|_, _| panic!("rabid"))));
    game.spawn(brain(task::<World>(1)));
    assert!(catch_unwind(AssertUnwindSafe(|| game.0.update())).is_err());
    assert_eq!(game.stage::<World>().len(), 1);
}
