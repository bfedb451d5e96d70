//! Times a [`Runner`] on a workload and checks that it did the work.
//!
//! Every sample runs in a new copy of this executable, because an allocator that has held one
//! crowd would hide the next one's memory. So `main` must begin with [`init`].

use std::error::Error;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use super::measurement::{Measurement, median};
use super::model;
use super::spec::{self, Sums, Workload};
use super::usage::{cpu_time, growth_since, resident_bytes};

/// How long a steady workload may spend warming up, and then again being timed.
const BUDGET: Duration = Duration::from_secs(1);
/// Frames that run even past the budget.
const MIN_FRAMES: usize = 3;
/// The first argument of a process that is to take one sample.
const SAMPLE_FLAG: &str = "--sample";

/// One way to run the workloads.
pub trait Runner: Sized {
    /// The name used in tables and on the command line. Runners that run the same way share a name
    /// and a row, and each declines the others' workloads.
    const NAME: &'static str;
    /// The size of its crowd, unless the command line gives one.
    const AGENTS: u32 = spec::AGENTS;
    /// Whether to count wall time. If not, only the calling thread's work counts.
    const USES_THREADS: bool = false;
    /// Under a host, the frames from one checkpoint to the next. Frame 0 takes the first.
    const CHECKPOINT_EVERY: Option<u32> = None;

    /// Sets up agents `0..agents`, or declines the workload with `None`.
    fn build(workload: Workload, agents: u32) -> Option<Self>;

    /// Runs one frame to its end. Frames count up from 0.
    fn step(&mut self, frame: u32);

    /// Ends the run, and gives the totals over all agents.
    fn sums(self) -> Sums;

    /// How many frames an agent may fall behind the model over a full run.
    fn lag(_workload: Workload) -> u32 {
        0
    }

    /// How much of the crowd's memory is things that the game made itself, if it weighed them.
    fn game_bytes(&self) -> Option<u64> {
        None
    }
}

/// A [`Runner`] with its type erased, so that runners can be listed.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The runner's [`NAME`](Runner::NAME).
    pub name: &'static str,
    /// The runner's [`AGENTS`](Runner::AGENTS).
    pub agents: u32,
    sample: fn(Workload, u32) -> Option<Measurement>,
}

impl Entry {
    /// The entry for `R`.
    pub const fn of<R: Runner>() -> Self {
        Self { name: R::NAME, agents: R::AGENTS, sample: sample::<R> }
    }

    /// Takes one sample in a new process, or gives `None` if the runner declines the workload.
    ///
    /// # Errors
    ///
    /// If the process cannot start or fails, as it does when its sums are wrong.
    pub fn measure(&self, workload: Workload, agents: u32) -> io::Result<Option<Measurement>> {
        let failure =
            |why| io::Error::other(format!("{} on {}: {why}", self.name, workload.name()));
        let output = Command::new(env::current_exe()?)
            .args([SAMPLE_FLAG, self.name, workload.name(), &agents.to_string()])
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(failure(output.status.to_string()));
        }
        if output.stdout.is_empty() {
            return Ok(None);
        }
        serde_json::from_slice(&output.stdout).map_err(|error| failure(error.to_string()))
    }
}

/// Checks the model and returns, unless this process is to take one sample: then it prints that
/// as JSON, or nothing if the runner declines the workload, and exits.
///
/// # Errors
///
/// If the arguments name no sample.
pub fn init(entries: &[Entry]) -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    if args.next().as_deref() != Some(SAMPLE_FLAG) {
        model::check_formulas();
        return Ok(());
    }
    let mut next = || args.next().unwrap_or_default();
    let name = next();
    let entries: Vec<_> = entries.iter().filter(|entry| entry.name == name).collect();
    let workload = Workload::named(&next()).filter(|_| !entries.is_empty());
    let agents = next().parse().ok().filter(|&agents| agents > 0);
    let (workload, agents) = workload
        .zip(agents)
        .ok_or("`--sample` needs a runner, a workload and a count of agents")?;
    if let Some(sample) = entries.iter().find_map(|entry| (entry.sample)(workload, agents)) {
        println!("{}", serde_json::to_string(&sample)?);
    }
    process::exit(0);
}

/// Builds, warms up, times and checks one crowd in this process.
fn sample<R: Runner>(workload: Workload, agents: u32) -> Option<Measurement> {
    let budget = workload.is_steady().then_some(BUDGET);
    let resident_before = resident_bytes();
    let mut runner = R::build(workload, agents)?;
    let warm_up = run(&mut runner, 0, workload.warm_up_frames(), budget).len() as u32;
    let (mut times, spent) = timed_frames(&mut runner, warm_up, workload.timed_frames(), budget);
    let each = |bytes: u64| bytes / u64::from(agents);
    let bytes = growth_since(resident_before).map(each);
    let game_bytes = runner.game_bytes().map(each);

    let (frames, sums) = (times.len() as u32, runner.sums());
    if let Err(due) = model::check(workload, agents, warm_up + frames, R::lag(workload), sums) {
        panic!("{} did other work on {}: {sums:?}, not {due:?}", R::NAME, workload.name());
    }

    let median_frame = |with_checkpoint| {
        let fits = |frame: u32| {
            R::CHECKPOINT_EVERY.is_some_and(|every| frame.is_multiple_of(every)) == with_checkpoint
        };
        median((warm_up..).zip(&times).filter_map(|(frame, &time)| fits(frame).then_some(time)))
    };
    let (ordinary_frame, checkpoint_frame) = (median_frame(false), median_frame(true));
    times.sort_unstable();
    Some(Measurement {
        nanos: spent.as_secs_f64() * 1e9 / f64::from(agents) / f64::from(frames),
        bytes,
        game_bytes,
        p99_frame: times[(times.len() * 99).div_ceil(100) - 1],
        worst_frame: times[times.len() - 1],
        ordinary_frame: ordinary_frame.expect("not every frame takes a checkpoint"),
        checkpoint_frame,
        frames,
        sums,
    })
}

/// As [`run`], and also gives what the frames cost together.
// Never inlined, so that a profiler can be told to count these frames alone.
#[inline(never)]
fn timed_frames<R: Runner>(
    runner: &mut R,
    first: u32,
    count: u32,
    budget: Option<Duration>,
) -> (Vec<Duration>, Duration) {
    let cpu_before = cpu_time();
    let times = run(runner, first, count, budget);
    let spent = match cpu_before.zip(cpu_time()).filter(|_| !R::USES_THREADS) {
        Some((before, after)) => after - before,
        None => times.iter().sum(),
    };
    (times, spent)
}

/// Steps `count` frames from `first`, or as many as fit the budget, and returns their times.
fn run<R: Runner>(
    runner: &mut R,
    first: u32,
    count: u32,
    budget: Option<Duration>,
) -> Vec<Duration> {
    let mut times = Vec::with_capacity(count as usize);
    let origin = Instant::now();
    // The CPU clock is slow to read, so it is only for a thread that a host's others may displace.
    let clock = || R::CHECKPOINT_EVERY.and_then(|_| cpu_time()).unwrap_or_else(|| origin.elapsed());
    let start = clock();
    // One clock reading both ends a frame and starts the next: the fastest take a microsecond.
    let mut last = start;
    for frame in first..first + count {
        runner.step(frame);
        let now = clock();
        times.push(now - last);
        last = now;
        if times.len() >= MIN_FRAMES && budget.is_some_and(|budget| now - start > budget) {
            break;
        }
    }
    times
}
