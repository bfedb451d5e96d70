//! The Redis store, against a `redis-server` of the test's own.

mod cluster;
#[path = "../it/migration/kit.rs"]
mod kit;
mod load;
mod refusals;
#[path = "../servers/mod.rs"]
mod servers;
#[cfg(feature = "redis-tls")]
mod tls;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use arborway::FormatError;
use arborway::migration::conformance::{self, Fault, Rig};
use arborway::migration::store::{self, Command, MemoryStore, Stamp, ZoneState};
use arborway::migration::{Store, StoreError, Timing, Zone};
use futures::FutureExt;
use futures::future::join_all;
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep};

use self::kit::*;
use self::servers::redis::Server;
use self::servers::relay::Relay;

impl Rig for Server {
    fn connect(&self) -> Arc<dyn Store> {
        store::open(&self.url()).unwrap()
    }

    async fn inject(&mut self, fault: Fault) -> io::Result<bool> {
        match fault {
            Fault::Full => self.ask("CONFIG SET maxmemory 1"),
            _ => self.kill(),
        }
        Ok(true)
    }

    async fn heal(&mut self, fault: Fault) -> io::Result<()> {
        match fault {
            Fault::Full => self.ask("CONFIG SET maxmemory 0"),
            _ => self.start().await?,
        }
        Ok(())
    }
}

#[tokio::test]
async fn the_redis_store_conforms() {
    conformance::run(&mut Server::new().await).await.unwrap();
}

#[tokio::test]
async fn the_lua_rules_agree_with_the_rust_rules() {
    let server = Server::new().await;
    let (redis, memory) = (server.connect(), MemoryStore::new());
    let timeless = |mut state: ZoneState| {
        for seat in [&mut state.holder, &mut state.standby].into_iter().flatten() {
            seat.expires = 0;
        }
        state
    };
    let (mut roll, mut state, mut hand_overs) = (dice(7), ZoneState::default(), 0);
    for step in 0..4000 {
        let id = u128::from(roll(3));
        let (owner, ttl) = (id.into(), [Duration::MAX, HOUR][roll(2) as usize]);
        let epoch = state.stamp.epoch + u64::from(roll(8) == 0);
        let stamp = Stamp::new(epoch, (state.stamp.serial + roll(4)).saturating_sub(1));
        let command = match roll(16) {
            0..4 => claim(id, ttl),
            4 => Command::Renew { owner, epoch, ttl: Duration::ZERO },
            5 => write(id, epoch, stamp.serial, b"wolves"),
            6..10 => Command::Offer { owner, stamp, ttl },
            10 => Command::Withdraw { owner, stamp },
            11..15 => Command::Accept { owner, offer: stamp, ttl },
            _ => Command::Leave { owner },
        };
        let mut after = Vec::new();
        for store in [&*redis, &memory] {
            store.apply(&zone(), &command).await.unwrap();
            after.push(timeless(store.apply(&zone(), &Command::Inspect).await.unwrap()));
        }
        assert_eq!(after[0], after[1], "step {step}: {command:?} on {state:?}");
        hand_overs += u32::from(state.offered && after[0].stamp.epoch > state.stamp.epoch);
        state = after.remove(0);
    }
    assert!(hand_overs > 5, "only {hand_overs} hand-overs");
}

#[tokio::test]
async fn a_host_hands_over_after_the_server_restarts() {
    let mut server = Server::new().await;
    let timing = Timing::default().lease(HOUR).transfer(HOUR).hand_over(HOUR);
    let (mut host, _) = take(standby(server.connect(), "a").timing(timing)).await;
    server.kill();
    host.checkpoint(9, b"nine".to_vec());
    server.start().await.unwrap();

    let standby = standby(server.connect(), "b").timing(timing);
    let heir = tokio::spawn(take(standby.clone()));
    while standby.inspect().await.unwrap().standby.is_none() {
        sleep(Duration::from_millis(5)).await;
    }
    assert_eq!(host.hand_over().await.unwrap().as_str(), "b");
    assert_eq!(heir.await.unwrap().1.unwrap().payload(), b"nine");
}

#[tokio::test]
async fn an_epoch_given_out_twice_is_still_fenced() {
    let server = Server::new().await;
    let store = server.connect();
    store.apply(&zone(), &claim(1, HOUR)).await.unwrap();
    server.ask::<()>("FLUSHALL");
    assert!(store.apply(&zone(), &claim(2, HOUR)).await.unwrap().is_lease(2.into(), 1));
    assert_eq!(store.apply(&zone(), &write(1, 1, 1, b"")).await.unwrap().saved, None);
}

#[tokio::test]
async fn a_full_server_still_renews() {
    let server = Server::new().await;
    let store = server.connect();
    store.apply(&zone(), &claim(1, HOUR)).await.unwrap();
    server.ask::<()>("CONFIG SET maxmemory 1");
    let renew = Command::Renew { owner: 1.into(), epoch: 1, ttl: HOUR * 3 };
    store.apply(&zone(), &renew).await.unwrap();
    assert!(server.ask::<u64>("TTL arborway:{forest}:holder") > HOUR.as_secs());
}

#[tokio::test]
async fn keys_of_format_1_are_read_and_others_are_refused() {
    let server = Server::new().await;
    let (store, zone) = (server.connect(), Zone::new("The Keep").unwrap());
    let stem = "arborway:{%54he%20%4beep}";
    let two = format!("{:020}", 2);
    server.ask::<()>(&format!(
        "HSET {stem}:zone format 1 epoch 3 serial {two} saved_epoch 3 saved_serial {two} saved_frame 600"
    ));
    let standby = arborway::migration::Standby::new(store.clone(), zone.clone());
    let error = standby.take_over(|_| async { Ok::<_, Infallible>(()) }).await.unwrap_err();
    assert!(error.to_string().ends_with("the last checkpoint: the data is missing"), "{error}");

    let mut client = redis::Client::open(server.url()).unwrap();
    redis::Cmd::set(format!("{stem}:checkpoint"), GOLDEN).exec(&mut client).unwrap();
    assert_eq!(store.load(&zone).await.unwrap().unwrap().payload(), b"wolves");
    assert_eq!(standby.inspect().await.unwrap().saved_stamp(), Some(Stamp::new(3, 2)));

    server.ask::<()>(&format!("HSET {stem}:zone format 2"));
    let error = store.apply(&zone, &Command::Inspect).await.unwrap_err();
    assert!(matches!(
        error,
        StoreError::Unreadable { cause: FormatError::Version { found: 2 }, .. }
    ));
}

#[tokio::test]
async fn a_key_of_another_type_is_unreadable_rather_than_waited_for() {
    let server = Server::new().await;
    server.ask::<()>("SET arborway:{forest}:zone text");
    let error = server.connect().apply(&zone(), &Command::Inspect).await.unwrap_err();
    assert!(matches!(error, StoreError::Unreadable { .. }), "{error}");
}

#[tokio::test]
async fn a_server_that_forgot_the_script_is_given_it_again_in_either_protocol() {
    let server = Server::new().await;
    for protocol in ["resp2", "resp3"] {
        let store = store::open(&format!("{}?protocol={protocol}", server.url())).unwrap();
        let zone = Zone::new(protocol).unwrap();
        store.apply(&zone, &claim(1, HOUR)).await.unwrap();
        server.ask::<()>("SCRIPT FLUSH");
        let state = store.apply(&zone, &write(1, 1, 1, b"wolves")).await.unwrap();
        assert_eq!((state.saved_stamp(), state.standby), (Some(Stamp::new(1, 1)), None));
    }
}

#[tokio::test]
async fn one_call_that_is_given_up_is_enough_to_leave_silent_connections_behind() {
    let server = Server::new().await;
    let (relay, zone) = (Relay::to(server.port).await, zone());
    let store = store::open(&format!("redis://127.0.0.1:{}", relay.port)).unwrap();
    let inspect = || store.apply(&zone, &Command::Inspect);
    assert!(join_all([inspect(), inspect(), inspect()]).await.iter().all(Result::is_ok));
    store.load(&zone).await.unwrap();
    assert_eq!(relay.silence(), 2);
    assert!(inspect().now_or_never().is_none());
    inspect().await.unwrap();
    store.load(&zone).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_slow_to_greet_is_given_as_long_as_one_that_is_slow_to_answer() {
    let mute = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let store = store::open(&format!("redis://{}", mute.local_addr().unwrap())).unwrap();
    let began = Instant::now();
    assert!(store.load(&zone()).await.unwrap_err().is_transient());
    assert_eq!(began.elapsed().as_secs(), 60);
}

#[test]
fn debug_output_has_no_password() {
    let store = store::open("redis://me:hunter2@127.0.0.1:1").unwrap();
    assert!(!format!("{store:?}").contains("hunter2"));
}

#[cfg(not(feature = "redis-tls"))]
#[test]
fn tls_without_its_feature_says_which_to_turn_on() {
    let error = store::open("rediss://127.0.0.1:1").unwrap_err().to_string();
    assert!(error.ends_with("TLS needs arborway's `redis-tls` feature"), "{error}");
}
