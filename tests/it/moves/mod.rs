//! The kit's check that a tree survives a move.

mod comparing;
mod playing;
mod traps;

use std::fmt::Debug;

use arborway::prelude::*;
use arborway::testing::{FRAME, MoveCheck, Trial, stand_in};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::{A, MAIL};

fn check<'a>(root: impl Behavior<u32>) -> MoveCheck<'a, u32> {
    let tree = Tree::new("mage", root);
    Trial::across_moves(move || Trial::of(&tree, 100, ()))
}

/// The report, without the advice on its last line.
#[track_caller]
fn report<A, W, V>(check: MoveCheck<'_, A, W, V>) -> String
where
    A: Serialize + DeserializeOwned + Send,
    V: Debug,
{
    let report = check.first_difference().expect("there is a difference").to_string();
    report.rsplit_once('\n').unwrap().0.to_owned()
}

/// Does `work` again after each move.
fn careless<A: Send + 'static, W: 'static>(work: fn(Cx<A, W>)) -> impl Behavior<A, W> {
    action("cast", async move |cx: Cx<A, W>| {
        work(cx);
        cx.wait_named("chant", FRAME * 4).await
    })
}

fn pay(cx: Cx<u32>) {
    cx.with(|mana, _| *mana -= 10);
}
