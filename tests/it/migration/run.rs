//! A game's own loop, and how it ends.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::MemoryStore;
use arborway::migration::{HostError, Loss, Standby};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::flaky::{Fate, Flaky, is_write};
use super::game::{DT, counter, counts, open};
use super::{HOUR, standby, take};

const SECOND: Duration = Duration::from_secs(1);

/// Starts a host, which gives the frames that it played.
async fn start(standby: &Standby) -> (CancellationToken, JoinHandle<Result<u64, HostError>>) {
    let (game, quit) =
        (open(standby.clone(), counter("count")).await.unwrap(), CancellationToken::new());
    let host = tokio::spawn({
        let (quit, mut frames) = (quit.clone(), 0);
        async move {
            let ended = game.run(DT, &quit, |stage, world, dt| {
                stage.tick(world, dt);
                frames = stage.frames();
            });
            ended.await.map(|()| frames)
        }
    });
    sleep(SECOND + DT / 2).await;
    (quit, host)
}

fn zone() -> Standby {
    standby(Arc::new(MemoryStore::new()), "")
}

#[tokio::test(start_paused = true)]
async fn with_nobody_waiting_the_zone_is_released_at_its_last_frame() {
    let zone = zone();
    let (quit, host) = start(&zone).await;
    quit.cancel();
    assert_eq!(host.await.unwrap().unwrap(), 51);
    assert_eq!(zone.inspect().await.unwrap().holder, None);
    assert_eq!(counts(&open(zone, counter("count")).await.unwrap()).0, 51);
}

#[tokio::test(start_paused = true)]
async fn after_a_refusal_the_game_plays_on_until_an_heir_accepts() {
    let zone = zone();
    let (quit, host) = start(&zone).await;
    let bad_build = tokio::spawn(open(zone.clone(), counter("renamed")));
    sleep(DT).await;
    quit.cancel();
    assert!(matches!(bad_build.await.unwrap(), Err(HostError::Restore { .. })));
    sleep(SECOND * 100).await;
    assert!(!host.is_finished());

    let heir = timeout(SECOND * 11, open(zone, counter("count"))).await.unwrap().unwrap();
    let frames = host.await.unwrap().unwrap();
    assert_eq!((counts(&heir).0, heir.host().epoch()), (frames, 2));
    assert!(frames > 5000);
}

#[tokio::test(start_paused = true)]
async fn an_heir_that_quits_or_dies_during_the_offer_has_not_refused() {
    for dies in [false, true] {
        let [hosts, heirs] = Flaky::pair();
        let (quit, host) = start(&standby(hosts, "")).await;
        let restore = |_| async {
            sleep(HOUR).await;
            Ok::<_, Infallible>(())
        };
        let heir = standby(heirs.clone(), "");
        let heir = tokio::spawn(async move { heir.take_over(restore).await });
        sleep(DT).await;
        quit.cancel();
        sleep(SECOND / 2).await;
        heirs.plan(move |_| if dies { Fate::Fails } else { Fate::Arrives });
        heir.abort();
        timeout(SECOND * 8, host).await.unwrap().unwrap().unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn unsaved_time_is_bounded_by_default_and_a_quit_waits_for_the_store() {
    let [store, _] = Flaky::pair();
    let (_, host) = start(&standby(store.clone(), "")).await;
    store.only(Fate::Full, is_write);
    let began = Instant::now();
    assert!(matches!(host.await.unwrap(), Err(HostError::Lost { cause: Loss::Unsaved, .. })));
    assert_eq!(began.elapsed().as_secs(), 30);

    let [store, _] = Flaky::pair();
    let zone = standby(store.clone(), "");
    let (quit, host) = start(&zone).await;
    store.only(Fate::Full, is_write);
    quit.cancel();
    sleep(SECOND * 15).await;
    store.plan(|_| Fate::Arrives);
    let frames = host.await.unwrap().unwrap();
    assert_eq!(take(zone).await.1.unwrap().frame(), frames);
}

#[tokio::test(start_paused = true)]
async fn an_heir_that_fails_too_late_to_refuse_still_keeps_the_host_playing() {
    let [hosts, heirs] = Flaky::pair();
    let (quit, host) = start(&standby(hosts, "")).await;
    let restore = |_| async {
        sleep(SECOND * 4).await;
        Err::<(), _>("wrong tree")
    };
    let heir = standby(heirs, "");
    tokio::spawn(async move { while heir.take_over(restore).await.is_err() {} });
    sleep(DT).await;
    quit.cancel();
    sleep(SECOND * 100).await;
    assert!(!host.is_finished());
}
