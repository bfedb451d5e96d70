//! One agent as a future.

use std::time::Duration;

use arborway::Ending;
use arborway::prelude::*;
use tokio::runtime::Builder;
use tokio::sync::mpsc;
use tokio::time::{Instant, advance};
use tokio_util::sync::CancellationToken;

use crate::support::*;

#[test]
fn runs_are_spawned_on_both_kinds_of_runtime() {
    let runtimes = [
        Builder::new_current_thread().enable_time().build(),
        Builder::new_multi_thread().worker_threads(2).enable_time().build(),
    ];
    for runtime in runtimes {
        runtime.unwrap().block_on(async {
            let (begun, mut all_begun) = mpsc::unbounded_channel();
            // Yielding lets the task move between threads, where each must find its own agent.
            let roam = action("roam", async move |cx: Cx<(u32, u32)>| {
                let name = cx.with(|(name, _), _| *name);
                for _ in 0..20 {
                    tokio::task::yield_now().await;
                    cx.with(|(_, sum), _| *sum += name);
                }
                cx.next_frame().await?;
                begun.send(()).unwrap();
                cx.until_stopped(std::future::pending()).await
            });
            let (tree, stop) = (Tree::new("tree", roam), CancellationToken::new());
            let spawn = |name| tokio::spawn(tree.run((name, 0)).request_stop_on(stop.clone()));
            let tasks: Vec<_> = (0..50).map(spawn).collect();
            for _ in &tasks {
                all_begun.recv().await;
            }
            stop.cancel();
            for (name, task) in (0..).zip(tasks) {
                let exit = task.await.unwrap();
                assert_eq!((exit.ending, exit.agent), (Ending::Stopped, (name, name * 20)));
            }
        });
    }
}

#[tokio::test(start_paused = true)]
async fn game_time_begins_at_the_first_poll_and_a_wait_is_not_rounded_to_frames() {
    let run = Tree::new("tree", wait(Duration::from_millis(25))).run(()).frame_period(FRAME);
    advance(FRAME * 100).await;
    let began = Instant::now();
    assert_eq!((run.await.outcome, began.elapsed()), (Ok(()), Duration::from_millis(25)));
}

#[tokio::test(start_paused = true)]
async fn a_busy_agent_that_is_polled_late_is_owed_the_time() {
    let walk = step("walk", |seen: &mut Vec<Duration>, _, step: Step<'_>| {
        seen.push(step.dt);
        if seen.len() < 3 { Progress::Running } else { Progress::Done(Ok(())) }
    });
    let run = Tree::new("tree", walk).run(Vec::new()).frame_period(FRAME);
    let (exit, ()) = futures::join!(run, advance(FRAME * 7));
    assert_eq!(exit.agent, [FRAME, FRAME * 7, FRAME]);
}

#[tokio::test(start_paused = true)]
async fn tokios_budget_does_not_change_who_wins_a_race() {
    let drain = act("drain", async |_| {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        (0..1000).for_each(|n| sender.send(n).unwrap());
        drop(sender);
        while receiver.recv().await.is_some() {}
        Ok(())
    });
    let tree = Tree::new("tree", race(vec![drain, fail().boxed()]));
    assert_eq!(tokio::spawn(tree.run(Npc::default())).await.unwrap().outcome, Ok(()));

    let mut stage = Stage::new();
    (0..300).for_each(|_| _ = stage.spawn(&tree, Npc::default()));
    let stepped = tokio::spawn(async move {
        stage.tick(&mut (), FRAME);
        stage.drain_exits().filter(|(_, exit)| exit.outcome.is_ok()).count()
    });
    assert_eq!(stepped.await.unwrap(), 300);
}
