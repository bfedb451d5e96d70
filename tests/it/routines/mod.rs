//! Routines: plain async code that survives a move.

mod branches;
mod calls;
mod deploys;
mod limits;
mod long_lives;
mod mistakes;
mod property;
mod steps;
mod stops;
mod subtrees;

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arborway::prelude::*;
use arborway::testing::FRAME;

use crate::saving::kit::*;

type Script = Routine<Diary>;

const WORD: Topic<u8> = Topic::new("word");

fn note(r: Script, text: impl ToString) -> Outcome {
    let text = text.to_string();
    r.with("note", |diary, _| write(diary, &text))
}

fn frames(r: Script, count: u32) -> impl Future<Output = Outcome> + Send {
    r.wait(FRAME * count)
}

fn tree_of<F, Fut>(run: F) -> Tree<Diary>
where
    F: FnOnce(Script) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    Tree::new("npc", routine("script", run))
}

/// Plays one agent to its end, and gives its diary and how that ended. `before` precedes each frame.
fn play(
    tree: &Tree<Diary>,
    moves_after: impl Fn(u32) -> bool,
    before: impl Fn(&mut Stage<Diary>, AgentId, u32),
) -> String {
    let (mut stage, id) = after(0, tree);
    for frame in 0..2_000 {
        before(&mut stage, id, frame);
        tick(&mut stage, 1);
        if let Some((_, exit)) = stage.drain_exits().find(|&(left, _)| left == id) {
            let end = exit.error.map_or(format!("{:?}", exit.outcome), |error| error.to_string());
            return [exit.agent, vec![format!("{frame} {end}")]].concat().join(", ");
        }
        if moves_after(frame) {
            stage = moved(&stage, tree);
        }
    }
    panic!("it never ended: {}", story(&mut stage))
}

/// The same, and checks that a move after any of the first 40 frames, or after each, changes nothing.
#[track_caller]
fn told_with(tree: &Tree<Diary>, before: impl Fn(&mut Stage<Diary>, AgentId, u32)) -> String {
    let unmoved = play(tree, |_| false, &before);
    for at in 0..40 {
        assert_eq!(play(tree, |frame| frame == at, &before), unmoved, "moved after frame {at}");
    }
    assert_eq!(play(tree, |_| true, &before), unmoved, "moved after every frame");
    unmoved
}

#[track_caller]
fn told(tree: &Tree<Diary>) -> String {
    told_with(tree, |_, _, _| {})
}

/// Sends each word before its frame.
fn words<const N: usize>(words: [(u32, u8); N]) -> impl Fn(&mut Stage<Diary>, AgentId, u32) {
    move |stage, id, frame| {
        let due = words.iter().filter(|(at, _)| *at == frame);
        due.for_each(|&(_, word)| stage.send(id, &WORD, word).unwrap());
    }
}

fn stop_at(at: u32) -> impl Fn(&mut Stage<Diary>, AgentId, u32) {
    move |stage, id, frame| {
        if frame == at {
            stage.request_stop(id).unwrap();
        }
    }
}

/// Never ends by itself, and takes `cleanup` frames to stop.
fn sentry(name: &'static str, cleanup: u32) -> Tree<Diary> {
    let leave = sequence((say("leaves"), pause("cleanup", cleanup), say("left")));
    Tree::new(name, sequence((say(name), idle().named("stand").finally(leave))))
}
