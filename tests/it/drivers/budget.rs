//! Leaves that use tokio's channels without ever waiting.

use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::FRAME;
use futures::FutureExt;
use tokio::sync::mpsc;

const IN_A_FRAME: u32 = 126 + 127 * 127;

/// Counts the messages of a channel that is never empty.
fn endless() -> impl Behavior<u32, ()> {
    action("drain", async |cx: Cx<u32>| {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        while sender.send(()).is_ok() && receiver.recv().await.is_some() {
            cx.with(|read, _| *read += 1);
        }
        Ok(())
    })
}

/// Takes ready messages without waiting, and gives how many it got.
fn take_at_once(messages: u32) -> u32 {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    (0..messages).for_each(|_| sender.send(()).unwrap());
    std::iter::from_fn(|| receiver.recv().now_or_never()).count() as u32
}

fn drain_for_three_frames() {
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("tree", endless().timeout(FRAME * 3)), 0);
    (0..4).for_each(|_| stage.tick(&mut (), FRAME));
    let (_, exit) = stage.drain_exits().next().unwrap();
    assert_eq!((exit.outcome, exit.agent), (Err(Halt::Failed), 4 * IN_A_FRAME));
}

#[test]
fn an_endless_channel_does_not_hang_a_tick() {
    drain_for_three_frames();
}

#[tokio::test]
async fn nor_does_it_in_a_task_that_has_spent_its_own_budget() {
    assert!(take_at_once(1000) < 1000);
    drain_for_three_frames();
    assert_eq!(take_at_once(1), 0, "the task's own budget is as it was");
}

#[tokio::test(start_paused = true)]
async fn an_awaited_tree_reads_one_frames_share_and_lets_the_clock_go_on() {
    let tree = Tree::new("tree", endless().timeout(Duration::from_millis(50)));
    let exit = tree.run(0).frame_period(Duration::from_millis(10)).await;
    assert_eq!((exit.outcome, exit.agent), (Err(Halt::Failed), 6 * IN_A_FRAME));
}

#[tokio::test]
async fn each_agent_has_a_whole_budget_whatever_others_spend() {
    let leaf = action("take", async |cx: Cx<u32>| {
        loop {
            let taken = take_at_once(126);
            cx.with(|all, _| *all += taken);
            cx.next_frame().await?;
        }
    });
    let stepping = step("take", |all: &mut u32, _, _: Step| {
        *all += take_at_once(126);
        Progress::Running
    });
    let instant = forever(effect("take", |all: &mut u32, _| *all += take_at_once(126)));
    let trees =
        [Tree::new("leaf", leaf), Tree::new("step", stepping), Tree::new("effect", instant)];
    let (mut stage, greedy, mut ids) = (Stage::new(), Tree::new("greedy", endless()), Vec::new());
    for tree in &trees {
        stage.spawn(&greedy, 0);
        ids.extend((0..4).map(|_| stage.spawn(tree, 0)));
        stage.request_stop_on(ids[ids.len() - 1], Default::default()).unwrap();
    }
    (0..5).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(Vec::from_iter(ids.iter().map(|&id| *stage.agent(id).unwrap())), [5 * 126; 12]);
}

#[test]
fn two_leaves_may_spend_more_than_one_budget_in_a_turn() {
    let drain = action("drain", async |cx: Cx<u32>| {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        for _ in 0..1000 {
            sender.send(()).unwrap();
            receiver.recv().await;
            cx.with(|read, _| *read += 1);
        }
        Ok(())
    });
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("tree", sequence((drain.clone(), drain))), 0);
    stage.tick(&mut (), FRAME);
    assert_eq!(stage.drain_exits().next().unwrap().1.agent, 2000);
}
