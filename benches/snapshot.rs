//! What it costs to save and to restore a crowd: on `wait-and-walk`, on `camp`, and in routines.
#![allow(unreachable_pub, reason = "the harness is also a module of the side-by-side run")]

#[allow(dead_code, reason = "only the trees are needed here")]
mod workloads;

use std::error::Error;
use std::iter::Sum;
use std::time::{Duration, Instant};

use arborway::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use workloads::camp::{Camp, Raider};
use workloads::crowd::Crowd;
use workloads::spec::{AGENTS, Agent, FRAME, Sums, Workload};
use workloads::usage::cpu_time;

/// Enough for the agents to spread over all of their tree.
const WARM_UP_FRAMES: u32 = 1_000;
const ROUNDS: u32 = 21;

/// Adds what `work` takes to `times`: CPU time on Linux, wall time elsewhere.
fn timed<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> T) -> T {
    let (cpu, wall) = (cpu_time(), Instant::now());
    let result = work();
    times.push(cpu.zip(cpu_time()).map_or(wall.elapsed(), |(before, after)| after - before));
    result
}

fn median(times: &[Duration]) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    sorted[sorted.len() / 2]
}

/// Twenty steps, each with a name or a result of its own, of which the last lasts for an hour.
async fn quest(r: Routine<Raider, u32>) -> Outcome {
    let mut earned = 0;
    for errand in ["greet", "fetch", "escort", "hunt", "deliver"] {
        let distance = r.with(errand, |raider, _| raider.next_walk())?;
        r.wait(FRAME * distance).await?;
        earned += r.with("reward", |raider, _| {
            raider.steps += distance;
            raider.steps
        })?;
        r.wait(if errand == "deliver" { Duration::from_secs(3_600) } else { FRAME }).await?;
    }
    r.with("retire", |raider, _| raider.blows = earned)
}

/// A crowd, and what its moves have cost.
struct Moves<A: 'static> {
    name: &'static str,
    tree: Tree<A, u32>,
    host: Stage<A, u32>,
    saves: Vec<Duration>,
    restores: Vec<Duration>,
    deltas: Vec<Duration>,
    /// Of the last snapshot and delta.
    bytes: [usize; 2],
}

impl<A: Copy + Send + Serialize + DeserializeOwned> Moves<A>
where
    Sums: Sum<A>,
{
    fn new(name: &'static str, spawn: impl FnOnce(&mut Stage<A, u32>)) -> Self {
        let mut host = Stage::new();
        spawn(&mut host);
        let tree = host.agents().find_map(|(id, _)| host.tree(id)).expect("all share one").clone();
        (0..WARM_UP_FRAMES).for_each(|mut frame| host.tick(&mut frame, FRAME));
        let [saves, restores, deltas] = [const { Vec::new() }; 3];
        Self { name, tree, host, saves, restores, deltas, bytes: [0; 2] }
    }

    fn round(&mut self, mut frame: u32) -> Result<(), Box<dyn Error>> {
        let bytes = timed(&mut self.saves, || self.host.snapshot().map(|it| it.to_bytes()))?;
        let heir = timed(&mut self.restores, || -> Result<_, Box<dyn Error>> {
            Ok(Stage::restore(&Snapshot::from_bytes(&bytes)?, [&self.tree])?)
        })?;
        let sums = |stage: &Stage<A, u32>| stage.agents().map(|(_, agent)| *agent).sum::<Sums>();
        assert_eq!((heir.len(), sums(&heir)), (AGENTS as usize, sums(&self.host)));

        self.host.tick(&mut frame, FRAME);
        let (old, new) = (Snapshot::from_bytes(&bytes)?, self.host.snapshot()?);
        let delta = timed(&mut self.deltas, || new.delta_since(&old).to_bytes());
        self.bytes = [bytes.len(), delta.len()];
        Ok(())
    }

    /// Gives the time to save and to restore.
    fn report(&self) -> Duration {
        println!("`{}`", self.name);
        for (name, times) in
            [("snapshot", &self.saves), ("restore", &self.restores), ("delta", &self.deltas)]
        {
            println!("  {name:<8}  median {:>7.1?}  first {:>7.1?}", median(times), times[0]);
        }
        let (each, own) = (self.bytes[0] as f64 / f64::from(AGENTS), size_of::<A>());
        println!("  {each:.1} bytes an agent, whose data takes {own} in memory");
        println!("  {} bytes in the delta of one frame", self.bytes[1]);
        median(&self.saves) + median(&self.restores)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let tree = workloads::trees::tree(Workload::WaitAndWalk).unwrap();
    let mut small = Moves::new("wait-and-walk", |stage| {
        (0..AGENTS).for_each(|id| _ = stage.spawn(&tree, Agent::new(id)));
    });
    let mut camp = Moves::new("camp", |stage| _ = Camp::spawn(stage, AGENTS));
    let tree = Tree::new("quest", routine("quest", quest));
    let mut routines = Moves::new("routines", |stage| {
        (0..AGENTS).for_each(|id| _ = stage.spawn(&tree, Raider::new(id)));
    });
    // In turns, so that a change in the machine's load falls on all alike.
    for frame in WARM_UP_FRAMES..WARM_UP_FRAMES + ROUNDS {
        small.round(frame)?;
        camp.round(frame)?;
        routines.round(frame)?;
    }

    println!("{AGENTS} agents, {ROUNDS} rounds");
    let [_, camp, routines] = [small.report(), camp.report(), routines.report()];
    println!("routines take {:.2} times as long as `camp`", routines.div_duration_f64(camp));
    Ok(())
}
