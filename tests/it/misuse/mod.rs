//! Attempts to break the `unsafe` code from safe code. CI runs them under AddressSanitizer too.

mod neighbours;
mod projections;
mod scope;
mod state;
mod wakers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread;

use arborway::Ending;
use arborway::prelude::*;
use arborway::testing::FRAME;

fn tick<A: Send>(stage: &mut Stage<A>, frames: u32) {
    (0..frames).for_each(|_| stage.tick(&mut (), FRAME));
}

/// Plays one agent to its end, and gives its data. A leaf's failed assertion fails the test.
#[track_caller]
fn finish<A: Send + 'static>(root: impl Behavior<A, ()>, agent: A) -> A {
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("tree", root), agent);
    tick(&mut stage, 8);
    let (_, exit) = stage.drain_exits().next().expect("it has ended");
    assert_eq!(exit.outcome, Ok(()), "{:?}", exit.error);
    exit.agent
}

/// Counts frames in its agent, for ever.
fn counter() -> Tree<u32> {
    let count = step("count", |frames: &mut u32, _, _: Step<'_>| {
        *frames += 1;
        Progress::Running
    });
    Tree::new("counter", count)
}

fn panics<T>(work: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err()
}
