//! What counts as a difference.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::*;

#[test]
fn the_world_is_compared() {
    let ring = || careless(|cx: Cx<(), u32>| cx.with(|_, bells| *bells += 1));
    let report = report(Trial::across_moves(|| Trial::in_world(ring(), (), 0)));
    assert!(report.ends_with("the world differs\n  unmoved: 1\n  moved:   2"), "{report}");
}

#[test]
fn a_world_that_is_not_debug_is_compared_by_a_view() {
    struct Tower(u32);

    let ring = || careless(|cx: Cx<(), Tower>| cx.with(|_, tower| tower.0 += 1));
    let check = || Trial::across_moves(|| Trial::in_world(ring(), (), Tower(0)));
    assert!(report(check().compare_world(|tower| tower.0)).contains("the world differs"));
    check().compare_world(|tower| tower.0 > 0).assert_same();
}

#[test]
fn own_and_shared_boards_are_compared() {
    const CASTS: Key<u32> = Key::new("casts");
    let count = || careless(|cx: Cx<u32>| _ = cx.board().update(&CASTS, |it| it.unwrap_or(0) + 1));
    assert!(report(check(count())).contains("key `casts` of the board differs"));

    let in_a_coven = check(count()).at(0, |trial| {
        let (coven, (stage, id)) = (SharedBoard::new("coven"), trial.stage());
        coven.set(&CASTS, 0);
        stage.share_board(id, &coven).unwrap();
    });
    assert!(report(in_a_coven).contains("key `casts` of the shared board `coven` differs"));
}

#[test]
fn a_long_value_is_shown_around_its_difference() {
    let dig = || careless(|cx: Cx<Vec<u8>>| cx.with(|map, _| map[500] += 1));
    let report = report(Trial::across_moves(|| Trial::new(dig(), vec![0; 1000])));
    let moved = report.lines().last().unwrap();
    assert!(moved.contains(",0,2,0,") && moved.ends_with("...") && moved.len() < 130, "{moved}");
}

#[test]
fn the_order_of_hash_maps_and_sets_does_not_count() {
    let names = || ["a, {", "b\"]", "c's", "é"].map(String::from);
    let start = || {
        let agent = (HashSet::from(names()), HashMap::from(names().map(|name| (name, 1))));
        let world = HashMap::from(names().map(|name| (name, HashSet::from(['"', '}', '\'']))));
        Trial::in_world(wait(FRAME * 9), agent, world)
    };
    Trial::across_moves(start).assert_same();
}

#[test]
fn the_order_of_a_list_counts() {
    type Pair = [u8; 2];
    let swap = || careless(|cx: Cx<Pair, Pair>| cx.with(|a, w| _ = [a, w].map(|it| it.reverse())));
    let report = report(Trial::across_moves(|| Trial::in_world(swap(), [1, 2], [3, 4])));
    assert!(report.contains("the agent differs") && report.contains("the world differs"));
}

#[test]
fn every_play_has_the_same_idempotency_keys() {
    let charge = action("charge", async |cx: Cx<String>| {
        let key = cx.idempotency_key().to_string();
        cx.with(|receipt, _| *receipt = key);
        cx.wait_named("bank", FRAME * 3).await
    });
    Trial::across_moves(|| Trial::new(charge.clone().repeat(2), String::new())).assert_same();
}

#[test]
fn a_tree_that_differs_by_itself_is_not_blamed_on_a_move() {
    // The odd play is the second with no move, or else one with a move.
    for odd in [2, 4] {
        let plays = Cell::new(0);
        let start = || {
            plays.update(|plays| plays + 1);
            Trial::new(wait(FRAME * 9), plays.get() == odd)
        };
        let report = report(Trial::across_moves(start));
        assert!(report.starts_with("the tree is not deterministic"), "{report}");
        assert!(report.ends_with("agent differs\n  first play: false\n  later play: true"));
    }
}
