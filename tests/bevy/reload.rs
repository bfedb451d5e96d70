//! Hot reload as an option of the plugin.

use std::fs;
use std::time::Duration;

use arborway::bevy::{Brain, spawn_task};
use arborway::xml::{Loader, Registry};
use bevy_ecs::prelude::*;

use crate::game::*;

#[tokio::test(start_paused = true)]
async fn a_saved_file_reaches_old_and_new_brains_and_a_broken_one_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("npc.xml");
    let save =
        |node| fs::write(&path, format!("<root><BehaviorTree><{node}/></BehaviorTree></root>"));
    save("Dig").unwrap();
    let registry = Registry::new()
        .leaf("Dig", |_| spawn_task("dig", Job(1)))
        .leaf("Saw", |_| spawn_task("saw", Job(2)));
    let watch = Loader::new(registry).watch(&path).unwrap();
    let tree = watch.tree().clone();
    let mut game = Game::with(World::plugin().hot_reload(watch));
    game.spawn(Brain::new(&tree));

    for (node, expected) in [("Dig", &[1][..]), ("Saw", &[2, 2]), ("Sew", &[2, 2, 2])] {
        save(node).unwrap();
        tokio::time::advance(Duration::from_millis(250)).await;
        assert_eq!(game.frames(2).jobs(), expected);
        game.spawn(Brain::new(&tree));
    }
}
