//! Priorities, pace, errors and tests that take time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use arborway::StopCause;
use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};

use crate::scene::*;

const A: Key<bool> = Key::new("a");
const B: Key<bool> = Key::new("b");

fn priority(test: impl Behavior<u32>, child: Branch) -> Branch {
    guard(test.boxed(), child).stops(Stops::BothAndRestart).boxed()
}

fn two_alarms(last: Branch) -> Branch {
    selector([priority(A.is(true), long("a")), priority(B.is(true), long("b")), last]).boxed()
}

/// Tells after two frames what `A` was when it was asked.
fn slow_test() -> Branch {
    action("ask", async |cx: Cx<u32>| {
        let answer = cx.get(&A) == Some(true);
        cx.wait(FRAME * 2).await?;
        answer.or_fail()
    })
    .boxed()
}

#[test]
fn of_two_guards_that_fire_together_only_the_higher_starts() {
    scene(two_alarms(long("rest"))).set(3, &B, true).set(3, &A, true).expect("rest@0..3!, a@3..");
}

#[test]
fn a_higher_guard_takes_over_and_hands_back() {
    let scene = scene(two_alarms(long("rest"))).set(2, &B, true).set(4, &A, true);
    scene
        .set(6, &A, false)
        .set(8, &B, false)
        .expect("rest@0..2!, b@2..4!, a@4..6!, b@6..8!, rest@8..");
}

#[test]
fn a_lower_guard_does_not_stop_a_higher_branch() {
    scene(two_alarms(long("rest"))).set(0, &A, true).set(3, &B, true).expect("a@0..");
}

#[test]
fn a_write_that_is_undone_within_the_frame_fires_nothing() {
    scene(two_alarms(long("rest"))).set(3, &A, true).set(3, &A, false).expect("rest@0..");
}

#[test]
fn a_test_that_turns_back_during_the_wind_down_does_not_start_its_branch() {
    let scene = scene(two_alarms(lingering("rest", 3))).set(2, &A, true).set(3, &A, false);
    scene.expect("rest@0..5!, rest@5..");
}

#[test]
fn a_higher_guard_that_turns_true_during_the_wind_down_gets_the_start() {
    let scene = scene(two_alarms(lingering("rest", 3))).set(2, &B, true).set(3, &A, true);
    scene.expect("rest@0..5!, a@5..");
}

#[test]
fn guards_keep_watch_past_a_branch_that_is_dropped_at_its_deadline() {
    let hasty = guard(B.is(true), long("b")).stops(Stops::BothAndRestart).stop_within(FRAME * 3);
    let root = selector([priority(A.is(true), long("a")), hasty.boxed(), lingering("rest", 9)]);
    scene(root).set(2, &B, true).set(3, &A, true).expect("rest@0..5!, a@5..");
}

#[test]
fn a_slow_test_beneath_a_mask_goes_on_while_its_branch_is_pre_empted() {
    let masked = guard(slow_test(), long("a")).stops(Stops::Both).uninterruptible();
    let scene = scene(selector([priority(B.is(true), long("b")), masked.boxed()]));
    scene.set(0, &A, true).set(3, &B, true).set(4, &A, false).expect("a@2..8!, b@8..");
}

#[test]
fn a_branchs_own_write_is_seen_by_the_next_frame() {
    let lower = sequence([succeeds("look", 2), A.set_to(true).boxed(), long("rest")]);
    Trial::new(two_alarms(lower.boxed()), 0).ticks(4).assert_running(["a"]);
}

#[test]
fn a_guard_watches_only_its_nearest_composite() {
    let inner = selector([priority(A.is(true), long("a")), fails("inner", 2)]);
    scene(selector([inner.boxed(), long("outer")]))
        .set(5, &A, true)
        .expect("inner@0..2, outer@2..");
}

#[test]
fn each_lap_of_a_loop_watches_afresh() {
    let lap = selector([priority(A.is(true), succeeds("a", 2)), long("rest")]);
    let scene = scene(forever(lap)).set(2, &A, true).set(5, &A, false).set(8, &A, true);
    scene.frames(9).expect("rest@0..2!, a@2..4, a@4..5!, rest@5..8!, a@8..");
}

#[test]
fn nested_guards_both_watch() {
    let both = priority(A.is(true), priority(B.is(true), long("both")));
    let scene = scene(selector([both, long("rest")])).set(0, &A, true).set(3, &B, true);
    scene.set(6, &A, false).expect("rest@0..3!, both@3..6!, rest@6..");
}

#[test]
fn a_restart_in_a_parallel_takes_back_the_branchs_failure() {
    let root = join([priority(A.is(true), succeeds("a", 1)), succeeds("walk", 6)]);
    scene(root).set(2, &A, true).expect("walk@0..6, a@2..3 => ok@6");
}

#[test]
fn an_outer_guard_looks_again_after_a_restart_whether_or_not_a_sibling_is_busy() {
    for sibling in [idle().boxed(), forever(succeed()).boxed()] {
        let looks = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&looks);
        let counted = A.matches(move |_| counter.fetch_add(1, Ordering::Relaxed) < u32::MAX);
        let outer = guard(counted, priority(B.is(true), count("act")));
        let mut trial = Trial::new(join((outer.stops(Stops::LowerAndRestart), sibling)), 0);
        trial.set(&A, true).ticks(5);
        looks.store(0, Ordering::Relaxed);
        trial.set(&B, true).ticks(5);
        assert_eq!((*trial.agent(), looks.load(Ordering::Relaxed)), (1, 2));
    }
}

#[test]
fn a_guard_in_a_wide_parallel_is_woken() {
    let mut branches = vec![idle().boxed(); 200];
    branches[150] = guard(A.is(true), long("own")).boxed();
    let line = scene(try_join(branches)).set(0, &A, true).set(4, &A, false).play().line;
    assert!(line.contains("own@0..4!") && line.ends_with("=> failed@4"), "{line}");
}

#[test]
fn a_predicate_is_tried_once_a_frame_or_once_an_interval() {
    let counting = || effect("try", |tries: &mut u32, _| *tries += 1);
    assert_eq!(scene(guard(counting(), idle())).play().agent, 20);
    assert_eq!(scene(guard(counting(), idle()).every(FRAME * 5)).play().agent, 4);
    assert_eq!(scene(guard(counting(), idle()).stops(Stops::Nothing)).play().agent, 1);
    scene(guard(during(..3), long("own")).every(FRAME * 5)).expect("own@0..5! => failed@5");
}

#[test]
fn an_async_test_gates_the_start_and_then_runs_beside_the_child() {
    let root = guard(slow_test(), succeeds("work", 10));
    scene(root.clone()).set(0, &A, true).expect("work@2..12 => ok@12");
    scene(root.clone()).expect("=> failed@2");
    // It is asked on frames 0, 3 and 6. The first two answers stand until the third comes.
    scene(root).set(0, &A, true).set(4, &A, false).expect("work@2..8! => failed@8");
}

#[test]
fn an_async_answer_restarts_its_branch_without_being_asked_for_again() {
    let root = selector([priority(slow_test(), long("own")), long("rest")]);
    scene(root).set(1, &A, true).expect("rest@2..5!, own@5..");
}

#[test]
fn a_demand_made_while_an_async_test_is_under_way_stands() {
    let demand = action("demand", async |cx: Cx<u32>| {
        cx.recheck();
        cx.wait(FRAME * 2).await?;
        cx.set(&A, false);
        cx.recheck();
        std::future::pending().await
    });
    // It is asked on frames 0 and 3. The demand of frame 4 has it asked again on frame 6.
    let root = guard(slow_test(), demand).every(Duration::from_secs(60));
    scene(root).set(0, &A, true).expect("demand@2..8! => failed@8");
}

#[test]
fn a_reactive_selector_goes_by_the_last_answer_of_a_watched_async_test() {
    let root = reactive_selector([priority(slow_test(), long("own")), long("rest")]);
    scene(root).set(5, &A, true).expect("rest@2..8!, own@8..");
}

#[test]
fn a_stop_while_the_first_answer_is_awaited_starts_nothing() {
    scene(guard(slow_test(), long("own"))).set(0, &A, true).stop(1).expect("=> stopped@1");
}

#[test]
fn no_guard_fires_beneath_a_stop() {
    let scene = scene(two_alarms(lingering("rest", 3))).stop(2).set(3, &A, true);
    scene.expect("rest@0..5! => stopped@5");
}

#[test]
fn a_guard_can_shorten_the_grace_of_what_it_stops() {
    let death =
        guard(A.is(true), long("die")).stops(Stops::BothAndRestart).stop_within(Duration::ZERO);
    let root = selector([death.boxed(), lingering("cast", 9)]);
    scene(root).set(3, &A, true).expect("cast@0..3!, die@3..");
}

#[test]
fn a_tests_error_stops_what_is_running_and_then_rises() {
    const MISTYPED: Key<String> = Key::new("a");
    let own = scene(guard(A.is(true), lingering("own", 1))).set(0, &A, true);
    let lower = scene(two_alarms(lingering("own", 1)));
    for scene in [own, lower] {
        let played = scene.set(3, &MISTYPED, "yes".to_owned()).expect("own@0..4! => error@4");
        let error = played.error.unwrap();
        assert!(error.contains("/a == true: key `a` does not hold a `bool`"), "{error}");
    }
}

#[test]
fn the_stopped_leaf_learns_which_guard_asked() {
    let listen = action("listen", async |cx: Cx<u32>| {
        let _ = cx.wait(Duration::MAX).await;
        let reason = cx.stop_reason().unwrap();
        assert_eq!((reason.cause, reason.by.unwrap().name()), (StopCause::Guard, "if b == true"));
        cx.with(|heard, _| *heard += 1);
        Ok(())
    });
    let mut trial = Trial::new(two_alarms(listen.boxed()), 0);
    trial.tick().set(&B, true).tick().assert_running(["b"]);
    assert_eq!(*trial.agent(), 1);
}
