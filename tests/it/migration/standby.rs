//! Waiting for a zone, on a paused clock.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use arborway::migration::store::MemoryStore;
use arborway::migration::{HostError, Standby, Timing, Zone};
use tokio::time::{Instant, sleep, timeout};

use super::flaky::{Fate, Flaky};
use super::{HOUR, standby, take};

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

#[tokio::test(start_paused = true)]
async fn a_standby_that_cannot_load_leaves_the_zone_to_one_that_can() {
    let [sick, healthy] = Flaky::pair();
    sick.slow_loads(HOUR);
    let sick = tokio::spawn(take(standby(sick, "sick")));
    sleep(SECOND).await;
    let (host, _) = timeout(SECOND * 5, take(standby(healthy, "healthy"))).await.unwrap();
    assert_eq!((host.epoch(), sick.is_finished()), (2, false));
}

#[tokio::test(start_paused = true)]
async fn a_standby_that_cannot_load_tries_ever_less_often_until_it_can() {
    let [sick, _] = Flaky::pair();
    sick.slow_loads(HOUR);
    let waiting = tokio::spawn(take(standby(sick.clone(), "sick")));
    sleep(SECOND * 100).await;
    sick.slow_loads(Duration::ZERO);
    // Each try takes 5 s, and is followed by 0.625, 1.25, 2.5, 5, 10 and then 20 s.
    assert_eq!(waiting.await.unwrap().0.epoch(), 9);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_refuses_the_client_is_not_waited_for() {
    let [store, _] = Flaky::pair();
    store.plan(|_| Fate::Refused);
    let taken = standby(store, "a").take_over(async |_| Ok::<_, Infallible>(())).await;
    assert!(matches!(taken, Err(HostError::Store { cause, .. }) if !cause.is_transient()));
}

#[tokio::test(start_paused = true)]
async fn zones_on_one_store_share_out_their_polls_and_keep_their_seats() {
    for (zones, polls_a_second) in [(1, 50), (4, 200), (40, 200), (200, 800)] {
        let ([hosts, standbys], polls) = (Flaky::pair(), Arc::new(AtomicU32::new(0)));
        let counted = Arc::clone(&polls);
        standbys.plan(move |_| {
            counted.fetch_add(1, Relaxed);
            Fate::Arrives
        });
        let mut held = Vec::new();
        for zone in (0..zones).map(|number| Zone::new(&number.to_string()).unwrap()) {
            held.push(take(Standby::new(hosts.clone(), zone.clone())).await.0);
            tokio::spawn(take(Standby::new(standbys.clone(), zone)));
        }
        sleep(SECOND + SECOND / 200).await;
        polls.store(0, Relaxed);
        sleep(SECOND).await;
        assert_eq!(polls.load(Relaxed), polls_a_second, "{zones} zones");
        let heirs = futures::future::join_all(held.iter_mut().map(|host| host.hand_over())).await;
        assert!(heirs.iter().all(Result::is_ok));
    }
}

#[tokio::test(start_paused = true)]
async fn a_restore_that_hangs_does_not_keep_the_zone() {
    let [a, b] = Flaky::pair();
    let hung = |_| std::future::pending::<Result<(), Infallible>>();
    tokio::spawn(async move { standby(a, "a").take_over(hung).await });
    sleep(SECOND).await;
    let began = Instant::now();
    take(standby(b, "b")).await;
    assert_eq!(began.elapsed().as_secs(), 300, "by the paused clock");
}
