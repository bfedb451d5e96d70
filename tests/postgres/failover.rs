//! The primary dies while it is being written to, and its replica is promoted.

use std::cell::Cell;

use tokio::time::sleep;

use super::*;

/// What the store has confirmed of one zone.
#[derive(Default)]
struct Confirmed {
    epoch: Cell<u64>,
    stamp: Cell<Stamp>,
}

/// Takes the zone, writes to it and leaves it, again and again, until a call fails.
async fn churn(store: &dyn Store, zone: &Zone, confirmed: &Confirmed) -> Result<(), StoreError> {
    for owner in 1.. {
        let epoch = store.apply(zone, &claim(owner, HOUR)).await?.stamp.epoch;
        confirmed.epoch.set(epoch);
        for serial in 1..4 {
            let state = store.apply(zone, &write(owner, epoch, serial, &[7; 20_000])).await?;
            confirmed.stamp.set(state.saved_stamp().unwrap());
        }
        store.apply(zone, &Command::Leave { owner: owner.into() }).await?;
    }
    Ok(())
}

/// Says in how many zones a confirmed checkpoint is lost, and in how many an epoch comes again.
async fn fail_over(synchronous_standbys: &str) -> (usize, usize) {
    let primary = Server::stopped();
    // The store must not rely on the server's default.
    let settings =
        format!("synchronous_commit = off\nsynchronous_standby_names = '{synchronous_standbys}'\n");
    primary.write("postgresql.auto.conf", settings);
    let mut primary = primary.started().await;
    let link = Relay::to(primary.port).await;
    let replica = Server::replica(link.port).await;
    replica.ask("ALTER SYSTEM RESET synchronous_standby_names");
    replica.ask("SELECT pg_reload_conf()");

    // The replica comes first, to show that it is passed over while it is one.
    let url =
        format!("postgres://game@127.0.0.1:{},127.0.0.1:{}/postgres", replica.port, primary.port);
    let store = store::open(&url).unwrap();
    let zones = ["a", "b", "c", "d"].map(|name| (Zone::new(name).unwrap(), Confirmed::default()));
    let play = join_all(zones.iter().map(|(zone, confirmed)| churn(&*store, zone, confirmed)));
    let all_reach = async |epoch: u64| {
        let have = async || zones.iter().all(|(_, it)| it.epoch.get() >= epoch).then_some(());
        eventually("the epochs", have).await;
    };
    let disaster = async {
        all_reach(5).await;
        // So that the primary is ahead when it dies, if it can get ahead.
        link.silence();
        match synchronous_standbys {
            "" => all_reach(zones.iter().map(|(_, it)| it.epoch.get()).max().unwrap() + 3).await,
            _ => sleep(Duration::from_secs(1)).await,
        }
        primary.kill();
    };
    let (ends, ()) = tokio::join!(play, disaster);
    assert!(ends.iter().all(|end| end.as_ref().is_err_and(StoreError::is_transient)), "{ends:?}");
    assert_eq!(replica.ask("SELECT pg_promote()"), "t");

    let (mut lost, mut repeated) = (0, 0);
    for (zone, confirmed) in &zones {
        let state = store.apply(zone, &Command::Inspect).await.unwrap();
        if let Some(seat) = state.holder {
            store.apply(zone, &Command::Leave { owner: seat.owner }).await.unwrap();
        }
        let next = store.apply(zone, &claim(0, HOUR)).await.unwrap();
        let last = store.load(zone).await.unwrap().map(|last| last.stamp());
        assert!(next.is_holder(0.into()) && next.saved_stamp() == last);
        lost += usize::from(last < Some(confirmed.stamp.get()));
        repeated += usize::from(next.stamp.epoch <= confirmed.epoch.get());
    }
    (lost, repeated)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_synchronous_replica_has_every_confirmed_checkpoint_and_repeats_no_epoch() {
    assert_eq!(fail_over("*").await, (0, 0));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_same_test_finds_the_losses_of_an_asynchronous_replica() {
    assert_eq!(fail_over("").await, (4, 4));
}
