//! Three processes share a zone on a paused clock, and all that can befall them does.
//!
//! Each runs the manual's loop. The [`Witness`] checks every write, frame and take-over. At the end
//! two of them are left broken for good, and the third must come to host.

mod process;
mod witness;

use std::sync::Arc;

use fastrand::Rng;
use tokio::time::sleep;

use self::process::{Build, Mishap, Process};
use self::witness::{Event, Witness};
use super::machine::Sickness;
use super::{SECOND, Tally, millis, play_seeds};

async fn simulate(seed: u64) -> Tally<Event> {
    let (dice, witness) = (&mut Rng::with_seed(seed), Arc::new(Witness::new(seed)));
    let start = |build, dice: &mut Rng| Process::start(&witness, build, dice.fork());
    let mut processes = vec![start(Build::First, dice)];
    sleep(SECOND).await;
    processes.extend([start(Build::First, dice), start(Build::Edited, dice)]);

    for _ in 0..40 {
        sleep(millis(dice, 3000)).await;
        // Most of it is aimed at the host.
        let host = processes.iter().position(Process::is_host).filter(|_| dice.bool());
        let index = host.unwrap_or(dice.usize(..3));
        let process = &mut processes[index];
        let build = [Build::First, Build::Edited, Build::Edited, Build::Broken][dice.usize(..4)];
        match dice.u8(..12) {
            _ if process.has_ended() => *process = start(build, dice),
            0 => *process = start(build, dice),
            1 | 2 => process.quit(),
            3 => process.machine.freeze(millis(dice, 4000)),
            4 => process.machine.hold_up(millis(dice, 6000)),
            5 | 6 => process.machine.fall_ill(dice.choice(Sickness::ALL).unwrap()),
            7 => process.machine.fall_ill(Sickness::None),
            _ => process.befall(dice.choice(Mishap::ALL).unwrap()),
        }
    }

    dice.shuffle(&mut processes);
    for process in &mut processes[1..] {
        if process.has_ended() {
            *process = start(Build::Edited, dice);
        }
        match dice.u8(..5) {
            0 => *process = start(Build::Broken, dice),
            1 => process.machine.hold_up(SECOND * 1000),
            fault => {
                let lasting = [Sickness::Away, Sickness::Full, Sickness::SlowLoads];
                process.machine.fall_ill(lasting[usize::from(fault - 2)]);
                // A host that cannot load is a good host, until it next has to.
                process.befall(Mishap::CursedWorld);
            }
        }
    }
    processes[0] = start(Build::Edited, dice);
    sleep(SECOND * 60).await;
    assert!(processes[0].is_sound_host(), "seed {seed}: the healthy process is not hosting");
    processes.clear();
    sleep(SECOND).await;
    witness.verdict()
}

#[test]
fn three_hosts_never_lose_work_in_silence() {
    play_seeds(12, witness::EVENTS, simulate);
}
