//! The command line.

use std::path::PathBuf;

use super::measure::Entry;
use super::spec::Workload;

/// Which cells to measure, and with how many agents.
pub struct Options {
    /// In place of each runner's own count.
    pub agents: Option<u32>,
    /// Where to write the chart.
    pub chart: Option<PathBuf>,
    pub runners: Vec<Entry>,
    pub workloads: Vec<Workload>,
}

impl Options {
    /// Reads the arguments that follow the program's name.
    pub fn parse(args: Vec<String>, known: &[Entry]) -> Result<Self, String> {
        let (mut agents, mut runners, mut workloads) = (None, Vec::new(), Vec::new());
        let mut chart = None;
        let mut args = args.into_iter();
        while let Some(arg) = args.next() {
            if arg == "--agents" {
                let count = args.next().and_then(|count| count.parse().ok());
                let count = count.filter(|&count| count > 0);
                agents = Some(count.ok_or("`--agents` needs a whole number above zero")?);
            } else if arg == "--chart" {
                chart = Some(args.next().ok_or("`--chart` needs a file's name")?.into());
            } else if let Some(&runner) = known.iter().find(|runner| runner.name == arg) {
                runners.push(runner);
            } else if let Some(workload) = Workload::named(&arg) {
                workloads.push(workload);
            } else {
                return Err(format!("unknown argument `{arg}`\n\n{}", usage(known)));
            }
        }
        if runners.is_empty() {
            runners = known.to_vec();
        }
        if workloads.is_empty() {
            workloads = Workload::all().collect();
        }
        Ok(Self { agents, chart, runners, workloads })
    }
}

/// The help text.
pub fn usage(known: &[Entry]) -> String {
    let runners: Vec<_> = known.iter().map(|runner| runner.name).collect();
    let workloads: Vec<_> = Workload::all().map(Workload::name).collect();
    format!(
        "Arguments: [--agents N] [--chart FILE] [RUNNER]... [WORKLOAD]...\n\n\
         N         the size of every runner's crowd (default its own)\n\
         FILE      where to write the times as an SVG chart\n\
         RUNNER    {} (default all)\n\
         WORKLOAD  {} (default all)",
        runners.join(", "),
        workloads.join(", "),
    )
}
