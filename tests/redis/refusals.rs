//! A server that will not do as it is asked.

use std::fs;

use arborway::migration::HostError;

use super::*;

/// The rules of the manual's `ACL SETUSER` line.
fn manuals_rules() -> Vec<&'static str> {
    let (_, rest) =
        include_str!("../../docs/redis.md").split_once("ACL SETUSER game on >PASSWORD").unwrap();
    rest.lines().next().unwrap().split_whitespace().collect()
}

fn user(server: &Server, rules: &[&str]) -> Arc<dyn Store> {
    server.ask::<()>(&format!("ACL SETUSER game reset on >hunter2 {}", rules.join(" ")));
    store::open(&server.url().replace("//", "//game:hunter2@")).unwrap()
}

async fn refusal(store: Arc<dyn Store>) -> String {
    let error = store.apply(&zone(), &claim(1, HOUR)).await.unwrap_err();
    assert!(!error.is_transient(), "{error}");
    let taken = standby(store, "").take_over(async |_| Ok::<_, Infallible>(())).await;
    let Err(HostError::Store { cause, .. }) = taken else { panic!("it was not refused") };
    assert!(matches!(*cause, StoreError::Refused { .. }), "{cause}");
    assert!(!format!("{cause} {cause:?}").contains("hunter"));
    cause.to_string()
}

#[tokio::test]
async fn the_manuals_user_can_do_all_that_a_host_does() {
    let server = Server::new().await;
    let mut store = user(&server, &manuals_rules());
    conformance::run(&mut store).await.unwrap();
    let (host, _) = take(standby(store.clone(), "").timing(Timing::default().lease(HOUR))).await;
    host.wait_durable(host.checkpoint(1, vec![7; 3 << 20])).await.unwrap();
    assert!(store.load(&zone()).await.unwrap().unwrap().payload() == vec![7; 3 << 20]);
}

#[tokio::test]
async fn a_user_who_lacks_any_one_command_is_told_which_and_writes_nothing() {
    let (server, rules) = (Server::new().await, manuals_rules());
    for lacking in rules.iter().filter_map(|rule| rule.strip_prefix('+')) {
        server.ask::<()>("SCRIPT FLUSH");
        let allowed = Vec::from_iter(rules.iter().copied().filter(|rule| rule[1..] != *lacking));
        let refusal = refusal(user(&server, &allowed)).await.to_lowercase();
        assert!(refusal.contains(lacking.split('|').next().unwrap()), "{lacking}: {refusal}");
        assert_eq!(server.ask::<u64>("DBSIZE"), 0, "{lacking}");
    }
}

#[tokio::test]
async fn a_wrong_password_key_or_database_is_not_waited_for() {
    let server = Server::new().await;
    refusal(user(&server, &["~other:*", "+@all"])).await;
    refusal(store::open(&server.url().replace("//", "//game:hunter3@")).unwrap()).await;
    refusal(store::open(&(server.url() + "/99")).unwrap()).await;
    server.ask::<()>("CONFIG SET requirepass hunter2");
    refusal(server.connect()).await;
}

#[tokio::test]
async fn a_replica_or_a_crowded_server_is_waited_for() {
    let (server, primary) = (Server::new().await, Server::new().await);
    server.ask::<()>(&format!("REPLICAOF 127.0.0.1 {}", primary.port));
    let error = server.connect().apply(&zone(), &claim(1, HOUR)).await.unwrap_err();
    assert!(matches!(error, StoreError::Unavailable { .. }), "{error}");

    let (store, mut only) = (
        user(&primary, &manuals_rules()),
        redis::Client::open(primary.url()).unwrap().get_connection().unwrap(),
    );
    redis::cmd("CONFIG").arg(&["SET", "maxclients", "1"]).exec(&mut only).unwrap();
    let error = store.apply(&zone(), &claim(1, HOUR)).await.unwrap_err();
    assert!(matches!(error, StoreError::Unavailable { .. }), "{error}");
}

#[tokio::test]
async fn a_failed_save_is_an_outage_and_the_zone_is_whole_after_it() {
    let server = Server::new().await;
    let (host, _) = take(standby(server.connect(), "a")).await;
    host.wait_durable(host.checkpoint(9, b"nine".to_vec())).await.unwrap();

    // The server cannot rename its new file over a folder.
    fs::create_dir(server.dir.path().join("dump.rdb")).unwrap();
    redis::cmd("CONFIG")
        .arg(&["SET", "save", "3600 1"])
        .exec(&mut redis::Client::open(server.url()).unwrap())
        .unwrap();
    server.ask::<()>("BGSAVE");
    host.lost().cancelled().await;
    assert!(host.health().failed_renewals > 0);
    let error = server.connect().apply(&zone(), &claim(1, HOUR)).await.unwrap_err();
    assert!(matches!(error, StoreError::Unavailable { .. }), "{error}");
    assert!(error.to_string().contains("MISCONF"), "{error}");

    let heir = tokio::spawn(take(standby(server.connect(), "b")));
    server.ask::<()>("CONFIG SET stop-writes-on-bgsave-error no");
    let (heir, last) = heir.await.unwrap();
    assert_eq!((heir.epoch(), last.unwrap().payload()), (2, &b"nine"[..]));
}
