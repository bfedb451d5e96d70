//! The ways in which a brain ends.

use arborway::Ending;
use arborway::bevy::{Actor, Brain, BrainEnded, RequestStop};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(
    parity_the_result_is_an_event_on_the_entity,
    parity_despawning_is_a_force_stop_that_leaves_no_task,
    removing_the_brain_is_a_force_stop,
    replacing_the_brain_is_a_force_stop,
    a_brain_that_never_ran_still_ends_once,
    a_requested_stop_runs_the_cleanup,
    an_observer_of_the_end_can_give_a_new_brain,
);

/// Two tasks at once, and a third as the cleanup.
fn busy<W: TestMode>() -> Brain<W> {
    brain(join([task::<W>(1), task(2)]).on_stop(|cx: Cx<Actor, W>| cx.spawn_task(Job(3))))
}

fn parity_the_result_is_an_event_on_the_entity<W: TestMode>() {
    let mut game = Game::new::<W>();
    let (loser, _winner) = (game.spawn(brain::<W>(fail())), game.spawn(brain::<W>(succeed())));
    game.world().entity_mut(loser).observe(|_: On<BrainEnded>, mut commands: Commands| {
        commands.queue(|world: &mut World| world.note("heard"));
    });
    assert_eq!(game.frames(1).ends(), [FAILED, SUCCEEDED]);
    assert!(!game.world().entity(loser).contains::<Brain<W>>());
    assert_eq!(game.frames(2).notes(), ["heard"]);
    assert_eq!(game.ends().len(), 2);
}

fn parity_despawning_is_a_force_stop_that_leaves_no_task<W: TestMode>() {
    let mut game = Game::new::<W>();
    let entities = game.frames(1).world().entity_count();
    let npc = game.spawn(busy::<W>());
    assert_eq!(game.frames(1).jobs(), [1, 2]);
    game.world().despawn(npc);
    assert_eq!(game.world().entity_count(), entities);
    assert_eq!(game.frames(1).ends(), [FORCED]);
    assert_eq!(game.world().entity_count(), entities);
    assert!(game.stage::<W>().is_empty());
}

fn removing_the_brain_is_a_force_stop<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(busy::<W>());
    game.frames(1).world().entity_mut(npc).remove::<Brain<W>>();
    assert!(game.jobs().is_empty());
    assert_eq!(game.frames(1).ends(), [FORCED]);
    assert!(game.jobs().is_empty());
}

fn replacing_the_brain_is_a_force_stop<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(busy::<W>());
    game.frames(1).world().entity_mut(npc).insert(brain(task::<W>(9)));
    assert!(game.jobs().is_empty());
    assert_eq!(game.frames(1).jobs(), [9]);
    assert_eq!(game.frames(1).ends(), [FORCED]);
    assert!(game.world().entity(npc).contains::<Brain<W>>());
}

fn a_brain_that_never_ran_still_ends_once<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(brain(note::<W>("ran")));
    game.world().despawn(npc);
    game.world().trigger(RequestStop { entity: npc });
    assert_eq!(game.frames(2).ends(), [FORCED]);
    assert!(game.notes().is_empty());
}

fn a_requested_stop_runs_the_cleanup<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(busy::<W>());
    game.frames(1).world().trigger(RequestStop { entity: npc });
    assert_eq!(game.frames(1).jobs(), [3]);
    game.task().1.succeed().unwrap();
    assert_eq!(game.frames(1).ends(), [(Err(Halt::Stopped), Ending::Stopped)]);
    assert!(game.jobs().is_empty());
}

fn an_observer_of_the_end_can_give_a_new_brain<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.0.add_observer(|ended: On<BrainEnded>, mut commands: Commands| {
        commands.entity(ended.entity).insert(brain(task::<W>(2)));
    });
    game.spawn(brain::<W>(succeed()));
    assert_eq!(game.frames(2).jobs(), [2]);
    assert_eq!(game.ends(), [SUCCEEDED]);
}
