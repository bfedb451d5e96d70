//! Zones spread over processes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::CancellationToken;
use arborway::migration::store::{Command, MemoryStore};
use arborway::migration::{Advert, Checkpoint, Fleet, HostError, Standby, Store, Zone};
use arborway::prelude::*;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::flaky::{Fate, Flaky};

const SECOND: Duration = Duration::from_secs(1);

fn zone(number: u32) -> Zone {
    Zone::new(&number.to_string()).unwrap()
}

#[derive(Clone, Copy, PartialEq)]
enum Build {
    Good,
    CannotRestore,
    PanicsInRestore,
    /// It takes longer to restore than a hand-over allows.
    Slow,
    /// It plays its own frames.
    OwnLoop,
}

#[derive(Default)]
struct Record {
    /// Of each zone's last host.
    frames: BTreeMap<Zone, u64>,
    frames_lost: u64,
    take_overs: u32,
}

struct World {
    store: Arc<MemoryStore>,
    zones: u32,
    record: Arc<Mutex<Record>>,
}

struct Process {
    store: Arc<Flaky>,
    joined: CancellationToken,
    quit: CancellationToken,
    task: JoinHandle<Result<(), HostError>>,
}

impl Process {
    fn kill(self) {
        self.store.plan(|_| Fate::Fails);
        self.task.abort();
    }

    async fn drain(self) {
        self.quit.cancel();
        tokio::time::timeout(SECOND * 30, self.task).await.unwrap().unwrap().unwrap();
    }
}

impl World {
    fn new(zones: u32) -> Self {
        Self { store: Arc::new(MemoryStore::new()), zones, record: Arc::default() }
    }

    fn start(&self, name: &str, build: Build) -> Process {
        self.start_with(name, build, 0..self.zones, usize::MAX)
    }

    fn start_with(&self, name: &str, build: Build, zones: Range<u32>, capacity: usize) -> Process {
        let (store, quit, record) =
            (Flaky::to(self.store.clone()), CancellationToken::new(), self.record.clone());
        let fleet = Fleet::new(store.clone(), zones.map(zone)).capacity(capacity);
        let restore = move |_, last: Option<Checkpoint>| async move {
            sleep(if build == Build::Slow { SECOND * 3 } else { SECOND / 20 }).await;
            assert!(build != Build::PanicsInRestore, "a bug in the new build");
            let tree: Tree<()> = Tree::new("wolf", idle());
            let Some(last) = last else {
                let mut stage = Stage::new();
                stage.spawn(&tree, ());
                return Ok((stage, ()));
            };
            last.restore((build != Build::CannotRestore).then_some(&tree))
        };
        let play = move |host: arborway::migration::Host,
                         (stage, ()): (Stage<()>, ()),
                         quit: CancellationToken| {
            let (zone, record) = (host.zone().clone(), record.clone());
            let mut seen = record.lock().unwrap();
            seen.frames_lost += seen.frames.get(&zone).map_or(0, |last| last - stage.frames());
            seen.take_overs += 1;
            drop(seen);
            let frame = move |stage: &mut Stage<()>, world: &mut (), dt| {
                stage.tick(world, dt);
                record.lock().unwrap().frames.insert(zone.clone(), stage.frames());
            };
            async move {
                let (mut game, dt) = (host.play(stage, ()), SECOND / 5);
                if build != Build::OwnLoop {
                    return game.run(dt, &quit, frame).await;
                }
                while !quit.is_cancelled()
                    && game.frame(|stage, world| frame(stage, world, dt)).is_ok()
                {
                    if game.host().is_wanted() && game.hand_over().await.is_ok() {
                        return Ok(());
                    }
                    sleep(dt).await;
                }
                game.release().await
            }
        };
        let (fleet, token) = (fleet.advert(Advert::new(name).unwrap()), quit.clone());
        let joined = fleet.joined();
        let task = tokio::spawn(async move { fleet.run(&token, restore, play).await });
        Process { store, joined, quit, task }
    }

    /// Who holds how many, after some seconds.
    async fn after(&self, seconds: u32) -> String {
        sleep(SECOND * seconds).await;
        let mut shares = BTreeMap::<_, u32>::new();
        for number in 0..self.zones {
            let holder = self.store.apply(&zone(number), &Command::Inspect).await.unwrap().holder;
            let name = holder.map_or("nobody".into(), |seat| seat.advert.as_str().to_owned());
            *shares.entry(name).or_default() += 1;
        }
        Vec::from_iter(shares.iter().map(|(name, zones)| format!("{name} {zones}"))).join(", ")
    }

    /// The take-overs and the lost frames since it was last asked.
    fn changes(&self) -> (u32, u64) {
        let record = &mut *self.record.lock().unwrap();
        (std::mem::take(&mut record.take_overs), std::mem::take(&mut record.frames_lost))
    }
}

#[tokio::test(start_paused = true)]
async fn processes_that_start_together_take_their_shares_and_keep_them() {
    let (world, mut processes) = (World::new(20), Vec::new());
    for name in ["a", "b", "c"] {
        processes.push(world.start(name, Build::Good));
        sleep(SECOND / 10).await;
    }
    let shares = world.after(3).await;
    assert_eq!((shares.matches(" 7").count(), shares.matches(" 6").count()), (2, 1), "{shares}");
    assert_eq!((world.after(60).await, world.changes()), (shares, (20, 0)));
}

#[tokio::test(start_paused = true)]
async fn a_join_and_a_drain_move_the_fewest_zones_and_lose_no_frame() {
    for build in [Build::Good, Build::OwnLoop] {
        let world = World::new(12);
        let [a, b] = ["a", "b"].map(|name| world.start(name, build));
        assert_eq!((&*world.after(3).await, world.changes()), ("a 6, b 6", (12, 0)));
        let [c, d] = ["c", "d"].map(|name| world.start(name, build));
        assert_eq!((&*world.after(5).await, world.changes()), ("a 3, b 3, c 3, d 3", (6, 0)));
        a.drain().await;
        assert_eq!((&*world.after(0).await, world.changes()), ("b 4, c 4, d 4", (3, 0)));
        tokio::join!(b.drain(), c.drain(), d.drain());
        assert_eq!(world.after(0).await, "nobody 12");
        let _e = world.start("e", build);
        assert_eq!((&*world.after(3).await, world.changes()), ("e 12", (12, 0)));
    }
}

#[tokio::test(start_paused = true)]
async fn the_zones_of_a_process_that_dies_are_taken_over_within_two_seconds() {
    let world = World::new(12);
    // The first is the planner.
    let [a, _b, c, _d] = ["a", "b", "c", "d"].map(|name| world.start(name, Build::Good));
    world.after(3).await;
    world.changes();
    a.kill();
    assert_eq!((&*world.after(2).await, world.changes().0), ("b 4, c 4, d 4", 3));
    c.kill();
    assert_eq!((&*world.after(2).await, world.changes().0), ("b 6, d 6", 4));
}

#[tokio::test(start_paused = true)]
async fn a_process_is_given_only_zones_that_it_knows_and_has_room_for() {
    let world = World::new(10);
    let _a = world.start_with("a", Build::Good, 0..10, 2);
    let b = world.start_with("b", Build::Good, 0..10, 5);
    assert_eq!(world.after(3).await, "a 2, b 5, nobody 3");
    b.drain().await;
    assert_eq!((&*world.after(0).await, world.changes().1), ("a 2, nobody 8", 0));

    let world = World::new(10);
    let _processes = [("old", 0..3), ("new", 0..10)]
        .map(|(name, zones)| world.start_with(name, Build::Good, zones, 99));
    assert_eq!(world.after(5).await, "new 7, old 3");
}

#[tokio::test(start_paused = true)]
async fn a_rolling_deploy_loses_no_frame_whether_it_starts_or_stops_first() {
    for stops_first in [false, true] {
        let (world, mut new) = (World::new(12), Vec::new());
        let old = ["a", "b", "c"].map(|name| world.start(name, Build::Good));
        world.after(3).await;
        for (process, name) in old.into_iter().zip(["x", "y", "z"]) {
            new.extend((!stops_first).then(|| world.start(name, Build::Good)));
            process.drain().await;
            new.extend(stops_first.then(|| world.start(name, Build::Good)));
            assert!(!world.after(0).await.contains("nobody"));
        }
        assert_eq!((&*world.after(5).await, world.changes().1), ("x 4, y 4, z 4", 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_deploy_that_cannot_take_over_halts_with_the_old_hosts_playing() {
    for build in [Build::CannotRestore, Build::PanicsInRestore, Build::Slow] {
        let world = World::new(6);
        let [a, b] = ["a", "b"].map(|name| world.start(name, Build::Good));
        world.after(3).await;
        world.changes();
        let bad = world.start("bad", build);
        bad.joined.cancelled().await;
        a.quit.cancel();
        b.quit.cancel();
        for _ in 0..20 {
            assert_eq!(world.after(5).await, "a 3, b 3");
        }
        assert_eq!(world.changes(), (0, 0));
        assert!(world.record.lock().unwrap().frames.values().all(|&frames| frames > 400));

        // The halt outlasts the gap of a roll-back.
        bad.kill();
        assert_eq!(world.after(5).await, "a 3, b 3");
        let _fixed = world.start("fixed", Build::Good);
        tokio::join!(a.drain(), b.drain());
        assert_eq!((&*world.after(0).await, world.changes()), ("fixed 6", (6, 0)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_deploy_that_was_called_off_does_not_hold_up_a_later_shutdown() {
    let world = World::new(4);
    let old = world.start("old", Build::Good);
    world.after(3).await;
    let bad = world.start("bad", Build::CannotRestore);
    assert_eq!(world.after(10).await, "old 4");
    bad.drain().await;
    old.drain().await;
    assert_eq!((&*world.after(0).await, world.changes()), ("nobody 4", (4, 0)));
}

#[tokio::test(start_paused = true)]
async fn zones_whose_host_dies_pass_over_a_build_that_cannot_restore_them() {
    let world = World::new(6);
    let [a, _b] = ["a", "b"].map(|name| world.start(name, Build::Good));
    world.after(3).await;
    let _bad = world.start("bad", Build::CannotRestore);
    a.kill();
    assert_eq!(world.after(4).await, "b 6");
}

#[tokio::test(start_paused = true)]
async fn after_an_outage_of_the_store_every_zone_goes_back_to_its_host() {
    let world = World::new(9);
    let processes = ["a", "b", "c"].map(|name| world.start(name, Build::Good));
    world.after(3).await;
    world.changes();
    processes.iter().for_each(|process| process.store.plan(|_| Fate::Fails));
    assert_eq!(world.after(5).await, "nobody 9");
    processes.iter().for_each(|process| process.store.plan(|_| Fate::Arrives));
    assert_eq!((&*world.after(10).await, world.changes().0), ("a 3, b 3, c 3", 9));
}

#[tokio::test(start_paused = true)]
async fn a_fleet_inherits_from_a_host_that_is_in_none() {
    let world = World::new(1);
    let open = async |_| Ok::<_, HostError>(Stage::<()>::new());
    let (host, stage) = Standby::new(world.store.clone(), zone(0)).take_over(open).await.unwrap();
    let _new = world.start("new", Build::Good);
    sleep(SECOND * 3).await;
    assert_eq!(host.play(stage, ()).hand_over().await.unwrap().as_str(), "new");
}

#[tokio::test(start_paused = true)]
async fn a_store_that_refuses_the_process_ends_it() {
    let process = World::new(3).start("a", Build::Good);
    process.store.plan(|_| Fate::Refused);
    assert!(matches!(process.task.await.unwrap(), Err(HostError::Store { .. })));
}

#[tokio::test(start_paused = true)]
async fn a_thousand_zones_spread_evenly_over_thirty_processes() {
    let world = World::new(1000);
    let _all = Vec::from_iter((0..30).map(|name| world.start(&format!("p{name}"), Build::Good)));
    let shares = world.after(3).await;
    let sizes = BTreeSet::from_iter(shares.split(", ").map(|it| it.split_once(' ').unwrap().1));
    assert_eq!((Vec::from_iter(sizes), world.changes()), (vec!["33", "34"], (1000, 0)), "{shares}");
}
