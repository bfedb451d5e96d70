//! A world of the merchant and one player. Its tests pause tokio's clock, which the brewery goes by.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use arborway::prelude::*;
use tempfile::{TempDir, tempdir};

use super::{FRAME, checkpoint};
use crate::cues::LABEL;
use crate::geometry::Vec2;
use crate::lobby::Input;
use crate::notice::Notice;
use crate::npc::Npc;
use crate::trees::{Sources, Trees, boss};
use crate::world::{Player, World};

pub(super) const ORIGINAL: &str = include_str!("../trees/merchant.xml");
pub(super) const FILE: &str = "merchant.xml";

pub(super) struct Shop {
    pub stage: Stage<Npc, World>,
    pub world: World,
    pub merchant: AgentId,
    pub input: Input,
    trees: Trees,
    folder: TempDir,
}

impl Shop {
    /// The player is in the market, away from the stall.
    pub(super) async fn new() -> Self {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join(FILE), ORIGINAL).unwrap();
        let trees = open(&folder);
        let (stage, world) = trees.populate(1);
        let (merchant, _) = stage.agents().next().unwrap();
        let mut shop = Self { stage, world, merchant, input: Input::default(), trees, folder };
        shop.step().await;
        shop
    }

    pub(super) async fn step(&mut self) {
        tokio::time::advance(FRAME).await;
        self.world.advance(&mut self.stage, &BTreeMap::from([(0, self.input)]), FRAME);
        self.stage.tick(&mut self.world, FRAME);
    }

    pub(super) async fn play(&mut self, seconds: u64) {
        let end = self.stage.now() + Duration::from_secs(seconds);
        while self.stage.now() < end {
            self.step().await;
        }
    }

    /// Has the player pay, and step back so as not to order again.
    pub(super) async fn order(&mut self) {
        let (coins, place) = (self.player().coins, self.player().at);
        self.player().at = Vec2::ZERO;
        self.step().await;
        assert!(self.player().coins < coins, "the merchant did not take the order");
        self.player().at = place;
    }

    /// Writes a file, which the host does not look at yet.
    pub(super) fn save(&self, name: &str, text: &str) {
        let file = self.folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// Writes a file, and says whether the merchant took it.
    pub(super) fn edit(&mut self, name: &str, text: &str) -> bool {
        self.save(name, text);
        self.trees.reload("host", &mut self.stage, &mut self.world) == 1
    }

    /// The trees of another process, which starts now.
    pub(super) fn start_standby(&self) -> Trees {
        open(&self.folder)
    }

    pub(super) fn move_to(&mut self, standby: Trees) {
        let last = checkpoint(&self.stage, &self.world);
        self.trees = standby;
        self.trees.refresh("heir");
        (self.stage, self.world) = self.trees.restore("heir", &last).unwrap();
    }

    pub(super) fn player(&mut self) -> &mut Player {
        self.world.players.get_mut(&0).unwrap()
    }

    /// The player's coins and potions.
    pub(super) fn purse(&self) -> (u32, u32) {
        (self.world.players[&0].coins, self.world.players[&0].potions)
    }

    pub(super) fn notice(&self) -> Option<Notice> {
        self.world.players[&0].notice.shown(self.world.now)
    }

    pub(super) fn label(&self) -> String {
        self.stage.cues(self.merchant, &LABEL).pop().map(|cue| cue.value).unwrap_or_default()
    }
}

fn open(folder: &TempDir) -> Trees {
    Trees::new(&folder.path().join(FILE), boss::FILE.as_ref(), &Sources::new()).unwrap()
}
