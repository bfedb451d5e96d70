//! Runtimes that are held up, on the real clock.

use std::convert::Infallible;
use std::sync::mpsc;
use std::time::Duration;

use arborway::migration::store::Command;
use arborway::migration::{Standby, Timing};
use tokio::time;

use super::flaky::{Fate, Flaky};
use super::{standby, take};

/// Only a hang should reach this.
const PATIENCE: Duration = Duration::from_secs(60);

fn watched() -> (Standby, mpsc::Receiver<()>) {
    let ([store, _], (sender, renewals)) = (Flaky::pair(), mpsc::channel());
    store.plan(move |command| {
        if matches!(command, Command::Renew { .. }) {
            let _ = sender.send(());
        }
        Fate::Arrives
    });
    let timing = Timing::default().lease(Duration::from_secs(3));
    (standby(store, "").timing(timing), renewals)
}

#[tokio::test]
async fn a_restore_that_blocks_the_only_thread_for_longer_than_a_lease_still_hosts() {
    let ((standby, renewals), mut restores) = (watched(), 0);
    let restore = |_| {
        restores += 1;
        // They are at least a fifth of a lease apart.
        (0..6).for_each(|_| renewals.recv_timeout(PATIENCE).unwrap());
        async { Ok::<_, Infallible>(()) }
    };
    let (host, ()) = standby.take_over(restore).await.unwrap();
    assert_eq!((restores, host.epoch(), host.is_held()), (1, 1, true));
}

#[tokio::test]
async fn a_clock_that_is_paused_later_still_drives_the_renewals() {
    let (host, _) = take(watched().0).await;
    time::pause();
    time::sleep(PATIENCE).await;
    assert!(host.is_held());
}
