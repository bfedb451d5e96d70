//! The PostgreSQL store, against servers of the test's own.
#![cfg(unix)]

mod failover;
#[path = "../it/migration/kit.rs"]
mod kit;
mod logins;
#[path = "../servers/mod.rs"]
mod servers;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use arborway::FormatError;
use arborway::migration::conformance::{self, Fault, Rig};
use arborway::migration::store::{self, Command, Stamp};
use arborway::migration::{Store, StoreError, Timing, Zone};
use futures::future::join_all;
use tokio::time::timeout;

use self::kit::*;
use self::servers::eventually;
use self::servers::postgres::Server;
use self::servers::relay::Relay;

impl Rig for Server {
    fn connect(&self) -> Arc<dyn Store> {
        store::open(&self.url()).unwrap()
    }

    /// A disk that is really full would take the server down, so a trigger gives that error.
    async fn inject(&mut self, fault: Fault) -> io::Result<bool> {
        let fill = "
            CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
            CREATE TRIGGER fail BEFORE INSERT ON arborway_checkpoints EXECUTE FUNCTION fail()";
        match fault {
            Fault::Full => _ = self.ask(fill),
            _ => self.kill(),
        }
        Ok(true)
    }

    async fn heal(&mut self, fault: Fault) -> io::Result<()> {
        match fault {
            Fault::Full => _ = self.ask("DROP FUNCTION fail CASCADE"),
            _ => self.restart().await?,
        }
        Ok(())
    }
}

#[tokio::test]
async fn the_postgres_store_conforms() {
    conformance::run(&mut Server::new().await).await.unwrap();
}

#[tokio::test]
async fn processes_that_start_together_make_the_tables_once_and_one_gets_the_zone() {
    let server = Server::new().await;
    let claim = async |owner| server.connect().apply(&zone(), &claim(owner, HOUR)).await.unwrap();
    let states = join_all((0..12).map(claim)).await;
    assert_eq!((0..).zip(&states).filter(|(owner, it)| it.is_holder((*owner).into())).count(), 1);
    assert_eq!(server.ask("TABLE arborway_version"), "1");
}

#[tokio::test]
async fn a_host_hands_over_and_only_its_last_checkpoint_is_kept() {
    let server = Server::new().await;
    let timing = Timing::default().lease(HOUR).transfer(HOUR).hand_over(HOUR);
    let (mut host, _) = take(standby(server.connect(), "it's \0").timing(timing)).await;
    let waiting = standby(store::open(&server.socket_url()).unwrap(), "b").timing(timing);
    let heir = tokio::spawn(take(waiting.clone()));
    for frame in 0..5 {
        host.wait_durable(host.checkpoint(frame, vec![frame as u8; 3 << 20])).await.unwrap();
    }
    server.connect().apply(&zone(), &write(9, 1, 99, b"a stranger's")).await.unwrap();
    eventually("a standby", async || waiting.inspect().await.unwrap().standby).await;
    assert_eq!(host.hand_over().await.unwrap().as_str(), "b");
    assert!(heir.await.unwrap().1.unwrap().payload() == vec![4; 3 << 20]);
    assert_eq!(server.ask("SELECT count(*) FROM arborway_checkpoints"), "1");
}

#[tokio::test]
async fn of_writes_with_one_stamp_exactly_one_is_kept() {
    let (server, mut roll) = (Server::new().await, dice(1));
    let stores = [(); 4].map(|()| server.connect());
    stores[0].apply(&zone(), &claim(0, HOUR)).await.unwrap();
    for serial in 1..20 {
        let write = async |(store, frame): (&Arc<dyn Store>, u64)| {
            let checkpoint =
                arborway::migration::Checkpoint::new(Stamp::new(1, serial), frame, b"").unwrap();
            let state = store.apply(&zone(), &Command::Write { owner: 0.into(), checkpoint }).await;
            state.unwrap().saved.unwrap().frame
        };
        let winners = join_all(stores.iter().zip(roll(1000)..).map(write)).await;
        assert_eq!(winners, [stores[0].load(&zone()).await.unwrap().unwrap().frame(); 4]);
    }
    assert_eq!(server.ask("SELECT count(*) FROM arborway_checkpoints"), "1");
}

#[tokio::test]
async fn tables_of_version_1_are_read_and_others_are_refused() {
    let (server, zone) = (Server::new().await, Zone::new("The Keep").unwrap());
    server.ask(include_str!("v1.sql"));
    let store = server.connect();
    let state = store.apply(&zone, &Command::Inspect).await.unwrap();
    assert!(state.is_lease(u128::MAX.into(), 3) && state.saved_stamp() == Some(Stamp::new(3, 2)));
    assert_eq!(store.load(&zone).await.unwrap().unwrap().as_bytes(), GOLDEN);
    store.apply(&zone, &write(u128::MAX, 3, 3, b"next")).await.unwrap();
    assert_eq!(server.ask("SELECT count(*) FROM arborway_checkpoints"), "1");

    server.ask("UPDATE arborway_zones SET state = '{}'");
    let error = store.apply(&zone, &claim(1, HOUR)).await.unwrap_err();
    assert!(
        matches!(error, StoreError::Unreadable { cause: FormatError::Malformed(_), .. }),
        "{error}"
    );
    server.ask("UPDATE arborway_version SET version = 2");
    let error = server.connect().load(&zone).await.unwrap_err();
    assert!(matches!(
        error,
        StoreError::Unreadable { cause: FormatError::Version { found: 2 }, .. }
    ));
}

#[tokio::test]
async fn a_server_that_hangs_does_not_hide_the_primary() {
    let (server, mute) = (Server::new().await, std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!(
        "postgres://game@{},127.0.0.1:{}/postgres",
        mute.local_addr().unwrap(),
        server.port
    );
    assert_eq!(store::open(&url).unwrap().load(&zone()).await.unwrap(), None);
}

#[tokio::test]
async fn connections_that_have_gone_silent_are_left_behind() {
    let server = Server::new().await;
    let relay = Relay::to(server.port).await;
    let store = store::open(&format!("postgres://game@127.0.0.1:{}/postgres", relay.port)).unwrap();
    let inspect = async || store.apply(&zone(), &Command::Inspect).await;
    assert!(join_all((0..50).map(|_| inspect())).await.iter().all(Result::is_ok));
    assert!(relay.silence() <= 6);
    eventually("an answer", async || timeout(Duration::from_secs(1), inspect()).await.ok())
        .await
        .unwrap();
}
