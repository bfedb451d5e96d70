//! Agents that cross between zones.

mod formats;
mod ids;
mod links;
mod parties;
mod store;
mod travel;

use std::time::Duration;

use arborway::Checkpoints;
use arborway::migration::{Arrival, Border, Zone};
use arborway::prelude::*;
use serde::{Deserialize, Serialize};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Npc {
    name: String,
    hits: u32,
    foes: Vec<AgentId>,
}

type Log = Vec<String>;
type Npcs = Stage<Npc, Log>;
type Hook = fn(&mut Npcs, &mut Log, &mut Arrival);

const WELCOME: Hook = |_, _, _| {};
const REFUSE: Hook = |_, _, arrival| arrival.refuse("the gate is shut");

fn npc(name: &str) -> Npc {
    Npc { name: name.into(), ..Npc::default() }
}

fn zone(name: &str) -> Zone {
    Zone::new(name).unwrap()
}

fn idler() -> Tree<Npc, Log> {
    Tree::new("idler", idle())
}

/// A zone that is stepped and saved by hand.
struct Side {
    zone: Zone,
    stage: Npcs,
    log: Log,
    border: Border<Npc, Log>,
    trees: Vec<Tree<Npc, Log>>,
    hook: Hook,
    /// With the last durable snapshot.
    saved: Option<(Checkpoints, Vec<u8>)>,
}

impl Side {
    fn new(name: &str, trees: &[&Tree<Npc, Log>], hook: Hook) -> Self {
        let (zone, mut stage) = (zone(name), Stage::new());
        let trees: Vec<_> = trees.iter().copied().cloned().collect();
        let border = Border::new(zone.clone(), &mut stage, &trees, hook);
        Self { zone, stage, log: Log::new(), border, trees, hook, saved: None }
    }

    fn pair(trees: &[&Tree<Npc, Log>]) -> [Self; 2] {
        ["west", "east"].map(|name| Self::new(name, trees, WELCOME))
    }

    fn tick(&mut self, seconds: u32) {
        (0..seconds).for_each(|_| self.stage.tick(&mut self.log, SECOND));
    }

    fn send(&mut self, id: AgentId, to: &str) {
        self.stage.send_to_zone([id], &zone(to), &mut self.log).unwrap();
    }

    fn letters(&mut self) -> Vec<(Zone, Vec<u8>)> {
        self.border.outgoing(&mut self.stage, &mut self.log)
    }

    fn receive(&mut self, letter: &[u8]) {
        self.border.receive(letter, &mut self.stage, &mut self.log).unwrap();
    }

    /// Carries letters both ways until there are none.
    fn exchange(&mut self, other: &mut Self) {
        loop {
            let (there, back) = (self.letters(), other.letters());
            if there.is_empty() && back.is_empty() {
                return;
            }
            there.iter().for_each(|(_, letter)| other.receive(letter));
            back.iter().for_each(|(_, letter)| self.receive(letter));
        }
    }

    /// From the first time on, its letters wait for this.
    fn save(&mut self) {
        let checkpoints =
            self.saved.take().map_or_else(|| self.stage.keep_checkpoints(), |it| it.0);
        let snapshot = self.stage.snapshot().unwrap();
        checkpoints.confirm(snapshot.mark());
        self.saved = Some((checkpoints, snapshot.to_bytes()));
    }

    fn last_saved(&self) -> Snapshot {
        Snapshot::from_bytes(&self.saved.as_ref().unwrap().1).unwrap()
    }

    fn crash(&mut self) {
        self.stage = Stage::restore(&self.last_saved(), &self.trees).unwrap();
        self.border = Border::new(self.zone.clone(), &mut self.stage, &self.trees, self.hook);
        self.saved.as_mut().unwrap().0 = self.stage.keep_checkpoints();
    }

    fn names(&self) -> Vec<&str> {
        self.stage.agents().map(|(_, npc)| &*npc.name).collect()
    }

    #[track_caller]
    fn id(&self, name: &str) -> AgentId {
        self.stage.agents().find(|(_, npc)| npc.name == name).unwrap().0
    }
}
