//! The game that each process of the fleet runs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::CancellationToken;
use arborway::migration::{Arrival, Checkpoint, Fleet, Host, HostError, SaveError, Zone};
use arborway::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::witness::{Event, Witness};
use crate::migration::simulation::machine::Machine;
use crate::migration::simulation::{SECOND, millis};

pub(super) const ZONES: u32 = 6;
/// In each new zone. Every one of them has a dog.
pub(super) const TRADERS: u32 = 2;
pub(super) const PURSE: u32 = 10;
const FRAME: Duration = Duration::from_millis(100);
const COIN: Topic<u32> = Topic::new("coin");

#[derive(Serialize, Deserialize)]
pub(super) struct Npc {
    /// A dog has the one after its owner's.
    pub(super) number: u32,
    /// How often it has been sent.
    pub(super) trips: u32,
    pub(super) coins: u32,
    /// Those that have been sent to it, and that it has yet to read.
    pub(super) owed: u32,
}

type Npcs = Stage<Npc, ()>;

pub(super) fn zone(number: u32) -> Zone {
    Zone::new(&number.to_string()).unwrap()
}

fn trees() -> [Tree<Npc>; 2] {
    let dog = Tree::new("dog", idle());
    let pet = dog.clone();
    let keep_dog = routine("keep a dog", move |r: Routine<Npc>| {
        let pet = pet.clone();
        async move {
            let number = r.with("number", |npc, _| npc.number + 1)?;
            let dog = r.spawn_owned(&pet, Npc { number, trips: 0, coins: 0, owed: 0 })?;
            // It never ends, unless the journal's id has come to name another or nobody.
            r.exit_of(dog).await.map(drop)
        }
    });
    let cash = on_event(&COIN, |npc: &mut Npc, _: &mut (), coins| {
        (npc.coins, npc.owed) = (npc.coins + coins, npc.owed - coins);
    });
    [Tree::new("trader", race((keep_dog, forever(sequence((wait(SECOND), cash)))))), dog]
}

pub(super) struct Server {
    witness: Arc<Witness>,
    machine: Machine,
    /// It has no trees, so it can make a zone but restore none.
    is_broken: bool,
    trees: [Tree<Npc>; 2],
    dice: Mutex<Rng>,
}

impl Server {
    pub(super) fn new(
        witness: Arc<Witness>,
        machine: Machine,
        is_broken: bool,
        dice: Rng,
    ) -> Arc<Self> {
        Arc::new(Self { witness, machine, is_broken, trees: trees(), dice: dice.into() })
    }

    fn dice(&self) -> Rng {
        self.dice.lock().unwrap().fork()
    }

    pub(super) async fn run(self: Arc<Self>, quit: CancellationToken) {
        let fleet = Fleet::new(self.machine.store(), (0..ZONES).map(zone)).capacity(4);
        let server = self.clone();
        let restore = move |zone, last| server.machine.runs(server.clone().restore(zone, last));
        let play = move |host, stage, quit| self.machine.runs(self.clone().play(host, stage, quit));
        // It is an error if a sick store has cost it a last checkpoint, which the witness has been told.
        let _ = fleet.run(&quit, restore, play).await;
    }

    async fn restore(
        self: Arc<Self>,
        zone: Zone,
        last: Option<Checkpoint>,
    ) -> Result<Npcs, SaveError> {
        sleep(millis(&mut self.dice(), 600)).await;
        if let Some(last) = last {
            let restored = last.restore(self.trees.iter().filter(|_| !self.is_broken));
            return restored
                .map(|(stage, ())| stage)
                .inspect_err(|_| self.witness.note(Event::Refusal));
        }
        let (first, mut stage) = (zone.as_str().parse::<u32>().unwrap() * TRADERS, Stage::new());
        for trader in first..first + TRADERS {
            stage
                .spawn(&self.trees[0], Npc { number: trader * 2, trips: 0, coins: PURSE, owed: 0 });
        }
        stage.tick(&mut (), FRAME);
        Ok(stage)
    }

    async fn play(
        self: Arc<Self>,
        host: Host,
        stage: Npcs,
        quit: CancellationToken,
    ) -> Result<(), HostError> {
        let (here, tenure, mut dice) = (host.zone().clone(), host.tenure(), self.dice());
        self.witness.took_over(&here, &tenure, Arc::as_ptr(&self).addr(), &stage);
        let (witness, mut whim) = (self.witness.clone(), self.dice());
        let hook = move |_: &mut Npcs, _: &mut (), arrival: &mut Arrival| {
            witness.note(arrival.returned().map_or(Event::Arrival, |_| Event::Return));
            if whim.u8(..5) == 0 {
                arrival.refuse("not today");
            }
        };
        let game = host.play(stage, ()).checkpoint_every(3).on_arrival(&self.trees, hook);
        let game = game.max_unsaved(SECOND * 3).max_frame_gap(SECOND * 4);
        let played = game.run(FRAME, &quit, |stage, world, dt| {
            stage.tick(world, dt);
            self.witness.played(&here, &tenure, stage);
            self.trade_and_travel(stage, &mut dice);
            let is_sent = |(_, exit): (_, Exit<Npc>)| exit.outcome == Err(Halt::Suspended);
            self.witness
                .check(stage.drain_exits().all(is_sent), "no trader loses sight of its dog");
        });
        let played = played.await;
        self.witness.ended(&here, &tenure, &played);
        played
    }

    fn trade_and_travel(&self, stage: &mut Npcs, dice: &mut Rng) {
        let traders = stage.agents().filter(|(_, npc)| npc.number % 2 == 0);
        let traders: Vec<_> = traders.map(|(id, _)| id).collect();
        let (Some(&payer), Some(&payee)) = (dice.choice(&traders), dice.choice(&traders)) else {
            return;
        };
        if dice.u8(..4) == 0 && self.witness.are_borders_open() {
            let number = stage.agent(payee).unwrap().number;
            let party = stage.agents_mut().filter(|(_, npc)| npc.number / 2 == number / 2);
            party.for_each(|(_, npc)| npc.trips += 1);
            stage.send_to_zone([payee], &zone(dice.u32(..ZONES)), &mut ()).unwrap();
        }
        if dice.u8(..4) == 0 && stage.agent(payer).is_some_and(|npc| npc.coins > 0) {
            match stage.send(payee, &COIN, 1) {
                Ok(()) => {
                    stage.agent_mut(payer).unwrap().coins -= 1;
                    stage.agent_mut(payee).unwrap().owed += 1;
                }
                Err(_) => self.witness.note(Event::LateMessage),
            }
        }
    }
}
