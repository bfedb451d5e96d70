//! The threads, and what comes with them: runtimes, panics and handles.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use futures::poll;
use tokio::sync::mpsc;

use super::*;

/// Passes only when each of `threads` agents is being polled at the same time.
fn meet(threads: usize) -> Boxed<u32, Log> {
    let barrier = Arc::new(Barrier::new(threads));
    does(move |_| _ = barrier.wait())
}

#[test]
fn shards_run_at_once_on_threads_that_are_kept() {
    let name_thread = effect("name", |_: &mut u32, log: &mut Log| {
        log.push_command(format!("{:?}", thread::current().id()));
    });
    let (mut stage, _) =
        stage_of([&Tree::new("crew", forever(sequence((meet(3), name_thread)))); 3]);
    let threads: HashSet<_> = (0..10).flat_map(|_| tick(&mut stage)).collect();
    assert_eq!(threads.len(), 3);
    assert!(threads.contains(&format!("{:?}", thread::current().id())));
}

#[tokio::test(start_paused = true)]
async fn leaves_on_any_thread_use_the_callers_runtime() {
    let errand = action("errand", async |cx: Cx<u32, Log>| {
        let (sender, mut receiver) = mpsc::channel(1);
        tokio::spawn(async move { sender.send("back").await });
        tokio::time::sleep(Duration::from_secs(60)).await;
        log(cx, receiver.recv().await);
        Ok(())
    });
    let (mut stage, _) = stage_of([&Tree::new("runner", sequence((meet(2), errand))); 2]);
    assert_eq!(tick(&mut stage), NOTHING);
    tokio::time::sleep(Duration::from_secs(59)).await;
    assert_eq!(tick(&mut stage), NOTHING);
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(tick(&mut stage), [r#"0: Some("back")"#, r#"1: Some("back")"#]);
}

#[test]
fn a_panic_ends_one_agent() {
    let (talker, bomb) = (Tree::new("talker", forever(says("hi"))), first(|_| panic!("boom")));
    let (mut stage, ids) = stage_of([&talker, &bomb, &talker]);
    assert_eq!(tick(&mut stage), ["0: hi", "2: hi"]);
    let exits: Vec<_> = stage.drain_exits().map(|(id, exit)| (id, exit.outcome)).collect();
    assert_eq!((exits, stage.figures().panics), (vec![(ids[1], Err(Halt::Error))], 1));
}

#[test]
fn the_first_shards_panic_is_propagated_after_the_merge_and_nothing_is_lost() {
    const COUNT: Key<u32> = Key::new("count").with_default(|| 0);
    let (tally, mut world) = (SharedBoard::new("tally"), Arc::new(()));
    let shared = tally.clone();
    let count = first(move |cx| log(cx, shared.update(&COUNT, |count| count.unwrap() + 1)));
    let bomb = first(|cx| std::panic::panic_any(cx.with(|n, _| *n)));
    let (mut stage, _) = stage_of([&count, &bomb, &bomb, &count]);
    stage.shards_mut().iter_mut().for_each(|shard| shard.set_propagate_panics(true));

    let panic = catch_unwind(AssertUnwindSafe(|| stage.tick(&world, FRAME))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&1_u32));
    assert_eq!((tally.get(&COUNT), stage.drain_exits().len()), (Some(2), 2));
    assert!(Arc::get_mut(&mut world).is_some());
    assert_eq!(tick(&mut stage), ["0: 1", "3: 2"]);
}

#[tokio::test]
async fn a_handle_is_served_before_the_tick_until_the_stage_is_gone() {
    let mut stage = Logged::new(2);
    let handle = stage.handle();
    let mut spawned = Box::pin(handle.with(|stage| stage.spawn(&Tree::new("late", says("hi")), 4)));
    assert!(poll!(&mut spawned).is_pending());
    assert_eq!(tick(&mut stage), ["4: hi"]);
    assert_eq!(spawned.await, Ok(stage.drain_exits().next().unwrap().0));

    tokio::spawn(async move { drop(stage) }).await.unwrap();
    assert_eq!(handle.with(|stage| stage.len()).await, Err(arborway::HandleError::StageGone));
}
