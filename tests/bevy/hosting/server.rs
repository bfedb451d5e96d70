//! Apps that share a store, and time that passes between their frames.

use std::sync::Arc;

use arborway::bevy::{Actor, HostPlugin, Hosting, ZoneGained, ZoneLost};
use arborway::migration::store::MemoryStore;
use arborway::migration::{Standby, Zone};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

pub(crate) fn on_paused_clock(test: impl Future<Output = ()>) {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build();
    runtime.unwrap().block_on(test);
}

pub(crate) fn zone() -> Zone {
    Zone::new("keep").unwrap()
}

pub(crate) fn new_store() -> Arc<MemoryStore> {
    Arc::new(MemoryStore::new())
}

/// One that saves every frame.
pub(crate) fn hosting<'a, W: TestMode>(
    store: &Arc<MemoryStore>,
    trees: impl IntoIterator<Item = &'a Tree<Actor, W>>,
) -> HostPlugin<W> {
    HostPlugin::new(Standby::new(store.clone(), zone()), trees).save_every(FRAME)
}

/// What an app has been told of its zone.
#[derive(Resource, Default)]
struct Terms(Vec<String>);

impl Game {
    pub(crate) fn hosting<W: TestMode>(mut self, plugin: HostPlugin<W>) -> Self {
        self.0.add_plugins(plugin).init_resource::<Terms>();
        self.0.add_observer(|gained: On<ZoneGained>, mut terms: ResMut<Terms>| {
            let zone = if gained.is_new { "new" } else { "saved" };
            terms.0.push(format!("{zone} {}", gained.epoch));
        });
        self.0.add_observer(|lost: On<ZoneLost>, mut terms: ResMut<Terms>| {
            terms.0.push(format!("{:?}", lost.cause));
        });
        self
    }

    pub(crate) fn server<W: TestMode>(plugin: HostPlugin<W>) -> Self {
        Self::new::<W>().hosting(plugin)
    }

    pub(crate) fn terms(&self) -> &[String] {
        &self.0.world().resource::<Terms>().0
    }

    pub(crate) fn status(&self) -> &Hosting {
        self.0.world().resource()
    }

    pub(crate) async fn play(&mut self, frames: u32) -> &mut Self {
        together(&mut [self], frames).await;
        self
    }

    /// Plays up to and including its first frame as the host.
    pub(crate) async fn take_over(&mut self) -> &mut Self {
        for _ in 0..200 {
            if self.play(1).await.status().is_host() {
                return self;
            }
        }
        panic!("it never became the host: {:?}", self.status().error())
    }
}

pub(crate) async fn together(games: &mut [&mut Game], frames: u32) {
    for _ in 0..frames {
        games.iter_mut().for_each(|game| game.0.update());
        tokio::time::sleep(FRAME).await;
    }
}
