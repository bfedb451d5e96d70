//! Large checkpoints and many zones.

use arborway::migration::Standby;

use super::*;

async fn keys_left(server: &Server, wanted: usize) {
    let settled = async {
        while server.ask::<Vec<String>>("KEYS *").len() != wanted {
            sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), settled).await.unwrap();
}

#[tokio::test]
async fn a_large_checkpoint_goes_in_pieces_with_renewals_in_between() {
    let server = Server::new().await;
    let (store, other) = (server.connect(), Zone::new("other").unwrap());
    store.apply(&zone(), &claim(1, HOUR)).await.unwrap();
    store.apply(&other, &claim(2, HOUR)).await.unwrap();
    let payload: Vec<_> = (0..251).collect::<Vec<u8>>().repeat((100 << 20) / 251);

    let writing = tokio::spawn({
        let (store, write) = (store.clone(), write(1, 1, 1, &payload));
        async move { store.apply(&zone(), &write).await.unwrap() }
    });
    let (renew, mut in_between) = (Command::Renew { owner: 2.into(), epoch: 1, ttl: HOUR }, 0);
    while !writing.is_finished() {
        store.apply(&other, &renew).await.unwrap();
        in_between +=
            u32::from((1..100).contains(&server.stat("cmdstat_setrange:calls=").saturating_sub(2)));
    }
    assert_eq!(writing.await.unwrap().saved_stamp(), Some(Stamp::new(1, 1)));
    assert!(in_between > 0);
    assert!(store.load(&zone()).await.unwrap().unwrap().payload() == payload);
    assert_eq!(server.ask::<i64>("TTL arborway:{forest}:checkpoint"), -1);
}

#[tokio::test]
async fn an_upload_that_is_refused_or_given_up_leaves_nothing_behind() {
    let server = Server::new().await;
    let (store, zone, large) = (server.connect(), zone(), vec![7; 20 << 20]);
    store.apply(&zone, &claim(1, HOUR)).await.unwrap();
    store.apply(&zone, &write(1, 1, 1, b"good")).await.unwrap();

    store.apply(&zone, &write(2, 1, 2, &large)).await.unwrap();
    keys_left(&server, 3).await;

    let (write, pieces) = (write(1, 1, 2, &large), server.stat("cmdstat_setrange:calls="));
    let mut writing = store.apply(&zone, &write);
    while server.stat("cmdstat_setrange:calls=") < pieces + 2 {
        assert!((&mut writing).now_or_never().is_none());
        tokio::task::yield_now().await;
    }
    drop(writing);
    keys_left(&server, 3).await;

    server.ask::<()>(&format!("CONFIG SET maxmemory {}", server.stat("used_memory:") + (10 << 20)));
    let error = store.apply(&zone, &write).await.unwrap_err();
    assert!(matches!(error, StoreError::Full { .. }), "{error}");
    keys_left(&server, 3).await;
    assert_eq!(store.load(&zone).await.unwrap().unwrap().payload(), b"good");
}

#[tokio::test]
async fn an_upload_that_loses_its_beginning_replaces_nothing() {
    let server = Server::new().await;
    let (store, zone, write) = (server.connect(), zone(), write(1, 1, 1, &vec![7; 20 << 20]));
    store.apply(&zone, &claim(1, HOUR)).await.unwrap();
    let mut writing = store.apply(&zone, &write);
    while server.stat("cmdstat_setrange:calls=") < 3 {
        assert!((&mut writing).now_or_never().is_none());
        tokio::task::yield_now().await;
    }
    server.ask::<()>(&format!("DEL {}", server.ask::<Vec<String>>("KEYS *:upload:*")[0]));
    assert!(writing.await.unwrap_err().is_transient());
    assert_eq!(store.load(&zone).await.unwrap(), None);
}

#[tokio::test]
async fn two_hundred_zones_share_two_connections_for_each_process() {
    let server = Server::new().await;
    let (hosts_store, heirs_store) = (server.connect(), server.connect());
    // So long that no call is given up on a slow machine, which would replace its connection.
    let timing = Timing::default()
        .lease(HOUR)
        .transfer(HOUR)
        .hand_over(HOUR / 60)
        .poll(Duration::from_millis(5));
    let zones = |store: &Arc<dyn Store>| {
        let zone = |number: u32| {
            Standby::new(store.clone(), Zone::new(&number.to_string()).unwrap()).timing(timing)
        };
        (0..200).map(zone).collect::<Vec<_>>()
    };
    let before = server.stat("total_connections_received:");

    let hosts = join_all(zones(&hosts_store).into_iter().map(take)).await;
    let heirs: Vec<_> = zones(&heirs_store).into_iter().map(take).map(tokio::spawn).collect();
    let hand_overs =
        hosts.into_iter().zip(zones(&hosts_store)).map(async |((mut host, _), zone)| {
            for frame in 1..=5 {
                host.wait_durable(host.checkpoint(frame, vec![7; 10_000])).await.unwrap();
            }
            while zone.inspect().await.unwrap().standby.is_none() {
                sleep(Duration::from_millis(50)).await;
            }
            host.hand_over().await.unwrap();
        });
    join_all(hand_overs).await;
    for heir in heirs {
        assert_eq!(heir.await.unwrap().1.unwrap().frame(), 5);
    }
    assert_eq!(
        server.stat("total_connections_received:") - before,
        2 + 2 + 1,
        "with the one that asks"
    );
}
