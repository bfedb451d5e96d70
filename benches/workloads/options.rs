//! The command line.

use super::measure::Entry;
use super::spec::{AGENTS, Workload};

/// Which cells to measure, and with how many agents.
pub struct Options {
    pub agents: u32,
    pub runners: Vec<Entry>,
    pub workloads: Vec<Workload>,
}

impl Options {
    /// Reads the arguments that follow the program's name.
    pub fn parse(args: Vec<String>, known: &[Entry]) -> Result<Self, String> {
        let (mut agents, mut runners, mut workloads) = (AGENTS, Vec::new(), Vec::new());
        let mut args = args.into_iter();
        while let Some(arg) = args.next() {
            if arg == "--agents" {
                let count = args.next().and_then(|count| count.parse().ok());
                agents = count
                    .filter(|&count| count > 0)
                    .ok_or("`--agents` needs a whole number above zero")?;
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
            workloads = Workload::ALL.to_vec();
        }
        Ok(Self { agents, runners, workloads })
    }
}

/// The help text.
pub fn usage(known: &[Entry]) -> String {
    let runners: Vec<_> = known.iter().map(|runner| runner.name).collect();
    let workloads: Vec<_> = Workload::ALL.iter().map(|w| w.name()).collect();
    format!(
        "Arguments: [--agents N] [RUNNER]... [WORKLOAD]...\n\n\
         N         default {AGENTS}\n\
         RUNNER    {} (default all)\n\
         WORKLOAD  {} (default all)",
        runners.join(", "),
        workloads.join(", "),
    )
}
