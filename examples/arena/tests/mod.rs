//! The game, on a stage that is stepped by hand: `cargo test --example arena`.

mod boss;
mod edits;
mod fight;
mod notices;
mod sales;
mod shop;

use std::time::Duration;

use arborway::Stage;
use arborway::migration::store::Stamp;
use arborway::migration::{Checkpoint, Save};

use crate::npc::Npc;
use crate::world::World;

const FRAME: Duration = Duration::from_millis(20);

fn checkpoint(stage: &Stage<Npc, World>, world: &World) -> Checkpoint {
    let save = Save::new(stage.snapshot().unwrap(), world).to_bytes().unwrap();
    Checkpoint::new(Stamp::new(1, 1), stage.frames(), &save).unwrap()
}
