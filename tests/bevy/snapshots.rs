//! Carrying brains over to another app.

use arborway::Restore;
use arborway::bevy::{Actor, Brain, Brains, ImportError, Target};
use arborway::prelude::*;
use bevy_ecs::prelude::*;
use serde::Serialize;

use crate::game::*;

in_both_modes!(
    an_imported_brain_carries_on_with_mapped_entities,
    an_import_rewinds_the_same_world,
    a_refused_import_changes_no_entity,
    a_dismissed_brain_is_not_imported,
);

fn errand<W: TestMode>() -> Tree<Actor, W> {
    Tree::new("npc", sequence([note::<W>("set off"), task(1), task(2)]))
}

fn an_imported_brain_carries_on_with_mapped_entities<W: TestMode>() {
    let (tree, mut host, mut heir) = (errand::<W>(), Game::new::<W>(), Game::new::<W>());
    let body = host.spawn(());
    let mind = host.spawn((ChildOf(body), Brain::new(&tree).targeting(Target::Parent)));
    host.frames(1).task().1.succeed().unwrap();
    let snapshot = host.frames(1).stage::<W>().snapshot().unwrap();

    let [_, _, new_mind, new_body] = [(); 4].map(|()| heir.spawn(()));
    let map = |old| Some(if old == mind { new_mind } else { new_body });
    Brains::add_restored(heir.world(), Restore::new(&snapshot, [&tree]), map).unwrap();
    assert_eq!(heir.frames(1).jobs(), [2]);
    assert!(heir.notes().is_empty());
    let (_, reply) = heir.task();
    assert_eq!((reply.entity(), reply.target()), (new_mind, new_body));

    heir.world().despawn(new_mind);
    assert!(heir.jobs().is_empty());
    assert_eq!(heir.frames(1).ends(), [FORCED]);
}

#[test]
fn an_actor_of_the_first_release_is_imported() {
    #[derive(Serialize)]
    enum OldTarget {
        Entity(u64),
    }

    #[derive(Serialize)]
    struct OldActor {
        entity: u64,
        target: OldTarget,
        is_leaving: bool,
    }

    let (mut host, mut heir) = (Stage::<OldActor>::new(), Game::new::<World>());
    let [old_mind, old_body, mind, body] = [(); 4].map(|()| heir.spawn(()));
    let target = OldTarget::Entity(old_body.to_bits());
    let actor = OldActor { entity: old_mind.to_bits(), target, is_leaving: false };
    host.spawn(&Tree::new("npc", idle()), actor);
    let (snapshot, tree) = (host.snapshot().unwrap(), Tree::new("npc", task::<World>(1)));
    let map = |old| Some(if old == old_mind { mind } else { body });
    Brains::add_restored(heir.world(), Restore::new(&snapshot, [&tree]), map).unwrap();
    let (_, reply) = heir.frames(1).task();
    assert_eq!((reply.entity(), reply.target()), (mind, body));
}

fn an_import_rewinds_the_same_world<W: TestMode>() {
    let (tree, mut game) = (errand::<W>(), Game::new::<W>());
    game.spawn(Brain::new(&tree));
    let snapshot = game.frames(1).stage::<W>().snapshot().unwrap();
    game.task().1.succeed().unwrap();
    assert_eq!(game.frames(1).jobs(), [2]);
    Brains::add_restored(game.world(), Restore::new(&snapshot, [&tree]), Some).unwrap();
    assert_eq!(game.frames(1).jobs(), [1]);
    assert_eq!(game.ends(), [FORCED]);
}

fn a_refused_import_changes_no_entity<W: TestMode>() {
    let (tree, mut host, mut heir) = (errand::<W>(), Game::new::<W>(), Game::new::<W>());
    let [first, second] = [(); 2].map(|()| host.spawn(Brain::new(&tree)));
    let snapshot = host.frames(1).stage::<W>().snapshot().unwrap();
    let restore = || Restore::new(&snapshot, [&tree]);

    let only = heir.spawn(());
    let refusal =
        Brains::add_restored(heir.world(), restore(), |old| (old == first).then_some(only));
    assert!(matches!(refusal, Err(ImportError::NoEntity(old)) if old == second));
    let refusal = Brains::add_restored(heir.world(), restore(), |_| Some(only));
    assert!(matches!(refusal, Err(ImportError::SharedEntity(new)) if new == only));
    let refusal = Brains::add_restored(&mut World::new(), restore(), Some);
    assert!(matches!(refusal, Err(ImportError::NoPlugin)));

    assert!(!heir.world().entity(only).contains::<Brain<W>>());
    assert!(heir.frames(1).jobs().is_empty() && heir.ends().is_empty());
    assert!(heir.stage::<W>().is_empty());
}

fn a_dismissed_brain_is_not_imported<W: TestMode>() {
    let (tree, mut host, mut heir) = (errand::<W>(), Game::new::<W>(), Game::new::<W>());
    let dead = host.spawn(Brain::new(&tree));
    host.frames(1).world().despawn(dead);
    let snapshot = host.stage::<W>().snapshot().unwrap();
    Brains::add_restored(heir.world(), Restore::new(&snapshot, [&tree]), |_| None).unwrap();
    assert!(heir.frames(1).jobs().is_empty() && heir.ends().is_empty());
    assert!(heir.stage::<W>().is_empty());
}
