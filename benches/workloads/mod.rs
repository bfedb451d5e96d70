//! The workloads and their harness, shared by `cargo bench` and the side-by-side run.

pub mod measure;
mod options;
mod report;
pub mod spec;
pub mod stage;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use self::measure::Entry;
use self::options::Options;
use self::report::{Report, Row};

/// Measures the cells that the command line picks, and prints them.
pub fn main(known: &[Entry]) -> ExitCode {
    measure::init(known);
    match run(known) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(known: &[Entry]) -> Result<(), Box<dyn Error>> {
    // `cargo bench` adds a flag of its own.
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        return Ok(writeln!(io::stdout(), "{}", options::usage(known))?);
    }
    let Options { agents, runners, workloads } = Options::parse(args, known)?;

    let mut rows = Vec::new();
    for runner in runners {
        let mut cells = Vec::new();
        for &workload in &workloads {
            eprintln!("measuring {} on {}", runner.name, workload.name());
            cells.push(runner.measure(workload, agents)?);
        }
        rows.push(Row { runner: runner.name, cells });
    }
    let report = Report { agents, workloads, rows };
    Ok(write!(io::stdout(), "{report}")?)
}
