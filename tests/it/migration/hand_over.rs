//! Planned changes of host, on a paused clock.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::Command;
use arborway::migration::{Host, HostError, Loss};
use tokio::time::{Instant, sleep, timeout};

use super::flaky::{Fate, Flaky};
use super::{dice, standby, take};

const SECOND: Duration = Duration::from_secs(1);

/// A host with frame 7 queued, its way to the store, and another way for an heir.
async fn stopped_host() -> (Host, Arc<Flaky>, Arc<Flaky>) {
    let [a, b] = Flaky::pair();
    let (host, _) = take(standby(a.clone(), "a")).await;
    host.checkpoint(7, b"seven".to_vec());
    (host, a, b)
}

async fn assert_plays_on(host: &Host) {
    sleep(SECOND * 30).await;
    host.wait_durable(host.checkpoint(8, vec![])).await.unwrap();
    assert!(host.is_held() && !host.lost().is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn the_heir_starts_from_the_final_frame_without_waiting_out_the_lease() {
    let (mut host, _, b) = stopped_host().await;
    let heir = tokio::spawn(take(standby(b, "ws://b")));
    sleep(SECOND).await;
    let began = Instant::now();
    host.checkpoint(9, b"nine".to_vec());
    assert_eq!(host.hand_over().await.unwrap().as_str(), "ws://b");
    let (heir, last) = heir.await.unwrap();
    assert!(began.elapsed() < SECOND / 4, "by the paused clock");
    assert_eq!((heir.epoch(), last.unwrap().frame()), (2, 9));
    assert!(host.lost().is_cancelled() && heir.is_held());
}

#[tokio::test(start_paused = true)]
async fn with_no_standby_the_host_plays_on() {
    let (mut host, ..) = stopped_host().await;
    assert!(matches!(host.hand_over().await, Err(HostError::NoHeir { .. })));
    assert_plays_on(&host).await;
}

#[tokio::test(start_paused = true)]
async fn an_heir_that_cannot_restore_leaves_the_lease_where_it_is() {
    let (mut host, _, b) = stopped_host().await;
    let heir = tokio::spawn(async move {
        standby(b, "b").take_over(|_| async { Err::<(), _>("wrong tree") }).await
    });
    sleep(SECOND).await;
    assert!(matches!(host.hand_over().await, Err(HostError::NotAccepted { .. })));
    assert!(matches!(heir.await.unwrap(), Err(HostError::Restore { .. })));
    assert_plays_on(&host).await;
}

#[tokio::test(start_paused = true)]
async fn an_heir_may_outlast_its_seat_but_not_the_offer() {
    for (restoring, accepted) in [(SECOND * 3 / 2, true), (SECOND * 3, false)] {
        let (mut host, _, b) = stopped_host().await;
        let restore = move |_| async move {
            sleep(restoring).await;
            Ok::<_, Infallible>(())
        };
        let heir = tokio::spawn(async move { standby(b, "b").take_over(restore).await });
        sleep(SECOND).await;
        assert_eq!(host.hand_over().await.is_ok(), accepted);
        if !accepted {
            assert_plays_on(&host).await;
        }
        assert_eq!(heir.is_finished(), accepted);
    }
}

#[tokio::test(start_paused = true)]
async fn an_offer_that_arrives_after_the_host_resumed_is_void() {
    let (mut host, a, b) = stopped_host().await;
    let heir = tokio::spawn(take(standby(b, "b")));
    sleep(SECOND).await;
    a.only(Fate::Late(SECOND * 5), |command| matches!(command, Command::Offer { .. }));
    assert!(matches!(host.hand_over().await, Err(HostError::NotAccepted { .. })));
    assert_plays_on(&host).await;
    assert!(!heir.is_finished());
}

#[tokio::test(start_paused = true)]
async fn an_heir_whose_reply_is_lost_still_takes_over() {
    let (mut host, _, b) = stopped_host().await;
    b.only(Fate::ReplyLost, |command| matches!(command, Command::Accept { .. }));
    let heir = tokio::spawn(take(standby(b, "b")));
    sleep(SECOND).await;
    host.hand_over().await.unwrap();
    let (heir, last) = heir.await.unwrap();
    assert_eq!((heir.epoch(), last.unwrap().frame()), (2, 7));
}

#[tokio::test(start_paused = true)]
async fn a_final_checkpoint_that_is_not_durable_is_not_offered() {
    let (mut host, a, b) = stopped_host().await;
    let heir = tokio::spawn(take(standby(b, "b")));
    sleep(SECOND).await;
    a.only(Fate::Full, |command| matches!(command, Command::Write { .. }));
    host.checkpoint(9, vec![]);
    assert!(matches!(host.hand_over().await, Err(HostError::Store { .. })));
    a.plan(|_| Fate::Arrives);
    assert_plays_on(&host).await;
    assert!(!heir.is_finished());
}

#[tokio::test(start_paused = true)]
async fn an_offer_that_cannot_be_taken_back_ends_the_lease() {
    let (mut host, a, _) = stopped_host().await;
    a.only(Fate::Full, |command| matches!(command, Command::Withdraw { .. }));
    assert!(matches!(host.hand_over().await, Err(HostError::Lost { .. })));

    let (mut host, a, _) = stopped_host().await;
    a.only(Fate::Hangs, |command| matches!(command, Command::Offer { .. }));
    timeout(SECOND / 10, host.hand_over()).await.unwrap_err();
    assert_eq!(host.loss(), Some(Loss::Released));
}

#[tokio::test(start_paused = true)]
async fn a_release_loses_no_frame_and_frees_the_zone_at_once() {
    let (host, _, b) = stopped_host().await;
    let lost = host.lost();
    host.release().await.unwrap();
    let standby = standby(b, "b");
    assert!(lost.is_cancelled() && standby.inspect().await.unwrap().holder.is_none());
    assert_eq!(take(standby).await.1.unwrap().payload(), b"seven");
}

/// Two processes play, hand over and lose commands at random. Every frame is logged with its epoch.
#[tokio::test(start_paused = true)]
async fn whatever_is_lost_or_late_hosts_never_overlap() {
    let (mut hand_overs, mut losses) = (0, 0);
    for seed in 0..40 {
        let log = Arc::new(std::sync::Mutex::new(Log::default()));
        let processes = (0..).zip(Flaky::pair()).map(|(process, store)| {
            let mut roll = dice(seed * 2 + process);
            store.plan(move |_| match roll(16) {
                0 => Fate::Fails,
                1 => Fate::Hangs,
                2 => Fate::ReplyLost,
                3 => Fate::SlowReply(Duration::from_millis(roll(1500))),
                4 => Fate::Late(Duration::from_millis(roll(4000))),
                _ => Fate::Arrives,
            });
            play(store, log.clone())
        });
        timeout(SECOND * 60, futures::future::join_all(processes)).await.unwrap_err();
        hand_overs += log.lock().unwrap().hand_overs;
        losses += log.lock().unwrap().losses;
    }
    assert!(hand_overs > 40 && losses > 10, "{hand_overs} hand-overs and {losses} losses");
}

#[derive(Default)]
struct Log {
    epoch: u64,
    durable: u64,
    hand_overs: u32,
    losses: u32,
}

async fn play(store: Arc<Flaky>, log: Arc<std::sync::Mutex<Log>>) {
    loop {
        let (mut host, last) = take(standby(store.clone(), "")).await;
        let mut frame = last.map_or(0, |last| last.frame());
        assert!(frame >= log.lock().unwrap().durable, "a durable frame was lost");
        while host.is_held() {
            frame += 1;
            {
                let mut log = log.lock().unwrap();
                assert!(host.epoch() >= log.epoch, "an old host ran after a new one");
                log.epoch = host.epoch();
                log.durable = log.durable.max(host.durable().map_or(0, |receipt| receipt.frame()));
            }
            host.checkpoint(frame, vec![]);
            if frame % 20 == 0 && host.hand_over().await.is_ok() {
                assert_eq!(host.durable().unwrap().frame(), frame);
                log.lock().unwrap().hand_overs += 1;
            }
            sleep(SECOND / 10).await;
        }
        log.lock().unwrap().losses += u32::from(host.loss() == Some(Loss::Expired));
    }
}
