//! Three processes through kills and a rolling deploy. It asserts what must hold on any machine, and
//! prints how long the take-overs were.
//!
//! `DRILL_ROUNDS`, `DRILL_ZONES` and `DRILL_NPCS` shorten it from 30 kills, 20 zones and 20,000 NPCs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::future::join_all;
use tokio::time::sleep;

use crate::process::{Log, Realm, assert_census, until_even};
use crate::servers::{eventually, setting};
use crate::stores::{Backend, Kind};

#[tokio::test]
async fn on_a_folder() {
    drill(Kind::Folder).await;
}

#[tokio::test]
async fn on_redis() {
    drill(Kind::Redis).await;
}

#[tokio::test]
async fn on_a_redis_cluster() {
    drill(Kind::RedisCluster).await;
}

#[tokio::test]
async fn on_postgres() {
    drill(Kind::Postgres).await;
}

/// The frames of the lines such as `"zone-3": takes epoch 2 at frame 80`, by zone and epoch.
fn frames(log: &[String], verb: &str) -> BTreeMap<(String, u64), u64> {
    let read = |line: &String| match line.split(' ').collect::<Vec<_>>()[..] {
        [zone, said, "epoch", epoch, "at", "frame", frame] if said == verb => {
            Some(((zone.to_owned(), epoch.parse().ok()?), frame.parse().ok()?))
        }
        _ => None,
    };
    log.iter().filter_map(read).collect()
}

async fn drill(kind: Kind) {
    let (zones, npcs) = (setting("DRILL_ZONES", 20), setting("DRILL_NPCS", 20_000));
    let (backend, log, mut dice) =
        (Backend::start(kind).await, Log::default(), fastrand::Rng::with_seed(1));
    let (store, count) = (backend.location(), |verb| frames(&log.lock().unwrap(), verb).len());
    let start = || Realm::start(&store, zones, npcs, &log);
    let (mut fleet, mut crossings) = (Vec::from([start(), start(), start()]), 0);
    let (mut take_overs, kills) = (Vec::new(), setting("DRILL_ROUNDS", 30));

    for round in 0..kills {
        // Every third kill comes while zones are still on the move after the last.
        let is_calm = round % 3 != 2;
        if is_calm {
            until_even(&fleet, zones).await;
        }
        sleep(Duration::from_millis(dice.u64(..2500))).await;
        let (victim, taken) = (fleet.remove(dice.usize(..3)), count("takes"));
        let (report, killed) = (victim.report(), Instant::now());
        drop(victim);
        crossings += report.crossings;
        if is_calm {
            let are_taken =
                async || (count("takes") >= taken + report.zones as usize).then_some(());
            eventually("the take-over", are_taken).await;
            take_overs.push(killed.elapsed().as_millis());
        }
        fleet.push(start());
    }

    until_even(&fleet, zones).await;
    let (before, deployed) = (log.lock().unwrap().len(), Instant::now());
    for _ in 0..3 {
        let old = fleet.remove(0);
        fleet.push(start());
        crossings += old.report().crossings;
        old.drain().await;
    }
    until_even(&fleet, zones).await;
    let (deploy, during) = (deployed.elapsed(), log.lock().unwrap()[before..].to_vec());
    let (moves, losses) = (frames(&during, "leaves").len(), frames(&during, "loses").len());
    assert!(moves + losses >= zones as usize);

    let crosses = async || fleet.iter().all(|realm| realm.report().crossings > 0).then_some(());
    eventually("crossings", crosses).await;
    crossings += fleet.iter().map(|realm| realm.report().crossings).sum::<u64>();
    join_all(fleet.into_iter().map(Realm::drain)).await;
    assert_census(&store, npcs).await;

    let takes = frames(&log.lock().unwrap(), "takes");
    for ((zone, epoch), frame) in frames(&log.lock().unwrap(), "leaves") {
        let mut later = takes.range((zone.clone(), epoch + 1)..=(zone.clone(), u64::MAX));
        assert!(later.next().is_none_or(|(_, &first)| first == frame), "{zone} has lost frames");
    }
    take_overs.sort_unstable();
    let (median, worst) = (take_overs[take_overs.len() / 2], take_overs[take_overs.len() - 1]);
    println!(
        "\n{kind:?}: {npcs} NPCs, {kills} kills, {crossings} crossings, take-over {median} ms (worst {worst}), \
         {} leases lost by live processes; deploy {deploy:.1?}, {moves} moves, {losses} leases lost",
        count("loses"),
    );
}
