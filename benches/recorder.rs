//! What a recorder adds to a frame, and how much of the past it keeps.
//!
//! Two crowds play the same frames in turns, one of them recorded, so that both meet the same noise.
//! The arguments are a workload, a count of agents and the seconds of game time, or none for the usual set.
#![allow(unreachable_pub, reason = "the harness is also a module of the side-by-side run")]

#[allow(dead_code, reason = "only the trees and the clock are needed here")]
mod workloads;

use std::error::Error;
use std::time::{Duration, Instant};

use arborway::history::{Change, Recorder};
use arborway::prelude::*;

use self::workloads::camp::Camp;
use self::workloads::crowd::Crowd;
use self::workloads::spec::{Agent, FRAME, Workload};
use self::workloads::town::Town;
use self::workloads::trees::tree;
use self::workloads::usage::cpu_time;

/// So 10,000 agents have 128 MB. A recorder takes no more than 1 GiB.
const BYTES_PER_AGENT: usize = 12_800;
/// How many frames each crowd plays before it is the other's turn.
const ROUND: u32 = 64;
/// How many agents' stories are read.
const READ: usize = 100;

const USUAL: [(Workload, u32, u32); 5] = [
    (Workload::Camp, 10_000, 600),
    (Workload::Camp, 100_000, 60),
    (Workload::Town, 10_000, 600),
    (Workload::OneBusyLeaf, 10_000, 60),
    (Workload::ChooseEveryFrame, 10_000, 30),
];

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let cases = match &args[..] {
        [] => USUAL.to_vec(),
        [name, agents, seconds] => {
            vec![(
                Workload::named(name).ok_or("no such workload")?,
                agents.parse()?,
                seconds.parse()?,
            )]
        }
        _ => return Err("the arguments are WORKLOAD AGENTS SECONDS".into()),
    };
    println!(
        "| Workload | Agents | Played, s | Off, ns | On, ns | Added | MB used | Shortest story, s | Copy, ms |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (workload, agents, seconds) in cases {
        print!("| {} | {agents} | {seconds} ", workload.name());
        let frames = (Duration::from_secs(seconds.into()).div_duration_f64(FRAME)) as u32;
        match workload {
            Workload::Camp => compare(agents, frames, |stage| crowd::<Camp>(stage, agents))?,
            Workload::Town => compare(agents, frames, |stage| crowd::<Town>(stage, agents))?,
            _ => {
                let tree = tree(workload).ok_or("that workload has no plain tree")?;
                compare(agents, frames, |stage| {
                    (0..agents).for_each(|id| _ = stage.spawn(&tree, Agent::new(id)));
                    |stage: &mut Stage<_, _>, mut frame| stage.tick(&mut frame, FRAME)
                })?;
            }
        }
    }
    Ok(())
}

/// Spawns a crowd, and gives what plays one frame of it.
fn crowd<C: Crowd>(
    stage: &mut Stage<C::Agent, C::World>,
    agents: u32,
) -> impl FnMut(&mut Stage<C::Agent, C::World>, u32) + use<C> {
    let (crowd, mut world) = (C::spawn(stage, agents), C::World::default());
    move |stage, frame| crowd.play(stage, &mut world, frame)
}

fn compare<A: Send + 'static, W: 'static, P: FnMut(&mut Stage<A, W>, u32)>(
    agents: u32,
    frames: u32,
    spawn: impl Fn(&mut Stage<A, W>) -> P,
) -> Result<(), Box<dyn Error>> {
    let recorder = Recorder::new(agents as usize * BYTES_PER_AGENT);
    let mut games = [None, Some(recorder.clone())].map(|recorder| {
        let mut stage = Stage::new();
        stage.set_recorder(recorder);
        (spawn(&mut stage), stage, Duration::ZERO)
    });
    for first in (0..frames).step_by(ROUND as usize) {
        for (play, stage, spent) in &mut games {
            let began = cpu_time().ok_or("it needs Linux")?;
            (first..frames.min(first + ROUND)).for_each(|frame| play(stage, frame));
            *spent += cpu_time().ok_or("it needs Linux")? - began;
        }
    }
    let [(_, _, off), (_, stage, on)] = &games;
    let [off, on] =
        [off, on].map(|it| it.as_nanos() as f64 / f64::from(frames) / stage.len() as f64);

    let began = Instant::now();
    let (history, copying) = (recorder.history(), began.elapsed());
    assert_eq!(history.unrecorded(), 0, "the budget has no room for so many");
    let mut kept = stage.now();
    for (id, _) in stage.agents().step_by(stage.len().div_ceil(READ)) {
        let first = &history.story(id)?.entries[0];
        if let Change::Gap { .. } = first.change {
            kept = kept.min(stage.now() - first.time);
        }
    }
    let (added, megabytes) = ((on / off - 1.0) * 100.0, recorder.used_bytes() as f64 / 1e6);
    let (kept, copying) = (kept.as_secs(), copying.as_millis());
    println!("| {off:.1} | {on:.1} | {added:+.0}% | {megabytes:.0} | {kept} | {copying} |");
    Ok(())
}
