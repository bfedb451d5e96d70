//! A stage in shards, ticked on several threads.

mod between;
mod boards;
mod same_result;
mod saving;
mod threads;

use std::sync::Arc;

use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{ShardedStage, WorldView};

/// Agents are numbers, and commands are lines of a log.
type Log = WorldView<(), String>;
type Logged = ShardedStage<u32, (), String>;

/// A stage with a thread for each shard, and these trees' agents in each. They count from 0.
fn stage_of<const N: usize>(trees: [&Tree<u32, Log>; N]) -> (Logged, [AgentId; N]) {
    let (mut stage, mut numbers) = (ShardedStage::new(N), 0..);
    stage.set_threads(N);
    let ids = trees.map(|tree| stage.spawn(tree, numbers.next().unwrap()));
    (stage, ids)
}

fn tick(stage: &mut Logged) -> Vec<String> {
    stage.tick(&Arc::new(()), FRAME)
}

fn log(cx: Cx<u32, Log>, line: impl std::fmt::Debug) {
    cx.with(|agent, log| log.push_command(format!("{agent}: {line:?}")));
}

/// A leaf that does `work` at once.
fn does(work: impl FnOnce(Cx<u32, Log>) + Clone + Send + Sync + 'static) -> Boxed<u32, Log> {
    let work = async move |cx| {
        work(cx);
        Ok(())
    };
    action("work", work).boxed()
}

fn says(line: &'static str) -> Boxed<u32, Log> {
    does(move |cx| log(cx, format_args!("{line}")))
}

/// Does `work` on the first frame, and then stays.
fn first(work: impl FnOnce(Cx<u32, Log>) + Clone + Send + Sync + 'static) -> Tree<u32, Log> {
    Tree::new("first", sequence((does(work), idle())))
}

const NOTHING: [&str; 0] = [];
