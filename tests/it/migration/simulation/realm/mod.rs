//! A fleet of four plays six zones, whose agents cross borders and pay each other by message.
//!
//! The [`Witness`] counts agents and coins in the store after every write. At the end all is healed,
//! and the fleet must come to rest with even shares and nobody on the way.

mod game;
mod witness;

use std::sync::Arc;

use arborway::CancellationToken;
use fastrand::Rng;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use self::game::Server;
use self::witness::{Event, Witness};
use super::machine::{Machine, Sickness};
use super::{SECOND, Tally, millis, play_seeds};

/// Dropping it is a kill.
struct Process {
    machine: Machine,
    quit: CancellationToken,
    task: JoinHandle<()>,
}

impl Process {
    fn start(witness: &Arc<Witness>, is_broken: bool, dice: &mut Rng) -> Self {
        let (machine, quit) =
            (Machine::new(witness.clone(), dice.fork()), CancellationToken::new());
        let server = Server::new(witness.clone(), machine.clone(), is_broken, dice.fork());
        Self { task: tokio::spawn(machine.runs(server.run(quit.clone()))), machine, quit }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.machine.unplug();
        self.task.abort();
    }
}

async fn simulate(seed: u64) -> Tally<Event> {
    let (dice, witness) = (&mut Rng::with_seed(seed), Arc::new(Witness::new(seed)));
    let start = |is_broken, dice: &mut Rng| Process::start(&witness, is_broken, dice);
    let mut processes = [false; 4].map(|is_broken| start(is_broken, dice));
    for _ in 0..30 {
        sleep(millis(dice, 2500)).await;
        let process = &mut processes[dice.usize(..4)];
        match dice.u8(..12) {
            _ if process.task.is_finished() => *process = start(false, dice),
            0..4 => *process = start(dice.u8(..5) == 0, dice),
            4 | 5 => process.quit.cancel(),
            6 => process.machine.freeze(millis(dice, 4000)),
            7 => process.machine.hold_up(millis(dice, 6000)),
            8 | 9 => process.machine.fall_ill(dice.choice(Sickness::ALL).unwrap()),
            _ => process.machine.fall_ill(Sickness::None),
        }
    }

    // One stays sick for good, and must keep no zone from the other three.
    processes[0]
        .machine
        .fall_ill(dice.choice([Sickness::Away, Sickness::Full, Sickness::SlowLoads]).unwrap());
    processes[1..].fill_with(|| start(false, dice));
    sleep(SECOND * 15).await;
    witness.close_borders();
    sleep(SECOND * 15).await;
    let terms = witness.assert_at_rest();
    sleep(SECOND * 10).await;
    assert_eq!(witness.assert_at_rest(), terms, "seed {seed}: a zone has moved for no reason");

    processes.iter().for_each(|process| process.quit.cancel());
    sleep(SECOND * 20).await;
    assert!(processes.iter().all(|it| it.task.is_finished()), "seed {seed}: a drain does not end");
    witness.verdict()
}

#[test]
fn a_fleet_with_crossings_loses_and_doubles_nobody() {
    play_seeds(3, witness::EVENTS, simulate);
}
