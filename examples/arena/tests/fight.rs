//! A world of the merchant, the boss and some players, with no host and no clock.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use arborway::prelude::*;
use tempfile::NamedTempFile;

use super::{FRAME, checkpoint};
use crate::cues::{AREA, Area, LABEL, PHASE};
use crate::geometry::Vec2;
use crate::lobby::{Input, Token};
use crate::npc::Npc;
use crate::trees::{Sources, Trees, boss, merchant};
use crate::world::{self, Player, World};

const ORIGINAL: &str = include_str!("../trees/boss.xml");

pub(super) struct Fight {
    pub stage: Stage<Npc, World>,
    pub world: World,
    pub boss: AgentId,
    /// Each label that the boss has shown, with when it began.
    pub shown: Vec<(String, Duration)>,
    /// Each phase that it has entered.
    pub phases: Vec<String>,
    /// What player 0 lost to each blow. Players are healed after every frame.
    pub wounds: Vec<u8>,
    inputs: BTreeMap<Token, Input>,
    trees: Trees,
    file: NamedTempFile,
}

impl Fight {
    /// The boss is asleep, and the players are in the market.
    pub(super) fn new(players: Token) -> Self {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, ORIGINAL).unwrap();
        let trees = Trees::new(merchant::FILE.as_ref(), file.path(), &Sources::new()).unwrap();
        let (stage, world) = trees.populate(2);
        let (boss, _) = stage.agents().find(|(_, npc)| npc.home == boss::HOME).unwrap();
        let inputs = (0..players).map(|token| (token, Input::default())).collect();
        let (shown, phases, wounds) = Default::default();
        let mut fight = Self { stage, world, boss, shown, phases, wounds, inputs, trees, file };
        fight.until_it_shows("sleep");
        fight
    }

    pub(super) fn step(&mut self) {
        let phase = self.phase();
        self.world.advance(&mut self.stage, &self.inputs, FRAME);
        self.stage.tick(&mut self.world, FRAME);

        self.phases.extend(self.phase().filter(|new| Some(new) != phase.as_ref()));
        let label = self.stage.cues(self.boss, &LABEL).pop().map(|cue| (cue.value, cue.began));
        let label = label.filter(|new| Some(new) != self.shown.last());
        self.shown.extend(label);
        let wound = world::FULL_HEALTH - self.player(0).health;
        self.wounds.extend((wound > 0).then_some(wound));
        self.world.players.values_mut().for_each(|player| player.health = world::FULL_HEALTH);
    }

    pub(super) fn play(&mut self, seconds: u64) {
        let end = self.stage.now() + Duration::from_secs(seconds);
        self.until("the time to pass", |fight| fight.stage.now() >= end);
    }

    #[track_caller]
    pub(super) fn until(&mut self, what: &str, test: impl Fn(&Self) -> bool) {
        for _ in 0..3000 {
            self.step();
            if test(self) {
                return;
            }
        }
        panic!("gave up waiting for {what}, after {:?}", self.shown);
    }

    #[track_caller]
    pub(super) fn until_it_shows(&mut self, label: &str) {
        self.until(label, |fight| fight.label().as_deref() == Some(label));
    }

    /// Puts all the players at `offset` from the middle of the lair.
    pub(super) fn gather_at(&mut self, offset: Vec2) {
        self.world.players.values_mut().for_each(|player| player.at = boss::HOME + offset);
    }

    /// Puts the players beside the sleeping boss, and waits for it to wake.
    pub(super) fn pull(&mut self) {
        self.gather_at(Vec2(40.0, 0.0));
        self.until("the pull", |fight| fight.phase().is_some());
    }

    /// Has every player strike in one frame.
    pub(super) fn strike_together(&mut self) {
        self.inputs.values_mut().for_each(|input| input.strike = true);
        self.step();
        self.inputs.values_mut().for_each(|input| input.strike = false);
    }

    /// Deals `hits` in one frame.
    pub(super) fn hit(&mut self, hits: u32) {
        (0..hits).for_each(|_| self.stage.send(self.boss, &boss::HIT, 0).unwrap());
        self.step();
    }

    /// Saves the file with one change from the original, and says whether the boss took it.
    pub(super) fn edit(&mut self, from: &str, to: &str) -> bool {
        assert!(ORIGINAL.contains(from), "the file has no `{from}`");
        fs::write(&self.file, ORIGINAL.replace(from, to)).unwrap();
        self.trees.reload("host", &mut self.stage, &mut self.world) == 1
    }

    /// Goes through a checkpoint's bytes to trees that are loaded anew, as in a hand-over.
    pub(super) fn change_hosts(&mut self) {
        let last = checkpoint(&self.stage, &self.world);
        self.trees =
            Trees::new(merchant::FILE.as_ref(), self.file.path(), &self.world.sources).unwrap();
        (self.stage, self.world) = self.trees.restore("heir", &last).unwrap();
    }

    pub(super) fn player(&mut self, token: Token) -> &mut Player {
        self.world.players.get_mut(&token).unwrap()
    }

    pub(super) fn place(&self) -> Vec2 {
        self.stage.agent(self.boss).unwrap().at
    }

    pub(super) fn health(&self) -> u32 {
        self.stage.board(self.boss).unwrap().get(&boss::HEALTH).unwrap()
    }

    pub(super) fn minions(&self) -> usize {
        self.stage.len() - 2
    }

    pub(super) fn phase(&self) -> Option<String> {
        self.stage.cues(self.boss, &PHASE).pop().map(|cue| cue.value)
    }

    pub(super) fn label(&self) -> Option<String> {
        self.stage.cues(self.boss, &LABEL).pop().map(|cue| cue.value)
    }

    pub(super) fn area(&self) -> Option<Area> {
        self.stage.cues(self.boss, &AREA).pop().map(|cue| cue.value)
    }

    /// When each showing of `label` began.
    pub(super) fn times_of(&self, label: &str) -> Vec<Duration> {
        self.shown.iter().filter(|(shown, _)| shown == label).map(|&(_, began)| began).collect()
    }
}
