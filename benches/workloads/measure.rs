//! Times a [`Runner`] on a workload and checks that it did the work.
//!
//! Every sample runs in a new copy of this executable, because an allocator that has held one
//! crowd would hide the next one's memory. So `main` must begin with [`init`].

use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use super::spec::{self, Sums, WARM_UP_FRAMES, Workload};

/// How long a steady workload may spend warming up, and then again being timed.
const BUDGET: Duration = Duration::from_secs(1);
/// Frames that run even past the budget.
const MIN_FRAMES: usize = 3;
/// The first argument of a process that is to take one sample.
const SAMPLE_FLAG: &str = "--sample";

/// One way to run the workloads.
pub trait Runner: Sized {
    /// The name used in tables and on the command line.
    const NAME: &'static str;
    /// The size of its crowd, unless the command line gives one.
    const AGENTS: u32 = spec::AGENTS;
    /// Whether to count wall time. If not, all its work must happen on the calling thread.
    const USES_THREADS: bool = false;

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
}

/// What one runner cost on one workload.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    /// Nanoseconds per agent per frame: CPU time on Linux, wall time elsewhere or with threads.
    pub nanos: f64,
    /// Growth of resident memory per agent, on Linux.
    pub bytes: Option<u64>,
    /// The wall time of the 99th-percentile frame.
    pub p99_frame: Duration,
    /// The wall time of the slowest frame.
    pub worst_frame: Duration,
    /// Frames timed, which is fewer than the workload asks for if the budget ran out.
    pub frames: u32,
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
        let line = String::from_utf8_lossy(&output.stdout);
        let sample = Measurement::decode(&line);
        sample.map(Some).ok_or_else(|| failure(format!("unreadable sample {line:?}")))
    }
}

/// Checks the model and returns, unless [`Entry::measure`] started this process: then it takes
/// the sample asked for, prints it and exits.
pub fn init(entries: &[Entry]) {
    let mut args = env::args().skip(1);
    if args.next().as_deref() != Some(SAMPLE_FLAG) {
        return spec::check_model();
    }
    let mut next = || args.next().unwrap_or_default();
    let name = next();
    let entry = entries.iter().find(|entry| entry.name == name);
    let entry = entry.expect("a sample needs a runner that was passed to `init`");
    let workload = Workload::named(&next()).expect("a sample needs a workload");
    let agents = next().parse().expect("a sample needs an agent count");
    if let Some(sample) = (entry.sample)(workload, agents) {
        println!("{}", sample.encode());
    }
    process::exit(0);
}

/// Builds, warms up, times and checks one crowd in this process.
fn sample<R: Runner>(workload: Workload, agents: u32) -> Option<Measurement> {
    let budget = workload.is_steady().then_some(BUDGET);
    let resident_before = resident_bytes();
    let mut runner = R::build(workload, agents)?;
    let warm_up = run(&mut runner, 0, WARM_UP_FRAMES, budget).len() as u32;

    let cpu_before = cpu_time();
    let mut times = run(&mut runner, warm_up, workload.timed_frames(), budget);
    let spent = match cpu_before.zip(cpu_time()).filter(|_| !R::USES_THREADS) {
        Some((before, after)) => after - before,
        None => times.iter().sum(),
    };
    let resident = resident_before.zip(resident_bytes());

    let frames = times.len() as u32;
    check(runner, workload, agents, warm_up + frames);
    times.sort_unstable();
    Some(Measurement {
        nanos: spent.as_secs_f64() * 1e9 / f64::from(agents) / f64::from(frames),
        bytes: resident.map(|(before, after)| after.saturating_sub(before) / u64::from(agents)),
        p99_frame: times[(times.len() * 99).div_ceil(100) - 1],
        worst_frame: times[times.len() - 1],
        frames,
    })
}

/// Steps `count` frames from `first`, or as many as fit the budget, and returns their wall times.
fn run(
    runner: &mut impl Runner,
    first: u32,
    count: u32,
    budget: Option<Duration>,
) -> Vec<Duration> {
    let mut times = Vec::with_capacity(count as usize);
    let start = Instant::now();
    // One clock reading both ends a frame and starts the next: the fastest take a microsecond.
    let mut last = start;
    for frame in first..first + count {
        runner.step(frame);
        let now = Instant::now();
        times.push(now - last);
        last = now;
        if times.len() >= MIN_FRAMES && budget.is_some_and(|budget| now - start > budget) {
            break;
        }
    }
    times
}

/// Panics unless the runner's sums are the model's, give or take the lag it declares.
fn check<R: Runner>(runner: R, workload: Workload, agents: u32, frames: u32) {
    let least = workload.expected(agents, frames.saturating_sub(R::lag(workload)));
    let most = workload.expected(agents, frames);
    let sums = runner.sums();
    assert!(
        (least.x..=most.x).contains(&sums.x) && (least.acts..=most.acts).contains(&sums.acts),
        "{} did other work on {}: {frames} frames gave {sums:?}, not {most:?}",
        R::NAME,
        workload.name(),
    );
}

impl Measurement {
    /// The median of each figure by itself, or `None` of no samples.
    pub fn median(samples: &[Self]) -> Option<Self> {
        fn of<T: PartialOrd>(samples: &[Measurement], figure: fn(&Measurement) -> T) -> Option<T> {
            let mut figures: Vec<_> = samples.iter().map(figure).collect();
            figures.sort_by(|a, b| a.partial_cmp(b).expect("no figure is NaN"));
            figures.into_iter().nth(samples.len() / 2)
        }
        Some(Self {
            nanos: of(samples, |sample| sample.nanos)?,
            bytes: of(samples, |sample| sample.bytes)?,
            p99_frame: of(samples, |sample| sample.p99_frame)?,
            worst_frame: of(samples, |sample| sample.worst_frame)?,
            frames: of(samples, |sample| sample.frames)?,
        })
    }

    fn encode(&self) -> String {
        format!(
            "{} {} {} {} {}",
            self.nanos,
            self.bytes.map_or("-".into(), |bytes| bytes.to_string()),
            self.p99_frame.as_nanos(),
            self.worst_frame.as_nanos(),
            self.frames,
        )
    }

    fn decode(line: &str) -> Option<Self> {
        let mut fields = line.split_whitespace();
        Some(Self {
            nanos: fields.next()?.parse().ok()?,
            bytes: fields.next()?.parse().ok(),
            p99_frame: Duration::from_nanos(fields.next()?.parse().ok()?),
            worst_frame: Duration::from_nanos(fields.next()?.parse().ok()?),
            frames: fields.next()?.parse().ok()?,
        })
    }
}

/// The CPU time this thread has used, where Linux keeps count.
pub fn cpu_time() -> Option<Duration> {
    // The count of a running thread is as old as the last scheduler tick, which is longer than
    // the fastest cells take. Leaving the CPU brings it up to date.
    thread::sleep(Duration::from_micros(1));
    let stats = fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    let nanos = stats.split_whitespace().next()?.parse().ok()?;
    (nanos > 0).then(|| Duration::from_nanos(nanos))
}

/// Resident heap and stack. Code is left out, since it does not grow with the crowd.
fn resident_bytes() -> Option<u64> {
    // Counted from the page tables, unlike the cached figures in `status` and `statm`.
    let rollup = fs::read_to_string("/proc/self/smaps_rollup").ok()?;
    let line = rollup.lines().find(|line| line.starts_with("Anonymous:"))?;
    let kibibytes: u64 = line.split_whitespace().nth(1)?.parse().ok()?;
    Some(kibibytes * 1024)
}
