//! Which named waits a restored leaf replays, and which it begins anew.

use std::time::Duration;

use tokio::time::sleep;
use tokio::{select, try_join};

use super::moves::{all_tell, note, nth};
use super::*;

const POKE: Topic<()> = Topic::new("poke");

type Ctx = Cx<Diary>;

fn tree<F: Future<Output = Outcome> + Send + 'static>(
    leaf: impl FnOnce(Ctx) -> F + Copy + Send + Sync + 'static,
) -> Tree<Diary> {
    Tree::new("npc", action("leaf", leaf).boxed())
}

/// The leaf is poked before each of these frames.
#[track_caller]
fn tells<F: Future<Output = Outcome> + Send + 'static>(
    leaf: impl FnOnce(Ctx) -> F + Copy + Send + Sync + 'static,
    pokes: &[u64],
    told: &str,
) {
    let poke = |frame, stage: &mut Stage<Diary>, _: &mut ()| {
        let due = pokes.iter().filter(|&&at| at == frame);
        due.for_each(|_| stage.send(nth(0), &POKE, ()).unwrap());
    };
    all_tell(|| vec![tree(leaf)], poke, told);
}

async fn boss(cx: Ctx) -> Outcome {
    rounds(cx, note).await
}

async fn rounds(cx: Ctx, note: fn(Ctx, &str)) -> Outcome {
    let mut is_resting = cx.progress()?.unwrap_or(true);
    loop {
        cx.record(is_resting);
        if is_resting {
            cx.wait_named("rest", FRAME * 7).await?;
            note(cx, "warn");
        } else {
            cx.wait_named("wind up", FRAME * 5).await?;
            note(cx, "hit");
        }
        is_resting = !is_resting;
    }
}

const BOSS: &str = "7 warn, 12 hit, 19 warn, 24 hit, 31 warn, 36 hit";

#[test]
fn a_loop_replays_no_wait_of_an_earlier_lap() {
    tells(boss, &[], BOSS);
}

#[tokio::test(start_paused = true)]
async fn nor_does_it_in_an_awaited_run() {
    // Each resumption is a frame of its own, so this goes by the clock.
    fn note(cx: Ctx, text: &str) {
        let frames = cx.now().as_millis() / FRAME.as_millis();
        cx.with(|diary, _| diary.push(format!("{frames} {text}")));
    }
    let (tree, mut run) = (tree(|cx| rounds(cx, note)), None);
    for _ in 0..16 {
        let token = arborway::CancellationToken::new();
        let next = run.unwrap_or_else(|| tree.run(Diary::new()));
        let exit = tokio::spawn(next.frame_period(FRAME).suspend_on(token.clone()));
        sleep(FRAME * 12 / 5).await;
        token.cancel();
        run = Some(tree.restore(exit.await.unwrap().snapshot().unwrap()).unwrap());
    }
    let token = arborway::CancellationToken::new();
    token.cancel();
    assert_eq!(run.unwrap().suspend_on(token).await.agent.join(", "), BOSS);
}

#[test]
fn a_lap_of_several_waits_replays_only_its_own() {
    let laps = async |cx: Ctx| {
        let first = cx.progress()?.unwrap_or(0);
        cx.wait_named("enter", FRAME * 2).await?;
        for lap in first..3 {
            cx.record(lap);
            for (name, frames) in [("aim", 2), ("draw", 3), ("loose", 4)] {
                cx.wait_named(name, FRAME * frames).await?;
            }
            note(cx, "shot");
        }
        Ok(())
    };
    tells(laps, &[], "11 shot, 20 shot, 29 shot");
}

async fn haggle(cx: Ctx) -> Outcome {
    select! {
        biased;
        poke = cx.receive(&POKE) => poke.map(|()| note(cx, "sold")),
        over = cx.wait_named("patience", FRAME * 6) => over.map(|()| note(cx, "gave up")),
    }
}

async fn trade(cx: Ctx, is_busy: bool) -> Outcome {
    if is_busy { haggle(cx).await } else { cx.receive(&POKE).await.map(|()| note(cx, "open")) }
}

#[test]
fn a_loop_gives_each_customer_its_whole_patience() {
    let records_first = async |cx: Ctx| {
        let mut is_busy = cx.progress()?.unwrap_or(false);
        loop {
            cx.record(is_busy);
            trade(cx, is_busy).await?;
            is_busy = !is_busy;
        }
    };
    let records_last = async |cx: Ctx| {
        let mut is_busy = cx.progress()?.unwrap_or(false);
        loop {
            trade(cx, is_busy).await?;
            is_busy = !is_busy;
            cx.record(is_busy);
        }
    };
    let pokes = [2, 4, 12, 22, 25, 25, 34];
    let told =
        "2 open, 4 sold, 12 open, 18 gave up, 22 open, 25 sold, 25 open, 31 gave up, 34 open";
    tells(records_first, &pokes, told);
    tells(records_last, &pokes, told);
}

#[test]
fn a_wait_that_loses_before_its_first_poll_leaves_no_deadline_to_the_next() {
    let stall = async |cx: Ctx| loop {
        haggle(cx).await?;
    };
    let told = "4 sold, 9 sold, 15 gave up, 21 gave up, 27 gave up, 33 gave up, 39 gave up";
    tells(stall, &[4, 9], told);
}

#[test]
fn a_lap_that_begins_with_a_message_waits_anew() {
    let cook = async |cx: Ctx| {
        for served in cx.progress()?.unwrap_or(0)..3 {
            cx.once_async(format!("order {served}"), cx.receive(&POKE)).await?;
            cx.wait_named("cook", FRAME * 4).await?;
            note(cx, "served");
            cx.record(served + 1);
        }
        Ok(())
    };
    tells(cook, &[1, 10, 20], "5 served, 14 served, 24 served");
}

#[test]
fn a_limit_around_a_loop_keeps_its_deadline() {
    let limit_first = async |cx: Ctx| {
        select! {
            biased;
            over = cx.wait_named("limit", FRAME * 26) => over.map(|()| note(cx, "enough")),
            outcome = boss(cx) => outcome,
        }
    };
    let limit_last = async |cx: Ctx| {
        select! {
            biased;
            outcome = boss(cx) => outcome,
            over = cx.wait_named("limit", FRAME * 26) => over.map(|()| note(cx, "enough")),
        }
    };
    tells(limit_first, &[], "7 warn, 12 hit, 19 warn, 24 hit, 26 enough");
    tells(limit_last, &[], "7 warn, 12 hit, 19 warn, 24 hit, 26 enough");
}

#[test]
fn a_branch_beside_a_loop_replays_its_waits() {
    let both = async |cx: Ctx| {
        let beside = async {
            cx.wait_named("fuse", FRAME * 9).await?;
            cx.wait_named("smoke", FRAME * 23).await?;
            cx.once("clear", |diary, _| write(diary, "clear"))
        };
        try_join!(biased; boss(cx), beside).map(drop)
    };
    tells(both, &[], "7 warn, 12 hit, 19 warn, 24 hit, 31 warn, 32 clear, 36 hit");
}

/// Three waits in a row, with a call of `before` ahead of each.
async fn in_a_row(cx: Ctx, before: impl Fn(u32)) -> Outcome {
    for (place, name) in (0..).zip(["first", "second", "third"]) {
        before(place);
        cx.wait_named(name, FRAME * 4).await?;
    }
    cx.once("end", |diary, _| write(diary, "end"))
}

#[test]
fn a_straight_leaf_replays_every_wait_whatever_it_records() {
    tells(|cx| in_a_row(cx, |_| {}), &[], "12 end");
    tells(|cx| in_a_row(cx, move |place| cx.record(place)), &[], "12 end");
    tells(|cx| in_a_row(cx, move |place| cx.record(place % 2)), &[], "12 end");
    let only_looks = async |cx: Ctx| {
        cx.progress::<u32>()?;
        in_a_row(cx, |place| cx.record(place)).await
    };
    tells(only_looks, &[], "12 end");
    let skips_what_is_done = async |cx: Ctx| {
        let done = cx.progress()?.unwrap_or(0);
        let record_if_new = |place| {
            if place > done {
                cx.record(place);
            }
        };
        in_a_row(cx, record_if_new).await
    };
    tells(skips_what_is_done, &[], "12 end");
    let never_goes_back = async |cx: Ctx| {
        let done = cx.progress()?.unwrap_or(0);
        in_a_row(cx, |place| cx.record(place.max(done))).await
    };
    tells(never_goes_back, &[], "12 end");
}

async fn serve(cx: Ctx, patience: Duration) -> Outcome {
    let winner = select! {
        biased;
        _ = cx.wait_named("patience", patience) => "timer",
        _ = cx.once_async("order", cx.receive(&POKE)) => "order",
    };
    if cx.wait_named("act", FRAME * 10).await.is_err() {
        cx.wait_named("recover", FRAME * 3).await?;
    }
    cx.once("tell", |diary, _| write(diary, winner))
}

#[test]
fn a_wait_that_lost_stays_lost() {
    tells(|cx| serve(cx, FRAME * 4), &[2], "12 order");
    tells(|cx| serve(cx, FRAME * 4), &[], "14 timer");
    tells(|cx| serve(cx, (FRAME * 4).saturating_sub(cx.now())), &[2], "12 order");
}

#[test]
fn a_wait_that_lost_does_not_hear_a_later_stop() {
    let cue = |frame, stage: &mut Stage<Diary>, _: &mut ()| match frame {
        2 => stage.send(nth(0), &POKE, ()).unwrap(),
        6 => stage.request_stop(nth(0)).unwrap(),
        _ => {}
    };
    all_tell(|| vec![tree(|cx| serve(cx, FRAME * 4))], cue, "9 order");
}

#[test]
fn a_wait_that_lost_to_something_unrecorded_starts_over() {
    let tree = tree(async |cx: Ctx| {
        haggle(cx).await?;
        cx.wait_named("bow", FRAME * 9).await
    });
    let (mut host, id) = after(2, &tree);
    host.send(id, &POKE, ()).unwrap();
    tick(&mut host, 2);
    let mut heir = moved(&host, &tree);
    tick(&mut heir, 9);
    assert_eq!(story(&mut heir), "2 sold, 10 gave up");
}

#[test]
fn a_step_and_a_wait_can_share_a_name() {
    async fn reward(cx: Ctx, names: u32) -> Outcome {
        for name in 0..names {
            cx.once(format!("step {name}"), |_, _| ())?;
        }
        cx.once("reward", |diary, _| write(diary, "paid"))?;
        cx.wait_named("reward", FRAME * 4).await?;
        cx.wait_named("bonus", FRAME * 4).await?;
        cx.once("bonus", |diary, _| write(diary, "bonus"))?;
        cx.wait_named("bow", FRAME * 4).await.map(|()| note(cx, "end"))
    }
    tells(|cx| reward(cx, 0), &[], "0 paid, 8 bonus, 12 end");
    // A long journal is looked up in another way.
    tells(|cx| reward(cx, 14), &[], "0 paid, 8 bonus, 12 end");
}

#[test]
fn lost_and_older_waits_of_format_1_carry_on() {
    let tree = tree(async |cx: Ctx| {
        select! {
            biased;
            _ = cx.wait_named("patience", FRAME) => note(cx, "impatient"),
            _ = cx.once_async("order", async { Ok(()) }) => {}
        }
        select! {
            biased;
            outcome = boss(cx) => outcome,
            over = cx.wait_named("limit", FRAME * 26) => over.map(|()| note(cx, "enough")),
        }
    });
    let saved = golden::file("v1.waits.snapshot", || after(15, &tree).0.snapshot().unwrap());
    let mut heir = Stage::restore(&saved, [&tree]).unwrap();
    tick(&mut heir, 20);
    assert_eq!(story(&mut heir), "7 warn, 12 hit, 19 warn, 24 hit, 26 enough");
}
