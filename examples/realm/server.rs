//! One process's share of the realm.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::CancellationToken;
use arborway::migration::{Checkpoint, Fleet, Host, HostError, SaveError, Store, Zone};
use arborway::prelude::*;
use serde::Serialize;

use crate::land::{LENGTH, Land, Size, zone};
use crate::npc::{self, Pedlar};

const FRAME: Duration = Duration::from_millis(50);

type ZoneGame = (Stage<Pedlar, Land>, Land);

pub(crate) struct Server {
    size: Size,
    pedlar: Tree<Pedlar, Land>,
    is_logging: bool,
    /// How many NPCs each of its zones has.
    held: Mutex<BTreeMap<Zone, usize>>,
    crossings: AtomicUsize,
}

#[derive(Serialize)]
pub(crate) struct Report {
    pub zones: usize,
    pub npcs: usize,
    /// The arrivals in this process's zones, since it started.
    pub crossings: usize,
}

impl Server {
    pub(crate) fn new(size: Size) -> Self {
        let (held, crossings) = Default::default();
        Self { size, pedlar: npc::tree(), is_logging: false, held, crossings }
    }

    /// Has it tell stderr when it is ready, and of each zone that it takes or leaves.
    pub(crate) fn logging(self) -> Self {
        Self { is_logging: true, ..self }
    }

    pub(crate) fn report(&self) -> Report {
        let (held, crossings) = (self.held.lock().unwrap(), self.crossings.load(Ordering::Relaxed));
        Report { zones: held.len(), npcs: held.values().sum(), crossings }
    }

    /// Plays whichever zones the fleet gives it, until `quit` is cancelled and it has drained.
    pub(crate) async fn run(
        self: Arc<Self>,
        store: Arc<dyn Store>,
        capacity: usize,
        quit: CancellationToken,
    ) -> Result<(), HostError> {
        let numbers: BTreeMap<_, _> = (0..self.size.zones).map(|it| (zone(it), it)).collect();
        let fleet = Fleet::new(store, numbers.keys().cloned()).capacity(capacity);
        let (joined, server) = (fleet.joined(), Arc::clone(&self));
        tokio::spawn(async move {
            joined.cancelled().await;
            server.log(format_args!("ready"));
        });
        let server = Arc::clone(&self);
        let restore = move |zone, last| ready(server.restore(numbers[&zone], last));
        fleet
            .run(&quit, restore, move |host, game, quit| Arc::clone(&self).play(host, game, quit))
            .await
    }

    /// Only a zone with no checkpoint is made, and only by its holder, so each NPC is made once.
    fn restore(&self, number: u32, last: Option<Checkpoint>) -> Result<ZoneGame, SaveError> {
        if let Some(last) = last {
            return last.restore([&self.pedlar]);
        }
        let (Size { zones, npcs }, mut friend) = (self.size, None);
        let share = npcs / zones + u32::from(number < npcs % zones);
        let mut stage = Stage::with_seed(number.into());
        for place in 0..share {
            let x = LENGTH * (place as f32 + 0.5) / share as f32;
            let id = stage.spawn(&self.pedlar, Pedlar::new(x, friend));
            friend = stage.lifelong_id(id);
        }
        Ok((stage, Land { size: self.size, number }))
    }

    async fn play(
        self: Arc<Self>,
        host: Host,
        (stage, land): ZoneGame,
        quit: CancellationToken,
    ) -> Result<(), HostError> {
        let (zone, epoch, mut frames) = (host.zone().clone(), host.epoch(), stage.frames());
        self.log(format_args!("{zone}: takes epoch {epoch} at frame {frames}"));
        let server = Arc::clone(&self);
        let game = host.play(stage, land).on_arrival([&self.pedlar], move |stage, _, arrival| {
            for &id in arrival.agents() {
                let pedlar = stage.agent_mut(id).expect("it has just arrived");
                pedlar.x = pedlar.x.rem_euclid(LENGTH);
            }
            server.crossings.fetch_add(arrival.agents().len(), Ordering::Relaxed);
        });
        let played = game.run(FRAME, &quit, |stage, land, dt| {
            stage.tick(land, dt);
            send_over_borders(stage, land);
            stage.drain_exits().for_each(drop);
            frames = stage.frames();
            self.held.lock().unwrap().insert(zone.clone(), stage.len());
        });
        let played = played.await;
        self.held.lock().unwrap().remove(&zone);
        let how = if played.is_ok() { "leaves" } else { "loses" };
        self.log(format_args!("{zone}: {how} epoch {epoch} at frame {frames}"));
        played
    }

    fn log(&self, line: std::fmt::Arguments<'_>) {
        if self.is_logging {
            eprintln!("{line}");
        }
    }
}

fn send_over_borders(stage: &mut Stage<Pedlar, Land>, land: &mut Land) {
    let (mut west, mut east) = (Vec::new(), Vec::new());
    for (id, pedlar) in stage.agents() {
        match pedlar.x {
            ..0.0 => west.push(id),
            0.0..=LENGTH => {}
            _ => east.push(id),
        }
    }
    for (party, to) in [(west, land.west()), (east, land.east())] {
        // They are still here, and try again in the next frame.
        if let Err(error) = stage.send_to_zone(party, &to, land) {
            tracing::warn!(%to, %error, "pedlars cannot leave");
        }
    }
}
