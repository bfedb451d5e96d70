//! `cx` waits inside the combinators of futures, some of which have wakers of their own.

use std::future::pending;

use arborway::prelude::*;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use crate::support::*;

/// Waits for each number of frames at once, and writes down how each wait ends.
fn unordered(lengths: &'static [u32]) -> Branch {
    act("unordered", async move |cx| {
        let wait = |&frames| cx.wait(FRAME * frames).map(move |ended| (frames, ended));
        let mut waits: FuturesUnordered<_> = lengths.iter().map(wait).collect();
        while let Some((frames, ended)) = waits.next().await {
            note(format!("{frames}: {ended:?}"));
        }
        cx.wait(FRAME).await
    })
}

#[test]
fn waits_in_futures_unordered_end_on_their_frames() {
    play(unordered(&[5, 0, 2, 9]))
        .tells("0 0: Ok(()), 2 2: Ok(()), 5 5: Ok(()), 9 9: Ok(())")
        .ends(10, Ok(()));
}

#[test]
fn waits_in_futures_unordered_all_hear_a_stop() {
    let record = Scenario::new(unordered(&[2, 5, 9])).stop_at(5).play();
    record.tells("2 2: Ok(()), 5 5: Err(Stopped), 5 9: Err(Stopped)").ends(6, STOPPED);
}

#[test]
fn frames_foreign_futures_and_shields_work_in_nested_combinators() {
    let leaf = act("a", async |cx| {
        let frames = async move {
            while cx.next_frame().await.is_ok() {
                note("frame");
            }
        };
        let foreign = cx.until_stopped(pending::<()>()).map(|heard| note(format!("{heard:?}")));
        let shielded = cx.shield(cx.wait(FRAME * 5)).map(|heard| note(format!("{heard:?}")));
        let inner =
            FuturesUnordered::from_iter([frames.boxed(), foreign.boxed(), shielded.boxed()]);
        FuturesUnordered::from_iter([inner.count()]).count().await;
        Ok(())
    });
    let record = Scenario::new(leaf).stop_at(3).play();
    record.tells("1 frame, 2 frame, 3 Err(Stopped), 5 Ok(())").ends(5, STOPPED);
}

#[test]
fn many_waits_that_are_due_together_end_in_one_frame() {
    let leaf = act("a", async |cx| {
        let ended = futures::future::join_all((0..500).map(|_| cx.wait(FRAME * 3))).await;
        ended.into_iter().collect()
    });
    play(leaf).ends(3, Ok(()));
}

#[test]
fn select_takes_the_first_wait_and_the_loser_stops_listening() {
    let leaf = act("a", async |cx| {
        tokio::select! {
            _ = cx.wait(FRAME * 9) => note("slow"),
            _ = cx.wait(FRAME * 2) => note("quick"),
        }
        pending().await
    });
    Scenario::new(leaf).stop_at(4).play().tells("2 quick").ends(4, STOPPED);
}

#[test]
fn a_wait_that_is_kept_across_selects_keeps_its_deadline() {
    let leaf = act("a", async |cx| {
        let mut patience = std::pin::pin!(cx.wait(FRAME * 7));
        loop {
            tokio::select! {
                ended = &mut patience => return ended,
                message = cx.receive(&MAIL) => note(format!("got {}", message?)),
            }
        }
    });
    let scenario = Scenario::new(leaf).at(2, Cue::Send(1)).at(5, Cue::Send(2));
    scenario.play().tells("2 got 1, 5 got 2").ends(7, Ok(()));
    scenario.stop_at(4).play().tells("2 got 1").ends(4, STOPPED);
}

#[test]
fn a_leaf_can_await_a_run_of_another_tree() {
    let inner = Tree::new(
        "inner",
        wait(FRAME * 3).boxed().finally(effect("count", |n: &mut u32, _| *n += 1)),
    );
    let leaf = act("outer", async move |cx| {
        let exit = inner.run(0).frame_period(FRAME).request_stop_on(cx.stop_token()).await;
        note(format!("{:?} {}", exit.outcome, exit.agent));
        Ok(())
    });
    play(leaf.clone()).tells("3 Ok(()) 1");
    Scenario::new(leaf).stop_at(2).play().tells("2 Err(Stopped) 1");
}
