//! What a zone costs each store. It is a measurement, for Linux, and is run only by name.

use std::fs;
use std::time::{Duration, Instant};

use arborway::migration::{Zone, store};
use futures::future::join_all;
use tokio::time::sleep;

use crate::process::{Log, Realm, until_even};
use crate::servers::setting;
use crate::stores::{Backend, Kind};

/// The seconds of CPU that these processes have had, with their children that have ended.
fn cpu(pids: &[u32]) -> f64 {
    let ticks = |pid: &u32| {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let fields = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4);
        Some(fields.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>())
    };
    pids.iter().filter_map(ticks).sum::<f64>() / 100.0
}

fn written(pids: &[u32]) -> f64 {
    let bytes = |pid: &u32| {
        let io = fs::read_to_string(format!("/proc/{pid}/io")).ok()?;
        io.lines().find_map(|line| line.strip_prefix("write_bytes: ")?.parse::<f64>().ok())
    };
    pids.iter().filter_map(bytes).sum()
}

fn counters(backend: &Backend, fleet: &[Realm]) -> Vec<(&'static str, f64)> {
    let (hosts, servers) = (Vec::from_iter(fleet.iter().map(Realm::pid)), backend.pids());
    let mut counters = vec![
        ("crossings", fleet.iter().map(|realm| realm.report().crossings as f64).sum()),
        ("% of a core in the hosts", cpu(&hosts) * 100.0),
        ("% of a core in the store", cpu(&servers) * 100.0),
        ("kB to disk", (written(&hosts) + written(&servers)) / 1e3),
    ];
    match backend {
        Backend::Folder(_) => {}
        Backend::Redis(nodes) => {
            let sum = |label| nodes.iter().map(|node| node.stat(label) as f64).sum::<f64>();
            counters.extend([
                ("scripts", sum("cmdstat_evalsha:calls=")),
                ("writes", sum("cmdstat_set:calls=")),
                ("loads", sum("cmdstat_get:calls=")),
                ("kB in", sum("total_net_input_bytes:") / 1e3),
                ("kB out", sum("total_net_output_bytes:") / 1e3),
            ]);
        }
        Backend::Postgres(server) => {
            let ask = |sql| server.ask(sql).parse::<f64>().unwrap();
            counters.extend([
                ("statements", ask("SELECT sum(xact_commit) FROM pg_stat_database")),
                ("commits", ask("SELECT pg_snapshot_xmax(pg_current_snapshot())")),
                ("kB of WAL", ask("SELECT pg_current_wal_lsn() - '0/0'") / 1e3),
                ("kB of growth", ask("SELECT pg_database_size('postgres')") / 1e3),
            ]);
        }
    }
    counters
}

#[tokio::test]
#[ignore = "a measurement"]
async fn of_a_zone() {
    let (zones, seconds) = (setting("DRILL_ZONES", 20), setting("LOAD_SECONDS", 30));
    for kind in [Kind::Folder, Kind::Redis, Kind::RedisCluster, Kind::Postgres] {
        let (backend, log) = (Backend::start(kind).await, Log::default());
        let fleet = [(); 3].map(|()| Realm::start(&backend.location(), zones, zones * 1000, &log));
        until_even(&fleet, zones).await;
        sleep(Duration::from_secs(20)).await;

        let (before, began) = (counters(&backend, &fleet), Instant::now());
        sleep(Duration::from_secs(seconds.into())).await;
        let (after, zone_seconds) =
            (counters(&backend, &fleet), began.elapsed().as_secs_f64() * f64::from(zones));
        let last =
            store::open(&backend.location()).unwrap().load(&Zone::new("zone-0").unwrap()).await;
        let losses = log.lock().unwrap().iter().filter(|line| line.contains(": loses")).count();
        println!(
            "\n{kind:?}, {zones} zones, {losses} leases lost. {:?}. For each zone and second:",
            last.unwrap().unwrap()
        );
        for ((name, before), (_, after)) in before.into_iter().zip(after) {
            println!("  {:8.2} {name}", (after - before) / zone_seconds);
        }
        join_all(fleet.map(Realm::drain)).await;
    }
}
