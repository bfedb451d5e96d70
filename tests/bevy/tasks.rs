//! What a task entity is to the rest of the game, and a routine's tasks and requests.

use arborway::Restore;
use arborway::bevy::{Actor, Brain, Brains, Reply, Request, spawn_task};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(
    a_task_has_its_leafs_name_and_is_a_child_of_the_brain,
    a_bundles_own_name_and_parent_stand,
    a_routines_task_lasts_as_long_as_its_step,
    an_actions_first_answer_is_kept_once,
    a_later_answer_is_never_taken_for_the_first,
    a_reload_leaves_a_routine_one_task,
    a_composite_of_the_games_own_spawns_tasks_between_its_children,
);

fn place(game: &mut Game) -> (String, Entity) {
    let task = game.frames(1).task().0;
    let world = game.world();
    (name_of(world, task).to_owned(), world.get::<ChildOf>(task).unwrap().parent())
}

fn a_task_has_its_leafs_name_and_is_a_child_of_the_brain<W: TestMode>() {
    let mut game = Game::new::<W>();
    let dig = action("dig", |cx: Cx<Actor, W>| cx.spawn_task(Job(2)));
    let chores =
        routine("chores", async |r: Routine<Actor, W>| r.spawn_task("sweep", Job(3)).await);
    let npc = game.spawn(brain(sequence((spawn_task("walk", Job(1)), dig, chores))));
    for name in ["walk", "dig", "sweep"] {
        assert_eq!(place(&mut game), (name.to_owned(), npc));
        game.task().1.succeed().unwrap();
    }
    assert!(game.frames(1).world().get::<Children>(npc).is_none());
}

fn a_bundles_own_name_and_parent_stand<W: TestMode>() {
    let mut game = Game::new::<W>();
    let sky = game.spawn(());
    let npc =
        game.spawn(brain::<W>(spawn_task("cast", (Job(1), Name::new("cloud"), ChildOf(sky)))));
    assert_eq!(place(&mut game), ("cloud".to_owned(), sky));
    game.world().despawn(npc);
    assert!(game.jobs().is_empty());
}

fn a_routines_task_lasts_as_long_as_its_step<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.0.add_observer(|asked: On<Request<Job, u32>>| {
        asked.reply.answer(asked.payload.0 + 1).unwrap()
    });
    game.spawn(brain(routine("work", async |r: Routine<Actor, W>| {
        let job = r.trigger("ask", Job(1)).await?;
        let next = r.spawn_task("first", Job(job)).await?;
        tokio::select! {
            done = r.spawn_task("second", Job(next)) => done?,
            late = r.wait(2 * FRAME) => late?,
        }
        r.wait(10 * FRAME).await
    })));
    assert_eq!(game.frames(2).jobs(), [2]);
    let world = game.world();
    world.query::<&Reply<u32>>().single(world).unwrap().answer(7).unwrap();
    assert_eq!(game.frames(1).jobs(), [7]);
    assert!(game.frames(2).jobs().is_empty() && game.ends().is_empty());
}

fn a_reload_leaves_a_routine_one_task<W: TestMode>() {
    let work = routine("work", async |r: Routine<Actor, W>| {
        r.spawn_task::<()>("first", Job(1)).await?;
        r.spawn_task("second", Job(2)).await
    });
    let mut game = Game::new::<W>();
    game.spawn(brain(work.clone()));
    game.frames(1).task().1.succeed().unwrap();
    game.frames(1).stage::<W>().replace_tree(&Tree::new("npc", work));
    assert_eq!(game.frames(1).jobs(), [2]);
    game.task().1.succeed().unwrap();
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
}

fn a_composite_of_the_games_own_spawns_tasks_between_its_children<W: TestMode>() {
    let around =
        composite("around", [task::<W>(2)], async |cx: Cx<Actor, W>, children: Handles| {
            cx.spawn_task::<()>(Job(1)).await?;
            children.run(0).await?;
            cx.spawn_task(Job(3)).await
        });
    let mut game = Game::new::<W>();
    game.spawn(brain(around));
    for job in 1..=3 {
        assert_eq!(game.frames(1).jobs(), [job]);
        game.task().1.succeed().unwrap();
    }
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
}

fn rewind<W: TestMode>(game: &mut Game, tree: &Tree<Actor, W>) {
    let snapshot = game.stage::<W>().snapshot().unwrap();
    Brains::add_restored(game.world(), Restore::new(&snapshot, [tree]), Some).unwrap();
}

fn two_jobs<W: TestMode>() -> (Game, Tree<Actor, W>) {
    let work = action("work", async |cx: Cx<Actor, W>| {
        cx.spawn_task::<()>(Job(1)).await?;
        cx.spawn_task(Job(2)).await
    });
    let (tree, mut game) = (Tree::new("npc", work), Game::new::<W>());
    game.spawn(Brain::new(&tree));
    game.frames(1).task().1.succeed().unwrap();
    (game, tree)
}

fn an_actions_first_answer_is_kept_once<W: TestMode>() {
    let (mut game, tree) = two_jobs::<W>();
    for _ in 0..2 {
        rewind(&mut game, &tree);
        assert_eq!(game.frames(1).jobs(), [2]);
        // The action starts again, as it would have without the first move.
        rewind(&mut game, &tree);
        assert_eq!(game.frames(1).jobs(), [1]);
        game.task().1.succeed().unwrap();
    }
}

fn a_later_answer_is_never_taken_for_the_first<W: TestMode>() {
    let (mut game, tree) = two_jobs::<W>();
    game.frames(1).task().1.succeed().unwrap();
    rewind(&mut game, &tree);
    assert_eq!(game.frames(1).jobs(), [1]);
}
