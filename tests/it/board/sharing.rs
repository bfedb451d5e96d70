//! One board among agents, stages and threads.

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};

use crate::scene::*;

const ALARM: Key<bool> = Key::new("alarm");
const KILLS: Key<u32> = Key::new("kills");

fn sentry() -> Branch {
    selector((guard(ALARM.is(true), long("fight")).stops(Stops::BothAndRestart), long("doze")))
        .boxed()
}

fn in_squad(root: Branch, squad: &SharedBoard) -> Trial<u32> {
    let mut trial = Trial::new(root, 0);
    let (stage, id) = trial.stage();
    stage.share_board(id, squad).unwrap();
    trial
}

#[test]
fn a_write_on_one_stage_wakes_a_guard_on_another_through_a_common_ancestor() {
    let army = SharedBoard::new("army");
    army.set(&ALARM, false);
    let mut sentry = in_squad(sentry(), &army.child("left"));
    sentry.ticks(3).assert_running(["doze"]);
    let mut scout = in_squad(ALARM.set_to(true).boxed(), &army.child("right"));
    assert_eq!(std::thread::spawn(move || scout.finish()).join().unwrap(), Ok(()));
    sentry.tick().assert_running(["fight"]);
}

#[tokio::test(start_paused = true)]
async fn a_write_from_another_thread_wakes_a_run() {
    let squad = SharedBoard::new("squad");
    let run =
        tokio::spawn(Tree::new("sentry", wait_until(ALARM.is(true))).run(()).share_board(&squad));
    tokio::time::sleep(FRAME * 5).await;
    assert!(!run.is_finished());
    std::thread::spawn(move || squad.set(&ALARM, true)).join().unwrap();
    assert_eq!(tokio::time::timeout(FRAME * 5, run).await.unwrap().unwrap().outcome, Ok(()));
}

#[test]
fn a_guard_follows_its_agent_from_one_squad_to_another() {
    let (calm, roused) = (SharedBoard::new("calm"), SharedBoard::new("roused"));
    roused.set(&ALARM, true);
    let mut trial = in_squad(sentry(), &calm);
    trial.tick().assert_running(["doze"]);
    for (squad, doing) in [(Some(&roused), "fight"), (None, "doze"), (Some(&calm), "doze")] {
        let (stage, id) = trial.stage();
        stage.share_board(id, squad).unwrap();
        trial.tick().assert_running([doing]).ticks(2);
    }
    calm.set(&ALARM, true);
    trial.tick().assert_running(["fight"]);
}

#[test]
fn agents_own_boards_are_apart() {
    let (mut stage, tree) = (Stage::new(), Tree::new("sentry", sentry()));
    let ids = [0, 0].map(|agent| stage.spawn(&tree, agent));
    stage.board(ids[0]).unwrap().set(&ALARM, true);
    stage.tick(&mut (), FRAME);
    assert_eq!(ids.map(|id| stage.running(id).pop().unwrap().name().to_owned()), ["fight", "doze"]);
}

#[test]
fn updates_from_stages_on_many_threads_lose_nothing() {
    let squad = SharedBoard::new("squad");
    squad.set(&KILLS, 0);
    let kill = effect("kill", |_: &mut u32, _| {
        Board::current().update(&KILLS, |kills| {
            std::thread::yield_now();
            kills.unwrap() + 1
        });
    });
    std::thread::scope(|threads| {
        for _ in 0..4 {
            let mut trial = in_squad(kill.clone().repeat(50).boxed(), &squad);
            threads.spawn(move || trial.finish());
        }
    });
    assert_eq!(squad.get(&KILLS), Some(200));
}

#[test]
fn an_update_that_is_overtaken_is_made_again() {
    let squad = SharedBoard::new("squad");
    let mut seen = Vec::new();
    let kills = squad.update(&KILLS, |kills| {
        seen.push(kills);
        if kills.is_none() {
            std::thread::scope(|threads| drop(threads.spawn(|| squad.set(&KILLS, 10))));
        }
        kills.unwrap_or(0) + 1
    });
    assert_eq!((kills, seen), (11, vec![None, Some(10)]));
}

#[test]
fn an_update_that_writes_its_own_key_is_made_once() {
    let (squad, mut calls) = (SharedBoard::new("squad"), 0);
    squad.update(&KILLS, |kills| {
        calls += 1;
        assert_eq!(calls, 1);
        squad.set(&KILLS, 10);
        kills.unwrap_or(0) + 1
    });
    assert_eq!(squad.get(&KILLS), Some(1));
}
