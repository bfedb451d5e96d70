//! Reading, writing and observing one line of boards.

use std::time::Duration;

use arborway::prelude::*;
use futures::FutureExt;

use crate::scene::*;

const AMMO: Key<u32> = Key::new("ammo");
const MORALE: Key<u32> = Key::new("morale").with_default(|| 7);

#[test]
fn a_default_is_read_while_the_key_is_not_set() {
    let board = SharedBoard::new("squad");
    assert_eq!(
        (board.get(&AMMO), board.get(&MORALE), board.is_set(&MORALE)),
        (None, Some(7), false)
    );
    board.set(&MORALE, 1);
    assert_eq!((board.get(&MORALE), board.is_set(&MORALE)), (Some(1), true));
    board.unset(&MORALE);
    assert_eq!(board.get(&MORALE), Some(7));
    assert_eq!(board.update(&MORALE, |morale| morale.unwrap() + 1), 8);
}

#[test]
fn a_key_is_read_and_written_at_the_nearest_board_that_holds_it() {
    let world = SharedBoard::new("world");
    let zone = world.child("zone");
    let squad = zone.child("squad");
    world.set(&AMMO, 1);
    squad.set(&AMMO, 2);
    squad.set(&MORALE, 3);
    assert_eq!((world.get(&AMMO), zone.get(&MORALE)), (Some(2), Some(7)));
    assert_eq!([world.keys(), zone.keys(), squad.keys()], [vec!["ammo"], vec![], vec!["morale"]]);

    zone.set_local(&AMMO, 4);
    squad.update(&AMMO, |ammo| ammo.unwrap() + 1);
    assert_eq!([&world, &zone, &squad].map(|board| board.get(&AMMO)), [2, 5, 5].map(Some));
    squad.unset(&AMMO);
    assert_eq!(squad.get(&AMMO), Some(2));
}

#[test]
fn a_reset_leaves_the_parent_alone() {
    let zone = SharedBoard::new("zone");
    let squad = zone.child("squad");
    zone.set(&AMMO, 1);
    squad.set(&MORALE, 2);
    squad.reset();
    assert_eq!((squad.get(&AMMO), squad.get(&MORALE)), (Some(1), Some(7)));
}

#[test]
fn a_board_holds_many_keys() {
    let board = SharedBoard::new("ledger");
    let keys: Vec<Key<usize>> = (0..100).map(|n| Key::named(format!("debt {n}"))).collect();
    keys.iter().enumerate().for_each(|(n, key)| board.set(key, n));
    keys.iter().step_by(2).for_each(|key| board.unset(key));
    assert!(keys.iter().enumerate().all(|(n, key)| board.get(key) == (n % 2 == 1).then_some(n)));
    assert_eq!(board.keys().len(), 50);
}

#[test]
fn a_value_of_another_type_is_converted_or_reported() {
    let board = SharedBoard::new("squad");
    board.set(&MORALE, 300);
    assert_eq!(board.get(&Key::<u64>::new("morale")), Some(300));

    let narrow = Key::<u8>::new("morale").with_default(|| 1);
    let error = board.try_get(&narrow).unwrap_err();
    assert_eq!((error.key.as_str(), error.expected), ("morale", "u8"));
    assert_eq!((board.get(&narrow), board.get(&MORALE)), (Some(1), Some(300)));
    assert!(board.try_get(&Key::<u64>::transient("morale")).is_err());
}

#[test]
fn an_equal_write_of_another_type_is_a_change() {
    let scene = scene(guard(AMMO.is(5), long("shoot"))).set(0, &AMMO, 5);
    scene.set(3, &Key::<f32>::new("ammo"), 5.0).expect("shoot@0..3! => error@3");
}

#[test]
fn a_node_that_reads_another_type_ends_with_an_error_that_names_it() {
    let readers = [
        (AMMO.is(1).boxed(), "ammo == 1"),
        (wait_from(&Key::<Duration>::new("ammo")).boxed(), "wait"),
    ];
    for (reader, name) in readers {
        let played = scene(reader).set(0, &Key::new("ammo"), "lots".to_owned()).play();
        let error = played.error.unwrap();
        assert!(error.starts_with(&format!("scene/{name}: key `ammo` does not hold")), "{error}");
    }
}

#[test]
fn an_observer_sees_changes_from_any_board_of_the_line() {
    let zone = SharedBoard::new("zone");
    let squad = zone.child("squad");
    let mut morale = squad.observe(&MORALE);
    let mut look = || morale.changed().now_or_never();
    assert_eq!(look(), None);
    zone.set(&MORALE, 1);
    zone.set(&MORALE, 2);
    assert_eq!([look(), look()], [Some(Some(2)), None]);
    squad.set_local(&MORALE, 3);
    assert_eq!(look(), Some(Some(3)));
    zone.set(&MORALE, 4);
    assert_eq!(look(), None, "it is hidden");
    squad.reset();
    assert_eq!(look(), Some(Some(4)));
    zone.reset();
    assert_eq!(look(), Some(Some(7)));
}

#[test]
fn an_observer_wakes_the_leaf_that_awaits_it_for_real_changes_alone() {
    const SPEED: Key<f32> = Key::new("speed");
    let follow = action("follow", async |cx: Cx<u32>| {
        let mut speed = cx.board().observe(&SPEED);
        loop {
            cx.until_stopped(speed.changed()).await?;
            cx.with(|changes, _| *changes += 1);
        }
    });
    let writes = (1..).zip([1.0, 1.0, f32::NAN, f32::NAN, 2.0]);
    let scene = writes.fold(scene(follow), |scene, (at, speed)| scene.set(at, &SPEED, speed));
    assert_eq!(scene.play().agent, 3);
}

#[test]
fn a_leafs_write_is_readable_at_once() {
    let root = sequence((AMMO.set_to(3), AMMO.is(3), MORALE.is(7), MORALE.is_not_set()));
    scene(root).expect("set ammo@0 => ok@0");
}

#[test]
fn a_long_line_of_boards_is_read_and_dropped_without_recursion() {
    let top = SharedBoard::new("top");
    top.set(&AMMO, 1);
    let bottom = (0..50_000).fold(top, |board, _| board.child("level"));
    assert_eq!(bottom.get(&AMMO), Some(1));
}
