//! The command line.

use std::collections::HashSet;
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
            } else if let Some((_, group)) = Workload::GROUPS.iter().find(|(name, _)| *name == arg)
            {
                workloads.extend(*group);
            } else {
                return Err(format!("unknown argument `{arg}`\n\n{}", usage(known)));
            }
        }
        if runners.is_empty() {
            runners = one_of_each_name(known);
        }
        if workloads.is_empty() {
            workloads = Workload::all().collect();
        }
        Ok(Self { agents, chart, runners, workloads })
    }
}

fn one_of_each_name(known: &[Entry]) -> Vec<Entry> {
    let mut names = HashSet::new();
    known.iter().copied().filter(|runner| names.insert(runner.name)).collect()
}

/// The help text.
pub fn usage(known: &[Entry]) -> String {
    let runners: Vec<_> = one_of_each_name(known).iter().map(|runner| runner.name).collect();
    let groups = Workload::GROUPS.iter().map(|(name, group)| {
        let workloads: Vec<_> = group.iter().map(|workload| workload.name()).collect();
        format!("\n  {name:<8}  {}", workloads.join(", "))
    });
    format!(
        "Arguments: [--agents N] [--chart FILE] [RUNNER]... [WORKLOAD]...\n       \
         or: --sample RUNNER WORKLOAD N\n\n\
         N         the size of every runner's crowd (default its own)\n\
         FILE      where to write the times as an SVG chart\n\
         RUNNER    {} (default all)\n\
         WORKLOAD  a group, or one of its workloads (default all){}\n\n\
         `--sample` takes one sample in this very process, for a profiler. To count only the\n\
         timed frames, give callgrind --toggle-collect='*measure::timed_frames*'.",
        runners.join(", "),
        groups.collect::<String>(),
    )
}
