//! Waiting for a zone, on a paused clock.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::Timing;
use arborway::migration::store::MemoryStore;
use tokio::time::{Instant, sleep, timeout};

use super::flaky::{Fate, Flaky};
use super::{standby, take};

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn a_dead_hosts_zone_is_taken_within_one_lease() {
    let [a, b] = Flaky::pair();
    let (host, last) = take(standby(a, "a")).await;
    assert_eq!(last, None);
    host.wait_durable(host.checkpoint(5, b"five".to_vec())).await.unwrap();
    drop(host);
    let died = Instant::now();
    let (heir, last) = take(standby(b, "b")).await;
    assert!(died.elapsed() < SECOND * 13 / 10, "by the paused clock");
    assert_eq!((heir.epoch(), last.unwrap().payload()), (2, &b"five"[..]));
}

#[tokio::test(start_paused = true)]
async fn an_absent_store_is_waited_for() {
    for fate in [Fate::Fails, Fate::Hangs, Fate::ReplyLost] {
        let [a, _] = Flaky::pair();
        a.plan(move |_| fate);
        let standby = standby(a.clone(), "a");
        standby.inspect().await.unwrap_err();
        let waiting = tokio::spawn(take(standby));
        sleep(SECOND * 60).await;
        a.plan(|_| Fate::Arrives);
        assert_eq!(waiting.await.unwrap().0.epoch(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_lease_is_renewed_during_a_long_restore() {
    let restore = |_| async {
        sleep(SECOND * 60).await;
        Ok::<_, Infallible>(())
    };
    let (host, ()) = standby(Arc::new(MemoryStore::new()), "a").take_over(restore).await.unwrap();
    assert_eq!((host.epoch(), host.is_held()), (1, true));
}

#[tokio::test(start_paused = true)]
async fn a_game_restored_under_a_lost_lease_is_restored_again() {
    let [a, b] = Flaky::pair();
    let mut calls = 0;
    let standby_a = standby(a.clone(), "a");
    let taken = standby_a.take_over(|last| {
        calls += 1;
        let (a, b, first) = (a.clone(), b.clone(), calls == 1);
        async move {
            if first {
                a.plan(|_| Fate::Fails);
                let (interloper, _) = take(standby(b, "b")).await;
                interloper.checkpoint(3, vec![]);
                interloper.release().await.unwrap();
                a.plan(|_| Fate::Arrives);
            }
            Ok::<_, Infallible>(last.map(|last| last.frame()))
        }
    });
    let (host, frame) = taken.await.unwrap();
    assert_eq!((host.epoch(), frame), (3, Some(3)));
}

#[tokio::test(start_paused = true)]
async fn a_failed_restore_frees_the_zone() {
    let standby = standby(Arc::new(MemoryStore::new()), "a");
    let error = standby.take_over(|_| async { Err::<(), _>("wrong tree") }).await.unwrap_err();
    assert_eq!(error.to_string(), "zone \"forest\": cannot restore: wrong tree");
    assert_eq!(standby.inspect().await.unwrap().holder, None);
}

#[tokio::test(start_paused = true)]
async fn a_standby_that_stops_waiting_leaves_its_seat() {
    let [a, b] = Flaky::pair();
    let (_host, _) = take(standby(a, "ws://a")).await;
    let standby = standby(b, "ws://b");
    let mut waiting = Box::pin(take(standby.clone()));
    timeout(SECOND, &mut waiting).await.unwrap_err();
    let state = standby.inspect().await.unwrap();
    assert_eq!(state.holder.unwrap().advert.as_str(), "ws://a");
    assert_eq!(state.standby.unwrap().advert.as_str(), "ws://b");
    drop(waiting);
    sleep(SECOND / 100).await;
    assert_eq!(standby.inspect().await.unwrap().standby, None);
}

#[tokio::test(start_paused = true)]
async fn absurd_timings_are_clamped() {
    for time in [Duration::ZERO, Duration::MAX] {
        let timing = Timing::default().lease(time).poll(time).transfer(time).hand_over(time);
        let (mut host, _) = take(standby(Arc::new(MemoryStore::new()), "a").timing(timing)).await;
        sleep(SECOND).await;
        host.hand_over().await.unwrap_err();
        assert!(host.is_held());
    }
}
