//! Kills, freezes and terminates hosts. It asserts what must hold on any machine, and prints how
//! long each take-over was and how many frames it lost.
//!
//! `DRILL_ROUNDS` and `DRILL_NPCS` shorten it from 20 rounds of each signal with 10,000 NPCs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arborway::migration::store::{self, Command, OwnerId, Stamp, ZoneState};
use arborway::migration::{Checkpoint, Save, Store, Zone};
use rustix::process::Signal;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tempfile::tempdir;
use tokio::time::sleep;

use crate::support::{Arena, Build, Redis, Status, eventually, setting};

const SIGNALS: [(&str, Signal); 3] =
    [("SIGKILL", Signal::KILL), ("SIGSTOP", Signal::STOP), ("SIGTERM", Signal::TERM)];

#[tokio::test]
async fn on_a_folder() {
    let folder = tempdir().unwrap();
    Drill::new(folder.path().to_str().unwrap()).run("folder").await;
}

#[tokio::test]
async fn on_redis() {
    let redis = Redis::new().await;
    Drill::new(&redis.url()).run("Redis").await;
}

#[tokio::test]
async fn after_a_released_host_on_a_folder() {
    for (_, signal) in SIGNALS {
        let folder = tempdir().unwrap();
        Drill::new(folder.path().to_str().unwrap()).inherit(signal).await;
    }
}

#[tokio::test]
async fn after_a_released_host_on_redis() {
    for (_, signal) in SIGNALS {
        let redis = Redis::new().await;
        Drill::new(&redis.url()).inherit(signal).await;
    }
}

struct Drill {
    location: String,
    npcs: u32,
    store: Arc<dyn Store>,
    zone: Zone,
    /// Of the newest checkpoint seen.
    newest: Option<Stamp>,
}

struct Figures {
    take_over: Duration,
    frames_lost: u64,
}

impl Drill {
    fn new(location: &str) -> Self {
        Self {
            location: location.to_owned(),
            npcs: setting("DRILL_NPCS", 10_000),
            store: store::open(location).unwrap(),
            zone: Zone::new("arena").unwrap(),
            newest: None,
        }
    }

    /// `first` makes the world, and is its first host.
    async fn start_pair(&self, first: Build) -> [Arena; 2] {
        // Both are built before either plays.
        drop([first, Build::Current].map(Build::command));
        let first = self.start(first).await;
        first.hosts("the first host", |_| true).await;
        [first, self.start(Build::Current).await]
    }

    /// One round, in which this build takes over from the last release.
    async fn inherit(mut self, signal: Signal) {
        let pair = self.start_pair(Build::Released).await;
        self.round(pair, signal, Duration::ZERO).await;
    }

    async fn run(mut self, store: &str) {
        let mut pair = self.start_pair(Build::Current).await;
        let mut table = format!("\n{} NPCs; median and worst\n", self.npcs);
        table +=
            "| Store | Signal | Rounds | Take-over, ms | Frames lost |\n|---|---|---|---|---|\n";
        for (name, signal) in SIGNALS {
            let mut rounds = Vec::new();
            for round in 0..setting("DRILL_ROUNDS", 20) {
                // So that signals fall on every part of the checkpoints' and renewals' cycles.
                let delay = Duration::from_millis(u64::from(round) * 37 % 250);
                let figures;
                (pair, figures) = self.round(pair, signal, delay).await;
                rounds.push(figures);
            }
            let times = summary(rounds.iter().map(|round| round.take_over.as_millis() as u64));
            let losses = summary(rounds.iter().map(|round| round.frames_lost));
            table += &format!("| {store} | {name} | {} | {times} | {losses} |\n", rounds.len());
        }
        println!("{table}");
    }

    async fn start(&self, build: Build) -> Arena {
        let flags = ["--store", &self.location, "--npcs", &self.npcs.to_string()];
        Arena::start_from(build.command().args(flags)).await
    }

    async fn round(
        &mut self,
        mut pair: [Arena; 2],
        signal: Signal,
        delay: Duration,
    ) -> ([Arena; 2], Figures) {
        let (owner, before, asked) = self.settle(&mut pair, delay).await;
        let [old, heir] = pair;
        old.signal(signal);
        let signalled = Instant::now();
        let after = heir.hosts("the take-over", |status| status.epoch > before.epoch).await;
        let take_over = signalled.elapsed();

        let first_frame = after.first_frame.unwrap();
        assert!(first_frame > 0, "the heir started a new world");
        assert_eq!(after.npcs, self.npcs);
        // An upper bound: it counts a frame in progress, and any since the status was asked for.
        let mut last_frame = before.frame + 1 + ((signalled - asked).as_secs_f64() * 60.0) as u64;

        let standby = match signal {
            Signal::STOP => {
                old.signal(Signal::CONT);
                let thawed = old.status().await;
                assert!(thawed.role == "standby" || thawed.epoch > after.epoch, "{thawed:?}");
                old
            }
            Signal::TERM => {
                last_frame = parting_frame(&old.finish().await);
                assert!(last_frame >= before.frame);
                assert_eq!(first_frame, last_frame, "a hand-over lost frames");
                self.start(Build::Current).await
            }
            _ => self.start(Build::Current).await,
        };
        self.assert_fenced(owner, before.epoch).await;
        self.assert_whole(after.epoch).await;
        (
            [heir, standby],
            Figures { take_over, frames_lost: last_frame.saturating_sub(first_frame) },
        )
    }

    /// Waits for a host that has played a while and a seated standby, and puts the host first. Gives
    /// its owner id and status, and when that was asked for.
    async fn settle(
        &mut self,
        pair: &mut [Arena; 2],
        delay: Duration,
    ) -> (OwnerId, Status, Instant) {
        eventually("a host and a standby", async || {
            sleep(delay).await;
            let zone = self.inspect().await;
            let (holder, standby) = (zone.holder?, zone.standby?);
            let is_at = |seat: &store::Seat, arena: &Arena| {
                seat.advert.as_str().contains(&format!("\"{}\"", arena.address))
            };
            if is_at(&holder, &pair[1]) {
                pair.swap(0, 1);
            }
            let (asked, status) = (Instant::now(), pair[0].status().await);
            let has_played = zone.saved?.frame > status.first_frame? + 30;
            let is_ready =
                has_played && status.epoch == zone.stamp.epoch && is_at(&standby, &pair[1]);
            is_ready.then_some((holder.owner, status, asked))
        })
        .await
    }

    /// Every look at the store checks that its checkpoint has not gone back to an older host's.
    async fn inspect(&mut self) -> ZoneState {
        let zone = self.store.apply(&self.zone, &Command::Inspect).await.unwrap();
        assert!(zone.saved_stamp() >= self.newest, "{zone:?} after {:?}", self.newest);
        self.newest = zone.saved_stamp();
        zone
    }

    /// A deposed host writes only if it froze in mid-write, so make that write for it every time.
    async fn assert_fenced(&mut self, owner: OwnerId, epoch: u64) {
        let stamp = Stamp::new(epoch, u64::MAX);
        let checkpoint = Checkpoint::new(stamp, 0, b"a deposed host's world").unwrap();
        let zone =
            self.store.apply(&self.zone, &Command::Write { owner, checkpoint }).await.unwrap();
        assert_ne!(zone.saved_stamp(), Some(stamp), "a deposed host's write was accepted");
    }

    /// Opens a checkpoint of the heir's, and calls the roll.
    async fn assert_whole(&mut self, epoch: u64) {
        #[derive(Deserialize)]
        struct Npc {
            number: u32,
        }
        let is_written =
            async || (self.inspect().await.saved_stamp()?.epoch >= epoch).then_some(());
        eventually("the heir's checkpoint", is_written).await;
        let last = self.store.load(&self.zone).await.unwrap().unwrap();
        let snapshot = Save::<IgnoredAny>::from_bytes(last.payload()).unwrap().snapshot;
        assert!(last.stamp().epoch >= epoch && snapshot.epoch() == last.stamp().epoch, "{last:?}");
        let mut numbers: Vec<_> =
            snapshot.agents::<Npc>().map(|npc| npc.unwrap().1.number).collect();
        numbers.sort_unstable();
        assert!(numbers.into_iter().eq(0..self.npcs), "an NPC was lost or doubled");
    }
}

/// The last frame that a terminated host played.
fn parting_frame(printed: &[String]) -> u64 {
    let frame = printed.last().and_then(|line| line.split_once(" at frame ")?.1.parse().ok());
    frame.unwrap_or_else(|| panic!("it did not say where it stopped: {printed:#?}"))
}

fn summary(figures: impl Iterator<Item = u64>) -> String {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_unstable();
    format!("{}, {}", figures[figures.len() / 2], figures[figures.len() - 1])
}
