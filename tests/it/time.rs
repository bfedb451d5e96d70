//! The rules of time, in the order of docs/time.md.

use std::future::{poll_fn, ready};
use std::task::Poll;
use std::time::Duration;

use arborway::prelude::*;

use crate::support::*;

#[test]
fn a_wait_of_k_frames_begun_on_frame_f_ends_on_frame_f_plus_k() {
    for (f, k) in [(0, 0), (0, 1), (0, 7), (3, 0), (3, 1), (3, 7)] {
        let waits = [
            wait(FRAME * k).boxed(),
            wait_with(move |_: &Npc, _| FRAME * k).boxed(),
            wait_from(&LENGTH).boxed(),
            act("wait", move |cx| cx.wait(FRAME * k)),
            act("named", move |cx| cx.wait_named("nap", FRAME * k)),
        ];
        for waiting in waits {
            let set = LENGTH.set_to(FRAME * k).boxed();
            let tree = sequence(vec![set, wait(FRAME * f).boxed(), waiting, said("next")]);
            play(tree).tells(&format!("{} next", f + k));
        }
    }
}

const LENGTH: Key<Duration> = Key::new("length");

#[test]
fn time_is_whole_nanoseconds() {
    let dt = Duration::from_nanos(16_666_667);
    for (length, frames) in [(dt * 6000, 6000), (dt * 6000 + Duration::from_nanos(1), 6001)] {
        let mut stage = Stage::new();
        stage.spawn(&Tree::new("nap", wait(length)), ());
        while !stage.is_empty() {
            stage.tick(&mut (), dt);
        }
        assert_eq!((stage.frames() - 1, stage.now()), (frames.into(), dt * (frames + 1)));
    }
}

#[test]
fn the_longest_lengths_never_end_and_never_overflow() {
    let endless = [
        wait(Duration::MAX).boxed(),
        act("wait", |cx| cx.wait(Duration::MAX)),
        idle().timeout(Duration::MAX).boxed(),
        succeed().at_least(Duration::MAX).boxed(),
        fail().retry(None).backoff(Duration::MAX, Duration::MAX).boxed(),
        wait(Duration::from_hours(24 * 365 * 500)).boxed(),
    ];
    for node in endless {
        Scenario::new(sequence(vec![ok("first", 1), node])).stop_at(9).play().ends(9, STOPPED);
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_has_frames_of_the_period_that_it_is_given() {
    let count = action("count", async |cx: Cx<Vec<(u64, Duration, Duration)>>| {
        for _ in 0..3 {
            cx.with(|seen, _| seen.push((cx.frame(), cx.now(), cx.dt())));
            cx.next_frame().await?;
        }
        Ok(())
    });
    let (period, began) = (Duration::from_millis(70), tokio::time::Instant::now());
    let exit = Tree::new("tree", count).run(Vec::new()).frame_period(period).await;
    assert_eq!(exit.agent, [0, 1, 2].map(|frame| (frame.into(), period * frame, period)));
    assert_eq!(began.elapsed(), period * 3);
}

/// tokio rounds each timer up to a millisecond, which must not add up.
#[tokio::test(start_paused = true)]
async fn waits_do_not_drift_in_a_run_whose_period_is_no_whole_millisecond() {
    let period = Duration::from_nanos(16_666_667);
    let laps = action("laps", async move |cx: Cx<Vec<u64>>| {
        for _ in 0..200 {
            cx.wait(period * 2).await?;
            cx.with(|frames, _| frames.push(cx.frame()));
        }
        Ok(())
    });
    let exit = Tree::new("tree", laps).run(Vec::new()).await;
    assert_eq!(exit.agent, (1..=200).map(|lap| lap * 2).collect::<Vec<_>>());
}

#[test]
fn nodes_that_do_not_wait_chain_within_a_frame() {
    let choice = selector(vec![ends("b", 0, FAILED), race(vec![said("c")]).boxed()]).boxed();
    let tree = sequence(vec![ok("a", 2), choice, wait(Duration::ZERO).boxed(), ok("d", 1)]);
    play(tree).tells("0 start a, 2 done a, 2 start b, 2 done b, 2 c, 2 start d, 3 done d");
}

/// Every kind of loop, around a lap that lets it go on.
fn loops(frames: u32) -> [Branch; 7] {
    let (good, bad) = (ok("lap", frames), ends("lap", frames, FAILED));
    [
        forever(good.clone()).boxed(),
        good.clone().repeat(None).boxed(),
        bad.clone().repeat(None).despite_failure().boxed(),
        good.clone().repeat_until_failure().boxed(),
        good.clone().repeat_until(fail().boxed()).boxed(),
        while_do(succeed().boxed(), good).boxed(),
        bad.retry(None).boxed(),
    ]
}

#[test]
fn a_lap_that_never_suspended_is_followed_on_the_next_frame() {
    for looping in loops(0) {
        assert_eq!(Scenario::new(looping).frames(4).play().frames_of("start lap"), [0, 1, 2, 3]);
    }
}

#[test]
fn any_other_lap_is_followed_at_once() {
    for looping in loops(2) {
        assert_eq!(Scenario::new(looping).frames(7).play().frames_of("start lap"), [0, 2, 4, 6]);
    }
}

#[test]
fn an_instant_lap_after_a_long_one_still_waits_for_the_next_frame() {
    let tree = forever(sequence(vec![said("lap"), ok("first", 2).run_once().boxed()]).boxed());
    assert_eq!(Scenario::new(tree).frames(5).play().frames_of("lap"), [0, 2, 3, 4]);
}

#[test]
fn a_backoff_that_is_cut_to_nothing_still_waits_for_the_next_frame() {
    let tree = ends("try", 0, FAILED).retry(3).backoff(FRAME, Duration::ZERO);
    assert_eq!(play(tree).ends(2, FAILED).frames_of("start try"), [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_backoff_shorter_than_a_frame_lets_a_run_sleep() {
    let short = Duration::from_millis(1);
    let tree = Tree::new("tree", said("try").invert().boxed().retry(3).backoff(short, short));
    let mut run = std::pin::pin!(tree.run(Npc::default()).frame_period(FRAME));
    let mut polls = 0;
    let exit = std::future::poll_fn(|task| {
        polls += 1;
        assert!(polls < 100, "the run spins");
        run.as_mut().poll(task)
    });
    assert_eq!(exit.await.agent.story(), "0 try, 1 try, 2 try");
}

#[test]
fn after_128_ready_waits_the_next_yields_a_frame() {
    for kind in 0..3 {
        let eager = act("eager", async move |cx| {
            for _ in 0..200 {
                match kind {
                    0 => cx.wait(Duration::ZERO).await?,
                    1 => cx.until_stopped(ready(())).await?,
                    _ => cx.shield(ready(())).await,
                }
                note("ready");
            }
            Ok(())
        });
        assert_eq!(play(eager).frames_of("ready"), [vec![0; 128], vec![1; 72]].concat());
    }
}

#[test]
fn a_waiting_leaf_is_polled_only_to_start_and_to_end() {
    for driver in Driver::BOTH {
        assert_eq!(Scenario::new(ok("nap", 30)).play_on(driver).polls["nap"], 2);
    }
}

#[test]
fn a_stage_polls_each_due_agent_once_a_tick_in_the_order_of_their_ids() {
    // Each wakes itself, and naps for a different time first so that the timers are out of order.
    let restless = action("restless", async |cx: Cx<u32, Vec<u32>>| {
        let name = cx.with(|name, _| *name);
        cx.wait(FRAME * 2 - Duration::from_micros(name.into())).await?;
        std::future::poll_fn(|task| {
            cx.with(|name, order| order.push(*name));
            task.waker().wake_by_ref();
            std::task::Poll::Pending
        })
        .await
    });
    let trees = [Tree::new("even", restless.clone()), Tree::new("odd", restless)];
    let (mut stage, mut order) = (Stage::new(), Vec::new());
    let ids: Vec<_> = (0..200).map(|name| stage.spawn(&trees[name as usize % 2], name)).collect();
    (0..4).for_each(|_| stage.tick(&mut order, FRAME));
    assert!(ids.is_sorted());
    assert_eq!(order, (0..200).chain(0..200).collect::<Vec<_>>());
}

#[test]
fn each_agent_has_a_generator_of_its_own_that_follows_from_the_seed() {
    let roll = effect("roll", |rolls: &mut Vec<f64>, _| rolls.push(Cx::<()>::current().random()));
    let tree = Tree::new("dice", forever(roll));
    let rolls = |seed, agents| {
        let mut stage = Stage::with_seed(seed);
        (0..agents).for_each(|_| _ = stage.spawn(&tree, Vec::new()));
        (0..8).for_each(|_| stage.tick(&mut (), FRAME));
        stage.agents().map(|(_, rolls)| rolls.clone()).collect::<Vec<_>>()
    };
    assert_eq!(rolls(1, 3), rolls(1, 3));
    assert_eq!(rolls(1, 3)[..2], rolls(1, 2), "a neighbour takes nobody's rolls");
    assert_ne!(rolls(1, 2)[0], rolls(1, 2)[1]);
    assert_ne!(rolls(1, 1), rolls(2, 1));
}

#[test]
fn there_is_no_jitter_unless_it_is_asked_for() {
    let end = |nap: Branch, seed| Scenario::new(nap).seed(seed).play_on(Driver::Stage).end.unwrap();
    let ends = |nap: Branch| (0..12).map(|seed| end(nap.clone(), seed).0).collect::<Vec<_>>();
    assert_eq!(ends(wait(FRAME * 10).boxed()), [10; 12]);
    let varied = ends(wait(FRAME * 10).jitter(FRAME * 5).boxed());
    assert!(varied.iter().all(|end| (5..=15).contains(end)));
    assert!(varied.iter().any(|&end| end < 10) && varied.iter().any(|&end| end > 10));
}

#[test]
fn the_earlier_child_wins_a_tie() {
    play(race(vec![ok("a", 3), ends("b", 3, FAILED)]))
        .tells("0 start a, 0 start b, 3 done a, 3 stop b, 3 clean b")
        .ends(3, Ok(()));
    play(race(vec![ends("a", 3, FAILED), ok("b", 3)])).ends(3, FAILED);
    play(race(vec![said("a"), said("b")])).tells("0 a");
}

#[test]
fn a_childs_result_beats_its_timeout() {
    play(ok("a", 3).timeout(FRAME * 3)).tells("0 start a, 3 done a").ends(3, Ok(()));
    play(ok("a", 4).timeout(FRAME * 3)).tells("0 start a, 3 stop a, 3 clean a").ends(3, FAILED);
    play(said("a").timeout(Duration::ZERO)).ends(0, Ok(()));
}

#[test]
fn a_stop_beats_a_start() {
    let tree = Scenario::new(sequence(vec![ok("a", 3), ok("b", 1)]));
    tree.clone().stop_at(0).play().tells("").ends(0, STOPPED);
    tree.clone().stop_at(3).play().tells("0 start a, 3 stop a, 3 clean a").ends(3, STOPPED);
    tree.at(3, Cue::ForceStop).play().tells("0 start a, 3 drop a").ends(3, STOPPED);
}

#[test]
fn a_message_is_read_on_the_frame_that_it_was_sent_before() {
    let reader =
        act("reader", async |cx| cx.receive(&MAIL).await.map(|n| note(format!("got {n}"))));
    let scenario = Scenario::new(forever(reader)).at(4, Cue::Send(7)).at(9, Cue::Send(8));
    scenario.play().tells("4 got 7, 9 got 8");
}

#[test]
fn a_second_poll_in_a_frame_does_not_hurry_a_service() {
    // A run serves this wake-up in the same frame, and a stage in the next.
    let restless = act("restless", async |_| {
        let mut has_yielded = false;
        poll_fn(|task| {
            if !std::mem::replace(&mut has_yielded, true) {
                task.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await
    });
    Scenario::new(restless.service(ok("scan", 2)))
        .frames(4)
        .play()
        .tells("0 start scan, 2 done scan, 3 start scan");
}
