//! Who hears a request, and how it is reported.

use std::future::pending;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use arborway::Ending;
use arborway::prelude::*;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::support::*;

fn stopped_on_3(leaf: Branch) -> Record {
    Scenario::new(leaf).stop_at(3).play()
}

#[test]
fn a_request_reaches_every_running_leaf() {
    let inner = sequence(vec![ok("a", 1), long("b", 1)]).boxed();
    stopped_on_3(join(vec![inner, long("c", 2).invert().boxed()]).boxed())
        .tells(
            "0 start a, 0 start c, 1 done a, 1 start b, 3 stop b, 3 stop c, 4 clean b, 5 clean c",
        )
        .ends(5, STOPPED)
        .by(Ending::Stopped);
}

#[test]
fn a_leaf_that_is_not_listening_is_dropped_without_a_poll() {
    for driver in Driver::BOTH {
        let record = Scenario::new(Work::deaf("a")).stop_at(3).play_on(driver);
        record.tells("0 start a, 3 drop a").ends(3, STOPPED).by(Ending::Stopped);
        assert_eq!(record.polls["a"], 1);
    }
}

#[test]
fn a_leaf_that_is_not_listening_never_delays_a_preemption() {
    play(selector(vec![Work::deaf("a").timeout(FRAME * 3).boxed(), said("next")]))
        .tells("0 start a, 3 drop a, 3 next");
}

#[test]
fn a_wait_that_is_over_or_dropped_or_not_begun_does_not_make_a_listener() {
    let leaf = act("a", async |cx| {
        cx.wait(FRAME).await?;
        assert!(futures::poll!(pin!(cx.wait(FRAME * 9))).is_pending());
        let _never_polled = cx.wait(FRAME);
        // Due on the very frame of the request, but the leaf is not polled to find that out.
        sleep(FRAME * 2).await;
        note("polled");
        Ok(())
    });
    stopped_on_3(leaf).tells("").ends(3, STOPPED);
}

#[test]
fn a_listener_stays_one_while_it_awaits_foreign_futures() {
    let leaf = act("a", async |cx| {
        let _ = cx.wait(FRAME * 9).await;
        sleep(FRAME * 2).await;
        note("clean");
        Ok(())
    });
    let scenario = Scenario::new(leaf.timeout(FRAME * 3));
    scenario.stop_at(4).play().tells("5 clean").ends(5, STOPPED);
}

#[test]
fn taking_the_token_makes_a_listener() {
    let leaf = act("a", async |cx| {
        cx.stop_token().cancelled().await;
        note("cancelled");
        note(format!("{:?}", cx.wait(FRAME).await));
        note(format!("{:?}", cx.wait(FRAME).await));
        Ok(())
    });
    stopped_on_3(leaf).tells("3 cancelled, 3 Err(Stopped), 4 Ok(())").ends(4, STOPPED);
}

#[test]
fn every_pending_wait_reports_the_stop_even_if_it_was_due() {
    let leaf = act("a", async |cx| {
        let due = cx.wait(FRAME * 3);
        let foreign = cx.until_stopped(sleep(FRAME * 3));
        let named = cx.wait_named("named", FRAME * 9);
        let mail = async { cx.receive(&MAIL).await.map(drop) };
        let heard = futures::join!(due, foreign, named, mail);
        assert_eq!(heard, (STOPPED, STOPPED, STOPPED, STOPPED));
        cx.wait(FRAME * 2).await?;
        cx.next_frame().await?;
        note(format!("still has {:?}", cx.receive(&MAIL).await?));
        Ok(())
    });
    Scenario::new(leaf).at(3, Cue::Send(7)).stop_at(3).play().tells("6 still has 7");
}

#[test]
fn a_wait_that_was_pending_reports_the_stop_however_late_it_is_polled() {
    let leaf = act("a", async |cx| {
        let mut aside = pin!(cx.wait(FRAME * 4));
        assert!(futures::poll!(aside.as_mut()).is_pending());
        assert_eq!(cx.wait(FRAME * 9).await, STOPPED);
        cx.wait(FRAME * 2).await?;
        note(format!("{:?}", aside.await));
        Ok(())
    });
    stopped_on_3(leaf).tells("5 Err(Stopped)");
}

#[test]
fn until_stopped_gives_the_output_or_drops_the_future() {
    let leaf = act("a", async |cx| {
        note(format!("{:?}", cx.until_stopped(async { 7 }).await));
        let (held, mut watcher) = tokio::sync::oneshot::channel::<()>();
        let endless = async move {
            let _held = held;
            pending::<()>().await
        };
        note(format!("{:?}", cx.until_stopped(endless).await));
        note(format!("{:?}", watcher.try_recv()));
        Ok(())
    });
    stopped_on_3(leaf).tells("0 Ok(7), 3 Err(Stopped), 3 Err(Closed)");
}

#[test]
fn a_shield_gives_its_output_and_leaves_the_stop_for_the_next_wait() {
    let leaf = act("a", async |cx| {
        let inside = async {
            cx.shield(sleep(FRAME * 4)).await;
            (cx.wait(FRAME).await, cx.next_frame().await)
        };
        note(format!("{:?}", cx.shield(inside).await));
        note(format!("{:?}", cx.wait(FRAME).await));
        note(format!("{:?}", cx.wait(FRAME).await));
        Ok(())
    });
    stopped_on_3(leaf).tells("6 (Ok(()), Ok(())), 6 Err(Stopped), 7 Ok(())").ends(7, STOPPED);
}

#[test]
fn a_shield_covers_only_its_own_future() {
    let leaf = act("a", async |cx| {
        let heard = futures::join!(cx.shield(cx.wait(FRAME * 5)), cx.wait(FRAME * 5));
        note(format!("{heard:?}"));
        Ok(())
    });
    stopped_on_3(leaf).tells("5 (Ok(()), Err(Stopped))");
}

#[test]
fn a_shield_does_not_outlast_the_deadline() {
    let leaf = act("a", |cx| cx.shield(pending()));
    Scenario::new(leaf).grace(4).stop_at(3).play().ends(7, STOPPED).by(Ending::GraceExpired);
}

#[test]
fn the_stop_token_is_cancelled_by_any_stop_and_by_nothing_else() {
    let cancels = |script: fn(Branch) -> Scenario, expected: bool| {
        let tokens = Arc::new(Mutex::new(Vec::<CancellationToken>::new()));
        let kept = Arc::clone(&tokens);
        let leaf = act("a", async move |cx| {
            kept.lock().unwrap().push(cx.stop_token());
            cx.wait(FRAME * 5).await?;
            assert_eq!(cx.get(&A), Some(false), "as scripted");
            Ok(())
        });
        Driver::BOTH.into_iter().for_each(|driver| _ = script(leaf.clone()).play_on(driver));
        let tokens = tokens.lock().unwrap();
        assert_eq!(
            tokens.iter().map(|token| token.is_cancelled()).collect::<Vec<_>>(),
            [expected; 4]
        );
    };
    cancels(Scenario::new, false);
    cancels(|leaf| Scenario::new(leaf.uninterruptible()).stop_at(3), false);
    cancels(|leaf| Scenario::new(leaf).stop_at(3), true);
    cancels(|leaf| Scenario::new(leaf).grace(0).stop_at(3), true);
    cancels(|leaf| Scenario::new(leaf).at(3, Cue::ForceStop), true);
    cancels(|leaf| Scenario::new(leaf).at(3, Cue::DropDriver), true);
    cancels(|leaf| Scenario::new(leaf.timeout(FRAME)), true);
    cancels(|leaf| Scenario::new(leaf).at(3, Cue::Set(A, true)), true);
}

#[test]
fn a_token_taken_after_the_request_is_already_cancelled() {
    let leaf = act("a", async |cx| {
        let _ = cx.wait(FRAME * 9).await;
        note(cx.stop_token().is_cancelled().to_string());
        Ok(())
    });
    stopped_on_3(leaf).tells("3 true");
}

fn note_reason(cx: Cx<Npc>) {
    note(cx.stop_reason().map_or("nobody".into(), |reason| {
        let by = reason.by.as_ref().map_or("outside", |node| node.name());
        format!("{:?} from {by}", reason.cause)
    }));
}

/// Says who has asked it to stop: at the start, when its wait ends, and two frames later.
fn witness() -> Branch {
    act("witness", async |cx| {
        note_reason(cx);
        let _ = cx.wait(FRAME * 5).await;
        note_reason(cx);
        cx.wait(FRAME * 2).await?;
        note_reason(cx);
        Ok(())
    })
}

#[test]
fn the_stop_reason_says_who_asked_and_stays_set() {
    let alarm = guard(A.is(true), ok("fight", 1)).stops(Stops::LowerAndRestart).named("alarm");
    let cases = [
        (witness().timeout(FRAME * 3).boxed(), "Timeout from timeout"),
        (race(vec![witness(), wait(FRAME * 3).boxed()]).boxed(), "Race from race"),
        (guard(A.is(false), witness()).named("calm").boxed(), "Guard from calm"),
        (selector(vec![alarm.boxed(), witness()]).boxed(), "Guard from alarm"),
        (
            reactive_selector(vec![flag(A), witness()]).boxed(),
            "Reconsidered from reactive_selector",
        ),
        (join(vec![witness(), ends("bad", 3, ERROR)]).boxed(), "Error from join"),
    ];
    for (tree, reason) in cases {
        // A later request does not take the first one's place.
        for later in [4, 30] {
            let record = Scenario::new(tree.clone()).at(3, Cue::Set(A, true)).stop_at(later).play();
            assert_eq!(
                (record.frames_of("nobody"), record.frames_of(reason)),
                (vec![0], vec![3, 5])
            );
        }
    }
    stopped_on_3(witness()).tells("0 nobody, 3 Caller from outside, 5 Caller from outside");
}

#[test]
fn a_siblings_stop_is_no_reason() {
    let record = play(join(vec![long("a", 9).timeout(FRAME).boxed(), witness()]));
    assert_eq!(record.frames_of("nobody"), [0, 5, 7]);
}

#[test]
fn a_cleanup_is_told_who_stopped_its_child() {
    let record = play(idle().boxed().finally(witness()).boxed().timeout(FRAME * 3));
    assert_eq!(record.frames_of("Timeout from timeout"), [3, 8, 10]);
}

#[test]
fn a_mask_hides_the_reason_too() {
    let after_success = succeed().boxed().finally(witness()).boxed();
    for masked in [witness().uninterruptible().boxed(), after_success] {
        stopped_on_3(masked).tells("0 nobody, 5 nobody, 7 nobody").ends(7, STOPPED);
    }
}
