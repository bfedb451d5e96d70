//! Holding a lease and writing checkpoints, on a paused clock.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use arborway::migration::store::{Command, MemoryStore};
use arborway::migration::{HostError, Loss, Standby, Store, StoreError, Zone};
use futures::FutureExt;
use tokio::runtime;
use tokio::time::{self, sleep};

use super::flaky::{Fate, Flaky, is_write};
use super::{standby, take, zone};

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn a_lease_outlasts_short_outages() {
    let [a, b] = Flaky::pair();
    let (host, _) = take(standby(a.clone(), "a")).await;
    let rival = tokio::spawn(take(standby(b, "b")));
    for fate in [Fate::Fails, Fate::Hangs, Fate::ReplyLost] {
        a.plan(move |_| fate);
        sleep(SECOND / 2).await;
        a.plan(|_| Fate::Arrives);
        sleep(SECOND * 10).await;
        assert!(host.is_held() && !rival.is_finished(), "{fate:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_token_fires_before_another_host_starts() {
    for fate in [Fate::Fails, Fate::Hangs, Fate::ReplyLost, Fate::SlowReply(SECOND)] {
        let [a, b] = Flaky::pair();
        let (host, _) = take(standby(a.clone(), "a")).await;
        let lost = host.lost();
        a.plan(move |_| fate);
        let rival = tokio::spawn(take(standby(b, "b")));
        lost.cancelled().await;
        sleep(SECOND / 5).await;
        assert!(!rival.is_finished(), "{fate:?}");
        assert_eq!(rival.await.unwrap().0.epoch(), 2);
        assert_eq!(host.loss(), Some(Loss::Expired));
    }
}

#[tokio::test(start_paused = true)]
async fn a_thawed_loop_knows_before_any_task_has_run() {
    let (host, _) = take(standby(Arc::new(MemoryStore::new()), "a")).await;
    let lost = host.lost();
    // One poll moves the clock, and lets nothing else run.
    time::advance(SECOND).now_or_never();
    assert!(!lost.is_cancelled());
    assert!(!host.is_held());
    assert!(lost.is_cancelled());
    sleep(SECOND / 10).await;
    assert!(!host.is_held(), "the store would still have renewed it");
}

#[tokio::test(start_paused = true)]
async fn a_deposed_host_stops_at_its_next_write() {
    let store = Arc::new(MemoryStore::new());
    let standby = standby(store.clone(), "a");
    let (host, _) = take(standby.clone()).await;
    let owner = standby.inspect().await.unwrap().holder.unwrap().owner;
    store.apply(&zone(), &Command::Leave { owner }).await.unwrap();
    let error = host.wait_durable(host.checkpoint(1, vec![1])).await.unwrap_err();
    assert!(matches!(error, HostError::Lost { cause: Loss::Deposed, .. }), "{error}");
    assert_eq!(store.load(&zone()).await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_token_does_not_end_the_lease() {
    let (host, _) = take(standby(Arc::new(MemoryStore::new()), "a")).await;
    host.lost().cancel();
    sleep(SECOND * 5).await;
    assert!(host.is_held() && !host.lost().is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn the_latest_checkpoint_wins_and_is_encoded_elsewhere() {
    let [a, _] = Flaky::pair();
    let (host, _) = take(standby(a.clone(), "a")).await;
    a.only(Fate::SlowReply(SECOND), is_write);
    let encoded = Arc::new(Mutex::new(Vec::new()));
    let mut receipts = Vec::new();
    for frame in 0..50 {
        let (encoded, game) = (encoded.clone(), thread::current().id());
        receipts.push(host.checkpoint_with(frame, move || {
            encoded.lock().unwrap().push((frame, thread::current().id() == game));
            Ok::<_, Infallible>(vec![frame as u8])
        }));
        sleep(SECOND / 100).await;
    }
    assert_eq!(host.durable(), None);
    assert_eq!(Arc::strong_count(&encoded), 2, "superseded encoders are dropped");
    assert_eq!(host.wait_durable(receipts[7]).await.unwrap(), receipts[49]);
    assert_eq!(host.durable().unwrap().frame(), 49);
    assert_eq!(*encoded.lock().unwrap(), [(0, false), (49, false)]);
    assert_eq!(a.load(&zone()).await.unwrap().unwrap().payload(), [49]);
}

#[tokio::test(start_paused = true)]
async fn a_write_is_tried_until_it_is_confirmed() {
    for fate in [Fate::Full, Fate::Hangs, Fate::ReplyLost] {
        let [a, _] = Flaky::pair();
        let (host, _) = take(standby(a.clone(), "a")).await;
        a.only(fate, is_write);
        let receipt = host.checkpoint(1, vec![1]);
        sleep(SECOND * 30).await;
        assert!(host.is_held() && host.durable().is_none());
        let Some(HostError::Store { cause, .. }) = host.checkpoint_error() else {
            panic!("{fate:?} went unreported");
        };
        assert_eq!(matches!(*cause, StoreError::Full { .. }), matches!(fate, Fate::Full));

        a.plan(|_| Fate::Arrives);
        assert_eq!(host.wait_durable(receipt).await.unwrap(), receipt);
        assert!(host.checkpoint_error().is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn a_broken_encoder_costs_one_checkpoint() {
    let (host, _) = take(standby(Arc::new(MemoryStore::new()), "a")).await;
    let failed = host.checkpoint_with(1, || Err("no wolves"));
    let error = host.wait_durable(failed).await.unwrap_err();
    assert_eq!(error.to_string(), "zone \"forest\": cannot encode frame 1: no wolves");

    let panicked = host.checkpoint_with(2, || -> Result<_, Infallible> { panic!("planned") });
    let error = host.wait_durable(panicked).await.unwrap_err();
    assert!(matches!(error, HostError::Encode { frame: 2, .. }));

    assert_eq!(host.wait_durable(host.checkpoint(3, vec![])).await.unwrap().frame(), 3);
}

#[tokio::test(start_paused = true)]
async fn waiters_learn_of_a_dropped_host() {
    let [a, _] = Flaky::pair();
    let (host, _) = take(standby(a.clone(), "a")).await;
    a.only(Fate::Hangs, is_write);
    let waiter = tokio::spawn(host.wait_durable(host.checkpoint(1, vec![])));
    sleep(SECOND).await;
    drop(host);
    assert!(matches!(waiter.await.unwrap(), Err(HostError::Lost { cause: Loss::Released, .. })));
}

#[tokio::test(start_paused = true)]
async fn one_process_holds_several_zones() {
    let store = Arc::new(MemoryStore::new());
    let standby = |name| Standby::new(store.clone(), Zone::new(name).unwrap());
    let (north, _) = take(standby("north")).await;
    let (south, _) = take(standby("south")).await;
    north.checkpoint(1, b"snow".to_vec());
    south.checkpoint(1, b"sand".to_vec());
    north.release().await.unwrap();
    sleep(SECOND * 5).await;
    assert!(south.is_held());
    assert_eq!(take(standby("north")).await.1.unwrap().payload(), b"snow");
}

#[test]
fn the_token_fires_if_the_runtime_shuts_down_before_the_hosts_tasks_have_begun() {
    let runtime = runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let (host, _) = runtime.block_on(take(standby(Arc::new(MemoryStore::new()), "a")));
    let lost = host.lost();
    drop(runtime);
    assert!(lost.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn a_store_that_panics_in_a_write_ends_the_lease() {
    let [a, _] = Flaky::pair();
    let (host, _) = take(standby(a.clone(), "a")).await;
    a.only(Fate::Panics, is_write);
    let written = time::timeout(SECOND * 60, host.wait_durable(host.checkpoint(1, vec![]))).await;
    assert!(matches!(written, Ok(Err(HostError::Lost { cause: Loss::Released, .. }))));
}
