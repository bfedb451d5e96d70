//! How the NPCs behave, and where they begin.

pub(crate) mod boss;
mod file;
pub(crate) mod merchant;
pub(crate) mod minion;
pub(crate) mod raider;
mod source;

use std::error::Error;
use std::path::Path;

use arborway::migration::{Checkpoint, SaveError};
use arborway::prelude::*;

use self::file::{FileTree, MakeRegistry};
pub(crate) use self::source::Sources;
use crate::brewery::Brewery;
use crate::geometry::Vec2;
use crate::npc::Npc;
use crate::world::World;

const SQUAD: u32 = 5;
const BETWEEN_CAMPS: f32 = 400.0;
/// How far camps keep from the edge of the lair, so that their patrols do not see into it.
const CLEAR_OF_LAIR: f32 = 265.0;

/// The definitions, which all agents share.
pub(crate) struct Trees {
    merchant: FileTree,
    boss: FileTree,
    minion: Tree<Npc, World>,
    raider: Tree<Npc, World>,
}

impl Trees {
    /// `saved` stands in for a file that does not load.
    pub(crate) fn new(
        merchants_file: &Path,
        boss_file: &Path,
        saved: &Sources,
    ) -> Result<Self, Box<dyn Error>> {
        let open = |name, file, registry| FileTree::open(name, file, registry, saved.get(name));
        let (brewery, minion) = (Brewery::default(), minion::tree());
        let summoned = minion.clone();
        let merchants_leaves = Box::new(move || merchant::registry(brewery.clone()));
        let merchant = open(merchant::NAME, merchants_file, merchants_leaves as MakeRegistry)?;
        let boss = open(boss::NAME, boss_file, Box::new(move || boss::registry(summoned.clone())))?;
        Ok(Self { merchant, boss, minion, raider: raider::tree() })
    }

    /// Gives the new trees of the files that have been edited, and has `host` report each edit.
    pub(crate) fn refresh(&mut self, host: &str) -> Vec<&Tree<Npc, World>> {
        let mut edited = Vec::new();
        for file in [&mut self.merchant, &mut self.boss] {
            match file.refresh() {
                Ok(false) => {}
                Ok(true) => {
                    say!("{host}: reloaded the {}", file.name());
                    edited.push(file.tree());
                }
                Err(error) => say!("{host}: the {} keeps its tree\n{error}", file.name()),
            }
        }
        edited
    }

    /// Swaps any edited trees in under their agents, and gives how many agents that was.
    pub(crate) fn reload(
        &mut self,
        host: &str,
        stage: &mut Stage<Npc, World>,
        world: &mut World,
    ) -> usize {
        let moved = self.refresh(host).into_iter().map(|tree| stage.replace_tree(tree)).sum();
        world.sources = self.sources();
        moved
    }

    pub(crate) fn all(&self) -> [&Tree<Npc, World>; 4] {
        [self.merchant.tree(), self.boss.tree(), &self.minion, &self.raider]
    }

    fn sources(&self) -> Sources {
        [&self.merchant, &self.boss].map(|file| (file.name().into(), file.source().clone())).into()
    }

    /// Carries on from a checkpoint. The squads' boards come back by themselves.
    pub(crate) fn restore(
        &mut self,
        host: &str,
        last: &Checkpoint,
    ) -> Result<(Stage<Npc, World>, World), SaveError> {
        // An edit since the checkpoint may have taken away what the merchant or the boss was doing.
        let restore =
            |trees: &Self| last.restore_with(trees.all(), |it| it.restart_misfits(|_, _| {}));
        let (mut stage, mut world) = restore(self)?;
        if self.fall_back_on(host, &world.sources) {
            (stage, world) = restore(self)?;
        }
        world.sources = self.sources();
        Ok((stage, world))
    }

    /// Replaces the tree of each broken file with the last host's. Says whether any has changed.
    fn fall_back_on(&mut self, host: &str, saved: &Sources) -> bool {
        let mut has_changed = false;
        for file in [&mut self.merchant, &mut self.boss] {
            let name = file.name();
            match saved.get(name).map(|saved| file.fall_back_on(saved)) {
                None | Some(Ok(false)) => {}
                Some(Ok(true)) => {
                    say!("{host}: the {name} has the last host's tree until its file is mended");
                    has_changed = true;
                }
                Some(Err(error)) => say!("{host}: the {name}'s saved tree does not load\n{error}"),
            }
        }
        has_changed
    }

    /// A new world: the merchant, raiders in squads around the market, and last the boss.
    pub(crate) fn populate(&self, npcs: u32) -> (Stage<Npc, World>, World) {
        let mut stage = Stage::new();
        stage.spawn(self.merchant.tree(), Npc::new(0, Vec2::ZERO, Vec2::ZERO));

        let (last, mut extent) = (npcs - 1, BETWEEN_CAMPS);
        for (first, camp) in (1..last).step_by(SQUAD as usize).zip(camps()) {
            let squad = SharedBoard::new(format!("squad {first}"));
            squad.set(&raider::ALARM, None);
            // Or it would be saved only for as long as the squad has a member.
            stage.keep_board(&squad);
            for number in first..last.min(first + SQUAD) {
                let at = camp + Vec2::polar(number as f32 / SQUAD as f32, 45.0);
                let id = stage.spawn(&self.raider, Npc::new(number, at, camp));
                stage.share_board(id, &squad).expect("it has just been spawned");
            }
            extent = extent.max(camp.0.abs()).max(camp.1.abs());
        }
        if last > 0 {
            stage.spawn(self.boss.tree(), Npc::new(last, boss::HOME, boss::HOME));
        }
        (stage, World::new(extent + BETWEEN_CAMPS * 0.75, self.sources()))
    }
}

/// Places for camps, in ever larger squares around the market, each a little out of line.
fn camps() -> impl Iterator<Item = Vec2> {
    let square = |ring: i32| {
        (-ring..ring).flat_map(move |n| [(ring, n), (-n, ring), (-ring, -n), (n, -ring)])
    };
    let places = (1..).flat_map(square).zip(0u16..).map(|((x, y), index)| {
        Vec2(x as f32, y as f32 * 0.8) * BETWEEN_CAMPS + Vec2::polar(f32::from(index) * 0.618, 35.0)
    });
    places.filter(|camp| camp.distance(boss::HOME) > boss::LAIR_RADIUS + CLEAR_OF_LAIR)
}
