//! Disabled entities and paused agents, whose task entities rest with them.

use arborway::Restore;
use arborway::bevy::{Actor, Brain, Brains, Reply, Request, RequestStop, Target, TickTrees};
use arborway::prelude::*;
use bevy_app::Update;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(
    a_disabled_npc_and_its_tasks_rest_until_it_is_enabled,
    its_timers_stand_still,
    one_that_is_spawned_disabled_does_not_start,
    a_disabled_target_rests_the_brain_that_acts_for_it,
    a_target_that_a_leaf_has_set_counts_too,
    a_target_that_no_task_has_met_counts_too,
    targets_are_found_through_disabled_entities,
    the_games_own_disabling_component_counts_too,
    a_paused_agents_tasks_rest,
    a_pause_outlasts_being_disabled_whichever_came_first,
    resuming_or_switching_a_disabled_npc_does_not_wake_it,
    a_stop_ends_a_disabled_npc_and_hands_it_no_work,
    a_request_made_as_it_is_disabled_waits,
    an_import_keeps_it_disabled_and_no_more,
);

#[derive(Component, Default)]
struct Steps(u32);

/// Bevy panics if it meets a task whose target is disabled.
fn walk(tasks: Query<&Reply, With<Job>>, mut steps: Query<&mut Steps>) -> Result {
    for reply in &tasks {
        steps.get_mut(reply.target())?.0 += 1;
    }
    Ok(())
}

fn walking<W: TestMode>() -> Game {
    let mut game = Game::new::<W>();
    game.0.add_systems(Update, walk.after(TickTrees));
    game
}

fn busy<W: TestMode>() -> Brain<W> {
    brain(join([task::<W>(1), forever(note::<W>("thought")).boxed()]))
}

impl Game {
    /// The steps and the thoughts so far, after some more frames.
    fn progress(&mut self, frames: u32, npc: Entity) -> (u32, usize) {
        (self.frames(frames).world().get::<Steps>(npc).unwrap().0, self.notes().len())
    }

    fn disable(&mut self, entity: Entity) {
        self.world().entity_mut(entity).insert(Disabled);
    }

    fn enable(&mut self, entity: Entity) {
        self.world().entity_mut(entity).remove::<Disabled>();
    }
}

fn a_disabled_npc_and_its_tasks_rest_until_it_is_enabled<W: TestMode>() {
    let mut game = walking::<W>();
    let npc = game.spawn((Steps(0), busy::<W>()));
    assert_eq!(game.progress(3, npc), (3, 3));
    let task = game.task().0;
    game.disable(npc);
    assert!(game.jobs().is_empty());
    assert_eq!(game.progress(10, npc), (3, 3));
    game.enable(npc);
    assert_eq!((game.progress(2, npc), game.task().0), ((5, 5), task));
}

fn its_timers_stand_still<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(brain::<W>(wait(3 * FRAME)));
    game.frames(2).disable(npc);
    game.frames(10).enable(npc);
    assert_eq!(game.frames(1).ends(), []);
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
}

fn one_that_is_spawned_disabled_does_not_start<W: TestMode>() {
    let mut game = walking::<W>();
    let npc = game.spawn((Steps(0), Disabled, busy::<W>()));
    assert_eq!(game.progress(3, npc), (0, 0));
    game.enable(npc);
    assert_eq!(game.progress(2, npc), (2, 2));
}

fn a_disabled_target_rests_the_brain_that_acts_for_it<W: TestMode>() {
    let mut game = walking::<W>();
    let npc = game.spawn(Steps(0));
    game.spawn((ChildOf(npc), busy::<W>().targeting(Target::Parent)));
    game.frames(2).disable(npc);
    assert_eq!(game.progress(5, npc), (2, 2));
    game.enable(npc);
    assert_eq!(game.progress(1, npc), (3, 3));
}

fn a_target_that_a_leaf_has_set_counts_too<W: TestMode>() {
    let mut game = walking::<W>();
    let horse = game.spawn(Steps(0));
    let mount = effect("mount", move |rider: &mut Actor, _: &mut W| rider.set_target(horse));
    game.spawn(brain(sequence((mount, task::<W>(1)))));
    game.frames(2).disable(horse);
    assert_eq!(game.progress(5, horse).0, 2);
    game.enable(horse);
    assert_eq!(game.progress(1, horse).0, 3);
}

fn a_target_that_no_task_has_met_counts_too<W: TestMode>() {
    let mut game = Game::new::<W>();
    let horse = game.spawn(());
    let mount = effect("mount", move |rider: &mut Actor, _: &mut W| rider.set_target(horse));
    game.spawn(brain(sequence((mount, forever(note::<W>("rode"))))));
    game.frames(1).disable(horse);
    assert_eq!(game.frames(3).notes().len(), 1);
    game.enable(horse);
    assert_eq!(game.frames(1).notes().len(), 2);
}

fn targets_are_found_through_disabled_entities<W: TestMode>() {
    let mut game = Game::new::<W>();
    let root = game.spawn(());
    let middle = game.spawn((ChildOf(root), Disabled));
    game.spawn((ChildOf(middle), brain::<W>(succeed()).targeting(Target::Root)));
    let late =
        game.spawn((ChildOf(root), Disabled, brain::<W>(succeed()).targeting(Target::Parent)));
    game.frames(2).enable(late);
    let ends: Vec<_> = game.frames(1).ended().iter().map(|it| (it.outcome, it.target)).collect();
    assert_eq!(ends, [(Ok(()), root); 2]);
}

fn the_games_own_disabling_component_counts_too<W: TestMode>() {
    #[derive(Component)]
    struct Frozen;

    let mut game = walking::<W>();
    game.world().register_disabling_component::<Frozen>();
    let npc = game.spawn((Steps(0), busy::<W>()));
    game.frames(2).world().entity_mut(npc).insert((Frozen, Disabled));
    game.frames(2).enable(npc);
    assert_eq!(game.progress(2, npc), (2, 2));
    game.world().entity_mut(npc).remove::<Frozen>();
    assert_eq!(game.progress(1, npc), (3, 3));
}

fn a_paused_agents_tasks_rest<W: TestMode>() {
    let mut game = walking::<W>();
    let npc = game.spawn((Steps(0), busy::<W>()));
    let agent = game.frames(3).agent::<W>(npc);
    game.stage::<W>().pause(agent).unwrap();
    assert_eq!(game.progress(10, npc), (3, 3));
    game.stage::<W>().run_one_frame(agent).unwrap();
    assert_eq!(game.progress(10, npc), (4, 4));
    game.stage::<W>().resume(agent).unwrap();
    assert_eq!(game.progress(2, npc), (6, 6));
}

fn a_pause_outlasts_being_disabled_whichever_came_first<W: TestMode>() {
    for pauses_first in [true, false] {
        let mut game = walking::<W>();
        let npc = game.spawn((Steps(0), busy::<W>()));
        let agent = game.frames(1).agent::<W>(npc);
        for is_pause in [pauses_first, !pauses_first] {
            if is_pause {
                game.stage::<W>().pause(agent).unwrap()
            } else {
                game.disable(npc)
            }
            game.frames(2);
        }
        game.enable(npc);
        assert_eq!(game.progress(3, npc), (1, 1));
        game.stage::<W>().resume(agent).unwrap();
        assert_eq!(game.progress(1, npc), (2, 2));
    }
}

fn resuming_or_switching_a_disabled_npc_does_not_wake_it<W: TestMode>() {
    let mut game = walking::<W>();
    let npc = game.spawn((Steps(0), busy::<W>()));
    let agent = game.frames(1).agent::<W>(npc);
    game.disable(npc);
    game.frames(1).stage::<W>().resume(agent).unwrap();
    assert_eq!(game.progress(2, npc), (1, 1));
    game.stage::<W>().switch_tree(agent, &Tree::new("other", note::<W>("switched"))).unwrap();
    assert_eq!(game.progress(2, npc), (1, 1));
    game.enable(npc);
    assert_eq!(game.frames(1).notes(), ["thought", "switched"]);
}

fn a_stop_ends_a_disabled_npc_and_hands_it_no_work<W: TestMode>() {
    let mut game = walking::<W>();
    game.stage::<W>().set_grace(3 * FRAME);
    let npc = game.spawn((Steps(0), brain(task::<W>(1).finally(task::<W>(2)))));
    game.frames(1).disable(npc);
    game.world().trigger(RequestStop { entity: npc });
    assert_eq!((game.progress(5, npc).0, game.ends().len()), (1, 1));
}

fn a_request_made_as_it_is_disabled_waits<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.0.add_observer(|asked: On<Request<Job>>, steps: Query<&Steps>| -> Result {
        steps.get(asked.reply.target())?;
        Ok(asked.reply.succeed()?)
    });
    let doze = effect("doze", |npc: &mut Actor, mode: &mut W| {
        let entity = npc.entity();
        mode.run(move |world| _ = world.entity_mut(entity).insert(Disabled));
    });
    let npc = game.spawn((Steps(0), brain(sequence((doze, ask::<W>(1))))));
    assert_eq!(game.frames(5).ends(), []);
    game.enable(npc);
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
}

fn an_import_keeps_it_disabled_and_no_more<W: TestMode>() {
    let (tree, mut host, mut heir) =
        (Tree::new("npc", task::<W>(1)), walking::<W>(), walking::<W>());
    let old = host.spawn((Steps(0), Brain::new(&tree)));
    host.frames(1).disable(old);
    let snapshot = host.frames(1).stage::<W>().snapshot().unwrap();
    let npc = heir.spawn((Steps(0), Disabled));
    Brains::add_restored(heir.world(), Restore::new(&snapshot, [&tree]), |_| Some(npc)).unwrap();
    assert_eq!(heir.progress(3, npc).0, 0);
    heir.enable(npc);
    assert_eq!(heir.progress(2, npc).0, 2);
}
