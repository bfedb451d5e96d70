//! A clone of an NPC is an NPC of its own.

use arborway::Restore;
use arborway::bevy::{Actor, Brain, Brains, Reply, Target};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(
    a_clone_of_an_imported_npc_acts_for_itself_or_its_own_parent,
    a_clone_and_an_old_handle_run_the_reloaded_tree,
    a_newer_tree_of_that_name_is_left_as_it_is,
    a_clone_with_its_children_has_only_its_own_task,
);

fn targets(game: &mut Game) -> Vec<Entity> {
    let world = game.frames(1).world();
    let mut targets: Vec<_> = world.query::<&Reply>().iter(world).map(Reply::target).collect();
    targets.sort_by_key(|target| target.index_u32());
    targets
}

fn a_clone_of_an_imported_npc_acts_for_itself_or_its_own_parent<W: TestMode>() {
    for target in [Target::Itself, Target::Parent] {
        let (tree, mut host, mut heir) =
            (Tree::new("npc", task::<W>(1)), Game::new::<W>(), Game::new::<W>());
        let old_body = host.spawn(());
        host.spawn((ChildOf(old_body), Brain::new(&tree).targeting(target)));
        let snapshot = host.frames(1).stage::<W>().snapshot().unwrap();

        let [body, other_body] = [(); 2].map(|()| heir.spawn(()));
        let npc = heir.spawn(ChildOf(body));
        let map = |old| Some(if old == old_body { body } else { npc });
        Brains::add_restored(heir.world(), Restore::new(&snapshot, [&tree]), map).unwrap();
        let twin = heir.world().entity_mut(npc).clone_and_spawn();
        heir.world().entity_mut(twin).insert(ChildOf(other_body));
        let expected = if target == Target::Itself { [npc, twin] } else { [body, other_body] };
        assert_eq!(targets(&mut heir), expected);
    }
}

fn version<W: TestMode>(name: &'static str) -> Tree<Actor, W> {
    Tree::new("npc", idle().named(name))
}

fn a_clone_and_an_old_handle_run_the_reloaded_tree<W: TestMode>() {
    let (old, mut game) = (version::<W>("v1"), Game::new::<W>());
    let npc = game.spawn(Brain::new(&old));
    game.frames(1).stage::<W>().replace_tree(&version("v2"));
    let twin = game.frames(1).world().entity_mut(npc).clone_and_spawn();
    let cub = game.spawn(Brain::new(&old));
    assert_eq!([npc, twin, cub].map(|it| game.frames(1).doing::<W>(it)), [["v2"]; 3]);
}

fn a_newer_tree_of_that_name_is_left_as_it_is<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(Brain::new(&version::<W>("v1")));
    game.frames(1).stage::<W>().replace_tree(&version("v2"));
    let npc = game.spawn(Brain::new(&version::<W>("v3")));
    assert_eq!(game.frames(1).doing::<W>(npc), ["v3"]);
}

fn a_clone_with_its_children_has_only_its_own_task<W: TestMode>() {
    let mut game = Game::new::<W>();
    let npc = game.spawn(brain(task::<W>(1)));
    let mut original = game.frames(1).world().entity_mut(npc);
    let twin = original.clone_and_spawn_with_opt_out(|clone| _ = clone.linked_cloning(true));
    assert_eq!(game.frames(1).jobs(), [1, 1]);
    assert_eq!(game.world().get::<Children>(twin).unwrap().len(), 1);
}
