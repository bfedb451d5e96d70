//! What it costs to save and to restore a crowd on the `wait-and-walk` workload.
#![allow(unreachable_pub, reason = "the harness is also a module of the side-by-side run")]

#[allow(dead_code, reason = "only the tree is needed here")]
mod workloads;

use std::error::Error;
use std::time::{Duration, Instant};

use arborway::prelude::*;
use workloads::spec::{AGENTS, Agent, FRAME, Sums, Workload};
use workloads::usage::cpu_time;

/// Enough for the agents to spread over all of their tree.
const WARM_UP_FRAMES: u32 = 1_000;
const ROUNDS: usize = 21;

/// Adds what `work` takes to `times`: CPU time on Linux, wall time elsewhere.
fn timed<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> T) -> T {
    let (cpu, wall) = (cpu_time(), Instant::now());
    let result = work();
    times.push(cpu.zip(cpu_time()).map_or(wall.elapsed(), |(before, after)| after - before));
    result
}

fn main() -> Result<(), Box<dyn Error>> {
    let (tree, mut host) =
        (workloads::trees::tree(Workload::WaitAndWalk).unwrap(), Stage::<_, u32>::new());
    (0..AGENTS).for_each(|id| _ = host.spawn(&tree, Agent::new(id)));
    (0..WARM_UP_FRAMES).for_each(|mut frame| host.tick(&mut frame, FRAME));

    let [mut saves, mut restores, mut diffs] = [const { Vec::new() }; 3];
    let (mut size, mut delta_size) = (0, 0);
    for mut frame in (WARM_UP_FRAMES..).take(ROUNDS) {
        let bytes = timed(&mut saves, || host.snapshot().map(|snapshot| snapshot.to_bytes()))?;
        let heir = timed(&mut restores, || -> Result<_, Box<dyn Error>> {
            Ok(Stage::restore(&Snapshot::from_bytes(&bytes)?, [&tree])?)
        })?;
        let sums =
            |stage: &Stage<Agent, u32>| stage.agents().map(|(_, agent)| *agent).sum::<Sums>();
        assert_eq!((heir.len(), sums(&heir)), (host.len(), sums(&host)));

        host.tick(&mut frame, FRAME);
        let (old, new) = (Snapshot::from_bytes(&bytes)?, host.snapshot()?);
        delta_size = timed(&mut diffs, || new.delta_since(&old).to_bytes()).len();
        size = bytes.len();
    }

    println!("{AGENTS} agents on `wait-and-walk`, {ROUNDS} rounds");
    for (name, mut times) in [("snapshot", saves), ("restore", restores), ("delta", diffs)] {
        let first = times[0];
        times.sort_unstable();
        let (median, worst) = (times[ROUNDS / 2], times[ROUNDS - 1]);
        println!("{name:<8}  median {median:>7.1?}  first {first:>7.1?}  worst {worst:>7.1?}");
    }
    let (each, own) = (size as f64 / f64::from(AGENTS), size_of::<Agent>() as f64);
    println!("{each:.1} bytes an agent, which is {:.1} beyond its own {own}", each - own);
    println!("{delta_size} bytes in the delta of one frame");
    Ok(())
}
