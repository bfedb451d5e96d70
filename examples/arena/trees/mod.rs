//! How the NPCs behave, and where they begin.

pub(crate) mod merchant;
pub(crate) mod raider;

use std::error::Error;
use std::path::Path;

use arborway::migration::{Checkpoint, SaveError};
use arborway::prelude::*;
use arborway::xml::Watch;

use crate::geometry::Vec2;
use crate::npc::Npc;
use crate::world::World;

const SQUAD: u32 = 5;
const BETWEEN_CAMPS: f32 = 400.0;

/// The definitions, which all agents share.
pub(crate) struct Trees {
    merchants_file: Watch<Npc, World>,
    merchant: Tree<Npc, World>,
    raider: Tree<Npc, World>,
}

impl Trees {
    pub(crate) fn new(merchants_file: &Path) -> Result<Self, Box<dyn Error>> {
        let merchants_file = merchant::watch(merchants_file)?;
        let merchant = merchant::tree(merchants_file.tree())?;
        Ok(Self { merchants_file, merchant, raider: raider::tree() })
    }

    /// The merchant's new tree, if its file has changed. After an error, the old one stands.
    pub(crate) fn refresh(&mut self) -> Result<Option<&Tree<Npc, World>>, Box<dyn Error>> {
        let Some(edited) = self.merchants_file.refresh()? else { return Ok(None) };
        self.merchant = merchant::tree(edited)?;
        Ok(Some(&self.merchant))
    }

    pub(crate) fn all(&self) -> [&Tree<Npc, World>; 2] {
        [&self.merchant, &self.raider]
    }

    /// Carries on from a checkpoint. The squads' boards come back by themselves.
    pub(crate) fn restore(
        &self,
        last: &Checkpoint,
    ) -> Result<(Stage<Npc, World>, World), SaveError> {
        // An edit since the checkpoint may have taken away what the merchant was doing.
        last.restore_with(self.all(), |restore| restore.restart_misfits(|_, _| {}))
    }

    /// A new world: the merchant, and raiders in squads around the market.
    pub(crate) fn populate(&self, npcs: u32) -> (Stage<Npc, World>, World) {
        let mut stage = Stage::new();
        stage.spawn(&self.merchant, Npc::new(0, Vec2::ZERO, Vec2::ZERO));

        let mut extent = BETWEEN_CAMPS;
        for (first, camp) in (1..npcs).step_by(SQUAD as usize).zip(camps()) {
            let squad = SharedBoard::new(format!("squad {first}"));
            squad.set(&raider::ALARM, None);
            // Or it would be saved only for as long as the squad has a member.
            stage.keep_board(&squad);
            for number in first..npcs.min(first + SQUAD) {
                let at = camp + Vec2::polar(number as f32 / SQUAD as f32, 45.0);
                let id = stage.spawn(&self.raider, Npc::new(number, at, camp));
                stage.share_board(id, &squad).expect("it has just been spawned");
            }
            extent = extent.max(camp.0.abs()).max(camp.1.abs());
        }
        (stage, World::new(extent + BETWEEN_CAMPS * 0.75))
    }
}

/// Places for camps, in ever larger squares around the market, each a little out of line.
fn camps() -> impl Iterator<Item = Vec2> {
    let square = |ring: i32| {
        (-ring..ring).flat_map(move |n| [(ring, n), (-n, ring), (-ring, -n), (n, -ring)])
    };
    (1..).flat_map(square).zip(0u16..).map(|((x, y), index)| {
        Vec2(x as f32, y as f32 * 0.8) * BETWEEN_CAMPS + Vec2::polar(f32::from(index) * 0.618, 35.0)
    })
}
