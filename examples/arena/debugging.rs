//! The recorder and the inspector, which all the stages of this process share.

use std::net::SocketAddr;
use std::path::PathBuf;

use arborway::Stage;
use arborway::history::{HistoryError, Recorder};
use arborway::inspector::Inspector;
use axum::Router;
use tokio::sync::watch;

use crate::lobby::Hosts;
use crate::npc::Npc;
use crate::trees::boss;
use crate::world::World;

const LEAST_BYTES: usize = 16 << 20;
const BYTES_PER_NPC: usize = 2 << 10;

pub(crate) struct Debugging {
    recorder: Recorder,
    inspector: Inspector<Npc, World>,
    file: Option<PathBuf>,
}

impl Debugging {
    /// Fails if `file` cannot be written.
    pub(crate) fn new(
        here: SocketAddr,
        npcs: u32,
        file: Option<PathBuf>,
    ) -> Result<Self, HistoryError> {
        let mut recorder = Recorder::new(LEAST_BYTES.max(npcs as usize * BYTES_PER_NPC));
        if let Some(file) = &file {
            recorder = recorder.save_on_error(file)?;
        }
        // The inspector has no login, so only those who are on this machine may stop NPCs with it.
        let inspector = Inspector::new().controls(here.ip().is_loopback());
        Ok(Self { recorder, inspector, file })
    }

    pub(crate) fn router(&self) -> Router {
        self.inspector.router()
    }

    /// Call it before the stage's first tick, and stories go on from the last stage's.
    pub(crate) fn attach(&self, stage: &mut Stage<Npc, World>) {
        // Minions share the boss's home, and are numbered after it.
        let in_lair = stage.agents().filter(|(_, npc)| npc.home == boss::HOME);
        let boss = in_lair.map(|(_, npc)| npc.number).min();
        stage.set_labels(move |npc| match npc.number {
            0 => "Merchant".to_owned(),
            number if Some(number) == boss => "Boss".to_owned(),
            number if npc.home == boss::HOME => format!("Minion {number}"),
            number => format!("Raider {number}"),
        });
        stage.set_recorder(self.recorder.clone());
        self.inspector.attach(stage);
    }

    /// Has the inspector's pages link to whichever other process is the host.
    pub(crate) fn follow_host(
        &self,
        mut hosts: watch::Receiver<Hosts>,
    ) -> impl Future<Output = ()> + use<> {
        let inspector = self.inspector.clone();
        hosts.mark_changed();
        async move {
            while hosts.changed().await.is_ok() {
                // For `0.0.0.0`, the page puts in the name that it was itself reached by.
                if let Some(address) = hosts.borrow_and_update().other_host() {
                    inspector.moved_to(format!("http://{address}/inspector/"));
                }
            }
        }
    }

    pub(crate) fn save(&self) -> Result<(), HistoryError> {
        self.file.iter().try_for_each(|file| self.recorder.save(file))
    }
}
