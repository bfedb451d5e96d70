//! A child picked by a closure.

use std::time::Duration;

use arborway::node::Switch;
use arborway::prelude::*;
use arborway::testing::FRAME;

use crate::scene::*;

/// Picks by the frame from `picks`, the last of which holds from then on.
fn by_frame(
    picks: &'static [usize],
    children: Vec<Branch>,
) -> Switch<u32, (), impl Fn(&u32, &()) -> usize + Clone, Vec<Branch>> {
    switch(move |_: &u32, _: &()| picks[(frame() as usize).min(picks.len() - 1)], children)
}

#[test]
fn it_ends_as_its_child_does() {
    scene(by_frame(&[1], vec![long("a"), fails("b", 2)])).expect("b@0..2 => failed@2");
    scene(by_frame(&[0], vec![succeeds("a", 2), long("b")])).expect("a@0..2 => ok@2");
}

#[test]
fn a_new_pick_waits_for_the_old_child_and_is_then_made_afresh() {
    let children = || vec![lingering("a", 2), long("b"), long("c")];
    scene(by_frame(&[0, 0, 1], children())).expect("a@0..4!, b@4..");
    scene(by_frame(&[0, 0, 1, 2], children())).expect("a@0..4!, c@4..");
    scene(by_frame(&[0, 0, 1, 0], children())).expect("a@0..4!, a@4..");
}

#[test]
fn an_index_past_the_last_child_fails() {
    scene(by_frame(&[0], vec![])).expect("=> failed@0");
    scene(by_frame(&[0, usize::MAX], vec![lingering("a", 1)])).expect("a@0..2! => failed@2");
}

#[test]
fn its_pace_and_grace_can_be_set() {
    let root = || by_frame(&[0, 1], vec![lingering("a", 2), long("b")]);
    scene(root().every(FRAME * 5)).expect("a@0..7!, b@7..");
    scene(root().on_demand()).expect("a@0..");
    scene(root().stop_within(Duration::ZERO)).expect("a@0..1!, b@1..");
}

#[test]
fn a_stop_while_it_changes_over_starts_nothing() {
    scene(by_frame(&[0, 1], vec![lingering("a", 3), long("b")]))
        .stop(2)
        .expect("a@0..4! => stopped@4");
}
