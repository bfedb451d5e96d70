//! A cluster of three nodes.

use super::servers::eventually;
use super::servers::redis::cluster;
use super::*;

struct Cluster([Server; 3]);

impl Rig for Cluster {
    fn connect(&self) -> Arc<dyn Store> {
        self.0[0].connect()
    }

    async fn inject(&mut self, fault: Fault) -> io::Result<bool> {
        for node in &mut self.0 {
            node.inject(fault).await?;
        }
        Ok(true)
    }

    async fn heal(&mut self, fault: Fault) -> io::Result<()> {
        for node in &mut self.0 {
            node.heal(fault).await?;
        }
        for node in &self.0 {
            node.until_says("CLUSTER INFO", "cluster_state:ok").await;
        }
        Ok(())
    }
}

fn zones() -> impl Iterator<Item = Zone> {
    (0..30).map(|number| Zone::new(&format!("zone-{number}")).unwrap())
}

/// Claims each of the zones, and gives it a checkpoint with its name.
async fn fill(store: &dyn Store) {
    for zone in zones() {
        store.apply(&zone, &claim(1, HOUR)).await.unwrap();
        store.apply(&zone, &write(1, 1, 1, zone.as_str().as_bytes())).await.unwrap();
    }
}

async fn assert_filled(store: &dyn Store) {
    for zone in zones() {
        let state =
            eventually("an answer", async || store.apply(&zone, &Command::Inspect).await.ok());
        assert!(state.await.is_lease(1.into(), 1));
        assert_eq!(store.load(&zone).await.unwrap().unwrap().payload(), zone.as_str().as_bytes());
    }
}

#[tokio::test]
async fn a_cluster_conforms() {
    conformance::run(&mut Cluster(cluster().await)).await.unwrap();
}

#[tokio::test]
async fn zones_spread_over_the_nodes_and_each_is_looked_for_once() {
    let nodes = cluster().await;
    let store = nodes[0].connect();
    fill(&*store).await;
    assert!(nodes.iter().all(|node| node.ask::<u32>("DBSIZE") >= 15));
    let redirects = || nodes.iter().map(|it| it.stat("errorstat_MOVED:count=")).sum::<u64>();
    let before = redirects();
    assert_filled(&*store).await;
    assert!((1..30).contains(&before) && redirects() == before);

    let large = vec![7; 3 << 20];
    for zone in zones().take(4) {
        nodes[1].connect().apply(&zone, &write(1, 1, 2, &large)).await.unwrap();
        assert!(nodes[2].connect().load(&zone).await.unwrap().unwrap().payload() == large);
    }
}

#[tokio::test]
async fn a_zone_is_followed_when_its_slot_moves() {
    let nodes = cluster().await;
    let store = nodes[0].connect();
    store.apply(&zone(), &claim(1, HOUR)).await.unwrap();
    store.apply(&zone(), &write(1, 1, 1, b"wolves")).await.unwrap();
    let slot: u32 = nodes[0].ask("CLUSTER KEYSLOT arborway:{forest}");
    let place = nodes.iter().position(|node| node.ask::<u32>("DBSIZE") > 0).unwrap();
    let (from, to) = (&nodes[place], &nodes[(place + 1) % 3]);
    let id = |node: &Server| node.ask::<String>("CLUSTER MYID");

    to.ask::<()>(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", id(from)));
    from.ask::<()>(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", id(to)));
    for key in from.ask::<Vec<String>>(&format!("CLUSTER GETKEYSINSLOT {slot} 10")) {
        from.ask::<()>(&format!("MIGRATE 127.0.0.1 {} {key} 0 5000", to.port));
        // With half its keys, the zone must not look free.
        assert!(store.apply(&zone(), &claim(2, HOUR)).await.unwrap_err().is_transient());
    }
    assert!(store.load(&zone()).await.unwrap_err().is_transient());
    for node in [to, from] {
        node.ask::<()>(&format!("CLUSTER SETSLOT {slot} NODE {}", id(to)));
    }
    assert_eq!(store.load(&zone()).await.unwrap().unwrap().payload(), b"wolves");
    assert!(store.apply(&zone(), &Command::Inspect).await.unwrap().is_lease(1.into(), 1));
}

#[tokio::test]
async fn a_replica_takes_the_place_of_the_very_node_that_the_url_names() {
    let (mut nodes, replica) = (cluster().await, Server::node().await);
    let (id, own_id): (String, String) =
        (nodes[0].ask("CLUSTER MYID"), replica.ask("CLUSTER MYID"));
    nodes.iter().for_each(|node| replica.meet(node));
    replica.until_says("CLUSTER NODES", &id).await;
    replica.ask::<()>(&format!("CLUSTER REPLICATE {id}"));
    replica.until_says("INFO replication", "master_link_status:up").await;
    let (store, url) = (nodes[0].connect(), nodes[0].url());
    fill(&*store).await;
    let has_all =
        async || (replica.ask::<u32>("DBSIZE") == nodes[0].ask::<u32>("DBSIZE")).then_some(());
    eventually("the replica", has_all).await;
    for node in &nodes {
        node.until_says("CLUSTER NODES", &own_id).await;
        node.until_says("CLUSTER NODES", &format!("slave {id}")).await;
    }

    nodes[0].kill();
    assert_filled(&*store).await;
    assert_filled(&*store::open(&format!("{url}?node=127.0.0.1:{}", nodes[1].port)).unwrap()).await;
}

#[tokio::test]
async fn a_url_that_no_cluster_can_serve_is_refused() {
    let node = Server::node().await;
    let error = store::open(&format!("{}/1", node.url())).unwrap().load(&zone()).await.unwrap_err();
    assert!(matches!(error, StoreError::Refused { .. }), "{error}");
    let error = store::open(&format!("{}?node=other", node.url())).unwrap_err();
    assert!(error.to_string().ends_with("write each node as `node=host:6379`"), "{error}");
}
