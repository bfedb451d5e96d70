//! Trees that starved their thread, their neighbours or their own stop.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{Ending, Event, EventKind};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::support::*;

/// Has a task of its own run `tree` on `driver`, until it ends or a token stops it.
fn spawn(
    driver: Driver,
    tree: &Tree<Npc>,
    [request, force]: [CancellationToken; 2],
) -> tokio::task::JoinHandle<Exit<Npc>> {
    if driver == Driver::Run {
        let run = tree.run(Npc::default()).frame_period(FRAME);
        return tokio::spawn(run.request_stop_on(request).force_stop_on(force));
    }
    let mut stage = Stage::new();
    let id = stage.spawn(tree, Npc::default());
    stage.request_stop_on(id, request).unwrap();
    stage.force_stop_on(id, force).unwrap();
    tokio::spawn(async move {
        let exit = |stage: &mut Stage<Npc>, (): &mut ()| {
            stage.drain_exits().next().map_or(Continue(()), |(_, exit)| Break(exit))
        };
        stage.run_at(&mut (), FRAME, exit).await
    })
}

/// Runs `root`, and stops it from this task half a frame before `frame`.
async fn stopped(driver: Driver, root: Branch, frame: u32, ending: Ending) -> Npc {
    let (tokens, began) = ([(); 2].map(|()| CancellationToken::new()), Instant::now());
    let task = spawn(driver, &Tree::new("tree", root), tokens.clone());
    sleep(FRAME * frame - FRAME / 2).await;
    tokens[usize::from(ending == Ending::Forced)].cancel();
    let exit = task.await.unwrap();
    assert_eq!(exit.ending, ending);
    assert!(began.elapsed() <= FRAME * frame, "the stop was not served by the next frame");
    exit.agent
}

#[tokio::test(start_paused = true)]
async fn stop_not_sticky() {
    for driver in Driver::BOTH {
        let npc = stopped(driver, forever(ok("nap", 1000)).boxed(), 1500, Ending::Stopped).await;
        assert_eq!(npc.story().matches("start nap").count(), 2);
        assert!(npc.story().ends_with("clean nap"));
    }
}

#[tokio::test(start_paused = true)]
async fn no_yield() {
    let spinner = || said("try").invert().boxed().retry(None).boxed();
    for driver in Driver::BOTH {
        let (first, second) = tokio::join!(
            stopped(driver, spinner(), 3, Ending::Stopped),
            stopped(driver, spinner(), 2, Ending::Forced),
        );
        assert_eq!([first.story(), second.story()], ["0 try, 1 try, 2 try", "0 try, 1 try"]);
    }
    let (mut stage, npc) = (Stage::new(), Npc::default());
    let ids = [spinner(), forever(said("walk")).boxed()]
        .map(|root| stage.spawn(&Tree::new("tree", root), npc.clone()));
    (0..2).for_each(|_| stage.tick(&mut (), FRAME));
    stage.request_stop(ids[0]).and(stage.force_stop(ids[1])).unwrap();
    stage.tick(&mut (), FRAME);
    assert_eq!((npc.story().as_str(), stage.len()), ("0 try, 0 walk, 1 try, 1 walk", 0));
}

#[tokio::test(start_paused = true)]
async fn busy_loop() {
    let nested = forever(forever(said("try").invert().boxed().retry(None).boxed()).boxed());
    for driver in Driver::BOTH {
        let npc = stopped(driver, nested.clone().boxed(), 100, Ending::Stopped).await;
        assert_eq!(npc.story().matches("try").count(), 100);
    }
}

#[test]
fn futurelock() {
    let lock = Arc::new(Mutex::new(()));
    let (for_holder, for_queued) = (Arc::clone(&lock), Arc::clone(&lock));
    let holder = act("holder", async move |cx| {
        let held = for_holder.lock().await;
        let _ = cx.wait(FRAME * 99).await;
        // The lock now passes to the sibling, which has to be polled or dropped to give it back.
        drop(held);
        let _again = for_holder.lock().await;
        note("clean");
        Ok(())
    });
    for kind in 0..4 {
        let lock = Arc::clone(&for_queued);
        let queued = act("queued", async move |cx| {
            match kind {
                0 => drop(cx.until_stopped(lock.lock()).await),
                1 => drop(cx.shield(lock.lock()).await),
                _ => drop(lock.lock().await),
            }
            Ok(())
        });
        let queued = if kind == 3 { queued.uninterruptible().boxed() } else { queued };
        for driver in Driver::BOTH {
            let record = Scenario::new(join(vec![holder.clone(), queued.clone()]))
                .stop_at(2)
                .play_on(driver);
            assert_eq!(record.by(Ending::Stopped).lines.len(), 1);
        }
    }
}

#[test]
fn futurelock_by_a_pause_ends_with_a_stop() {
    let lock = Arc::new(Mutex::new(()));
    let take = act("take", async move |cx| {
        let _held = cx.until_stopped(lock.lock()).await?;
        note("locked");
        cx.wait(FRAME * 2).await
    });
    let (mut stage, tree, npc) = (Stage::new(), Tree::new("tree", take), Npc::default());
    let [_, paused, _] = [(); 3].map(|()| stage.spawn(&tree, npc.clone()));
    stage.tick(&mut (), FRAME);
    stage.pause(paused).unwrap();
    (0..5).for_each(|_| stage.tick(&mut (), FRAME));
    stage.request_stop(paused).unwrap();
    stage.tick(&mut (), FRAME);
    assert_eq!(npc.story(), "0 locked, 6 locked");
}

/// Reads a channel that is never empty.
fn greedy() -> Branch {
    act("greedy", async |cx| {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        loop {
            sender.send(()).unwrap();
            cx.until_stopped(receiver.recv()).await?;
            note("read");
        }
    })
}

#[test]
fn cancellation_starved() {
    let record = Scenario::new(greedy()).stop_at(2).play();
    assert_eq!(record.ends(2, STOPPED).frames_of("read").last(), Some(&1));
    Scenario::new(greedy()).stop_at(0).play().tells("").ends(0, STOPPED);
}

#[tokio::test(start_paused = true)]
async fn budget_interaction() {
    let timer = act("timer", async |_| {
        sleep(FRAME).await;
        note("fired");
        Ok(())
    });
    for driver in Driver::BOTH {
        let tree = join(vec![greedy(), timer.clone(), ok("wait", 1)]).boxed();
        let story = stopped(driver, tree, 3, Ending::Stopped).await.story();
        assert!(story.contains("1 fired, 1 done wait"), "{story}");
    }
}

#[tokio::test(start_paused = true)]
async fn budget_interaction_of_ten_thousand_children_on_one_mutex() {
    const CHILDREN: u32 = 10_000;

    let (lock, polls) = (Arc::new(Mutex::new(())), Arc::new(AtomicU32::new(0)));
    let counted = Arc::clone(&polls);
    let child = act("child", async move |cx| {
        let mut turn = std::pin::pin!(async {
            let _held = lock.lock().await;
            cx.next_frame().await
        });
        std::future::poll_fn(|task| {
            counted.fetch_add(1, Ordering::Relaxed);
            turn.as_mut().poll(task)
        })
        .await
    });
    let tree = Tree::new("tree", join(vec![child; CHILDREN as usize]));
    for driver in Driver::BOTH {
        let exit = spawn(driver, &tree, Default::default()).await.unwrap();
        assert_eq!(exit.outcome, Ok(()));
        // To queue, to take the lock, to end, and once more where that wakes a run.
        assert!(polls.swap(0, Ordering::Relaxed) <= 4 * CHILDREN);
    }
}

#[test]
fn torn_stop() {
    let lap = forever(act("lap", |cx| cx.next_frame())).boxed();
    let tree = Tree::new("tree", join(vec![lap; 100]));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    for driver in Driver::BOTH {
        // Another thread cancels while the sweep of frame 2 is halfway through the children.
        let (stop, mut starts) = (CancellationToken::new(), 0);
        let (token, (sink, kinds)) = (stop.clone(), std::sync::mpsc::channel());
        let observer = move |event: &Event| {
            starts += u32::from(event.kind == EventKind::Started && event.node.is_leaf());
            if starts == 250 {
                std::thread::scope(|threads| _ = threads.spawn(|| token.cancel()));
            }
            sink.send(event.kind.clone()).unwrap();
        };
        if driver == Driver::Run {
            runtime.block_on(
                tree.run(Npc::default())
                    .request_stop_on(stop)
                    .add_observer(Observer::new(observer).nodes_only()),
            );
        } else {
            let mut stage = Stage::new();
            stage.spawn(&tree, Npc::default());
            stage.request_stop_all_on(stop);
            stage.add_observer(Observer::new(observer).nodes_only());
            (0..4).for_each(|_| stage.tick(&mut (), Duration::ZERO));
        }
        let is_request = |kind: &EventKind| matches!(kind, EventKind::StopRequested(_));
        let after: Vec<_> = kinds.try_iter().skip_while(|kind| !is_request(kind)).collect();
        assert_eq!(after.iter().filter(|kind| is_request(kind)).count(), 201);
        assert!(!after.contains(&EventKind::Started));
    }
}
