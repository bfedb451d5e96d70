//! A host's account of itself, and the limits that a game sets on it.

use std::time::Duration;

use arborway::migration::Loss;
use tokio::time::{Instant, sleep};

use super::flaky::{Fate, Flaky, is_write};
use super::game::{DT, counter, open, play};
use super::{standby, take};

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn health_follows_the_store_and_outlives_the_host() {
    let [store, _] = Flaky::pair();
    let (host, _) = take(standby(store.clone(), "")).await;
    let (tenure, receipt) = (host.tenure(), host.checkpoint(7, vec![]));
    sleep(SECOND * 3 / 10).await;
    let health = host.health();
    assert_eq!((health.epoch, health.durable, health.is_ok()), (1, Some(receipt), true));
    assert_eq!((health.durable_age, health.lease_left), (SECOND * 3 / 10, SECOND * 95 / 100));

    store.plan(|_| Fate::Fails);
    host.checkpoint(8, vec![]);
    sleep(SECOND * 11 / 100).await;
    let health = tenure.health();
    assert_eq!((health.failed_checkpoints, health.failed_renewals, health.is_ok()), (6, 2, false));
    assert_eq!((health.durable_age, health.lease_left), (SECOND * 41 / 100, SECOND * 84 / 100));

    store.plan(|_| Fate::Arrives);
    sleep(SECOND / 10).await;
    let health = tenure.health();
    assert_eq!((health.failed_checkpoints, health.durable_age), (6, SECOND * 21 / 100));
    assert!(health.is_ok());

    drop(host);
    let health = tenure.health();
    assert_eq!((health.loss, health.lease_left), (Some(Loss::Released), Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn a_slow_store_or_rare_checkpoints_are_not_unsaved_time() {
    let [store, _] = Flaky::pair();
    store.only(Fate::SlowReply(SECOND * 4 / 10), is_write);
    for interval in [1, 200] {
        let game = open(standby(store.clone(), ""), counter("count")).await.unwrap();
        let mut game = game.checkpoint_every(interval).max_unsaved(SECOND);
        play(&mut game, 500).await;
        game.release().await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_host_that_cannot_write_gives_way_to_a_standby_that_came_later() {
    let [sick, healthy] = Flaky::pair();
    sick.only(Fate::Full, is_write);
    let sick = standby(sick, "sick");
    let mut game = open(sick.clone(), counter("count")).await.unwrap().max_unsaved(SECOND);
    play(&mut game, 50).await;
    assert_eq!(game.frame(|_, _| ()), Err(Loss::Unsaved));

    let again = tokio::spawn(take(sick));
    sleep(SECOND * 2).await;
    assert_eq!((take(standby(healthy, "")).await.0.epoch(), again.is_finished()), (2, false));
}

#[tokio::test(start_paused = true)]
async fn a_game_that_stops_playing_gives_the_zone_up_by_itself() {
    let [store, heirs] = Flaky::pair();
    let game = open(standby(store, ""), counter("count")).await.unwrap();
    let mut game = game.max_frame_gap(SECOND * 3);
    play(&mut game, 500).await;
    let last_frame = Instant::now() - DT;
    take(standby(heirs, "")).await;
    assert!((SECOND * 4..SECOND * 43 / 10).contains(&last_frame.elapsed()), "by the paused clock");
    assert_eq!(game.frame(|_, _| ()), Err(Loss::Stalled));
}

#[tokio::test(start_paused = true)]
async fn a_slow_hand_over_is_no_gap() {
    let [store, heirs] = Flaky::pair();
    heirs.slow_loads(SECOND);
    let game = open(standby(store, ""), counter("count")).await.unwrap();
    let mut game = game.max_frame_gap(DT * 2);
    tokio::spawn(take(standby(heirs, "")));
    play(&mut game, 2).await;
    game.hand_over().await.unwrap();
}
