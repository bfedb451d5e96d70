//! A run that is asked to stop when its time is up.

use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::{FRAME, stand_in};
use arborway::{CancellationToken, Ending, Run, StopCause};
use tokio::time::{Instant, sleep};

use super::SECOND;
use crate::support::STOPPED;

type Heard = Option<StopCause>;

/// Takes two seconds to stop.
fn trade() -> Tree<Heard> {
    let haggle = action("haggle", async |cx: Cx<Heard>| {
        let ended = cx.wait(SECOND * 100).await;
        let cause = cx.stop_reason().map(|reason| reason.cause);
        cx.with(|heard, _| *heard = cause);
        ended
    });
    Tree::new("trade", haggle.finally(wait(SECOND * 2)))
}

/// The exit, and how long it took on the paused clock.
async fn played<A>(run: Run<A>) -> (Exit<A>, Duration) {
    let began = Instant::now();
    (run.await, began.elapsed())
}

fn cancelled_after(delay: Duration) -> CancellationToken {
    let token = CancellationToken::new();
    let guard = token.clone().drop_guard();
    tokio::spawn(async move {
        sleep(delay).await;
        drop(guard);
    });
    token
}

#[tokio::test(start_paused = true)]
async fn it_asks_for_a_stop_and_waits_for_the_cleanup() {
    let (exit, took) = played(trade().run(None).request_stop_after(SECOND * 3)).await;
    assert_eq!((exit.outcome, exit.ending, exit.timed_out()), (STOPPED, Ending::Stopped, true));
    assert_eq!((exit.agent, took), (Some(StopCause::Timeout), SECOND * 5));
}

#[tokio::test(start_paused = true)]
async fn the_grace_period_bounds_the_cleanup() {
    let (exit, took) = played(trade().run(None).request_stop_after(SECOND * 3).grace(SECOND)).await;
    assert_eq!((exit.ending, exit.timed_out(), took), (Ending::GraceExpired, true, SECOND * 4));
}

#[tokio::test(start_paused = true)]
async fn it_counts_from_the_first_poll_and_the_shortest_holds() {
    let run = Tree::new("lurk", idle()).run(());
    let run = run.request_stop_after(SECOND).request_stop_after(Duration::MAX);
    sleep(SECOND * 60).await;
    assert_eq!(played(run).await.1, SECOND);
}

#[tokio::test(start_paused = true)]
async fn it_reaches_a_busy_leaf_and_one_that_awaits_a_foreign_future() {
    let busy = stand_in("busy").frames(u32::MAX).boxed();
    for root in [busy, action("stuck", |_: Cx<()>| std::future::pending()).boxed()] {
        let run = Tree::new("t", root).run(()).frame_period(FRAME).request_stop_after(SECOND);
        let (exit, took) = played(run).await;
        assert_eq!((exit.timed_out(), took), (true, SECOND));
    }
}

#[tokio::test(start_paused = true)]
async fn a_result_beats_the_limit() {
    for limit in [Duration::ZERO, SECOND] {
        let exit = Tree::new("nap", wait(limit)).run(()).request_stop_after(limit).await;
        assert_eq!((exit.outcome, exit.timed_out()), (Ok(()), false));
    }
    let (exit, took) =
        played(Tree::new("t", idle()).run(()).request_stop_after(Duration::ZERO)).await;
    assert_eq!((exit.timed_out(), took), (true, Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn another_stop_is_not_taken_for_it() {
    let limited = || trade().run(None).request_stop_after(SECOND * 2);
    let (exit, took) = played(limited().request_stop_on(cancelled_after(SECOND))).await;
    assert_eq!((exit.timed_out(), exit.agent, took), (false, Some(StopCause::Caller), SECOND * 3));

    let exit = limited().request_stop_on(cancelled_after(SECOND * 3)).await;
    assert!(exit.timed_out(), "the first request stands");
    let exit = limited().force_stop_on(cancelled_after(SECOND * 3)).await;
    assert_eq!((exit.ending, exit.timed_out()), (Ending::Forced, false));

    let exit = Tree::new("t", idle().timeout(SECOND)).run(()).request_stop_after(SECOND * 2).await;
    assert!(!exit.timed_out(), "a node's timeout is the tree's own affair");
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_has_only_the_limit_that_it_is_given() {
    let tree = Tree::new("nap", wait(SECOND * 10));
    let exit = tree.run(()).request_stop_after(SECOND * 5).suspend_on(cancelled_after(SECOND * 4));
    let exit = exit.await;
    let resumed = || tree.restore(exit.snapshot().unwrap()).unwrap();

    let (exit, took) = played(resumed()).await;
    assert_eq!((exit.outcome, took), (Ok(()), SECOND * 6));
    let (exit, took) = played(resumed().request_stop_after(SECOND * 2)).await;
    assert_eq!((exit.timed_out(), took), (true, SECOND * 2));
}

#[tokio::test(start_paused = true)]
async fn a_stop_that_it_has_asked_for_goes_on_after_a_resume() {
    let run = trade().run(None).request_stop_after(SECOND).suspend_on(cancelled_after(SECOND * 2));
    let exit = run.await;
    assert_eq!((exit.ending, exit.timed_out()), (Ending::Suspended, false));
    let (exit, took) = played(trade().restore(exit.snapshot().unwrap()).unwrap()).await;
    assert_eq!((exit.ending, exit.timed_out(), took), (Ending::Stopped, true, SECOND));
}
