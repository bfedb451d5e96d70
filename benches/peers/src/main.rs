//! Runs the same behaviour-tree workloads on each runner, and prints what they cost as Markdown.

#[path = "../../workloads/measure.rs"]
mod measure;
mod options;
mod report;
mod runners;
#[path = "../../workloads/spec.rs"]
mod spec;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use options::Options;
use report::{Report, Row};

fn main() -> ExitCode {
    measure::init(runners::ALL);
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        return Ok(writeln!(io::stdout(), "{}", options::usage(runners::ALL))?);
    }
    let Options {
        agents,
        runners,
        workloads,
    } = Options::parse(args, runners::ALL)?;

    let mut rows = Vec::new();
    for runner in runners {
        let mut cells = Vec::new();
        for &workload in &workloads {
            eprintln!("measuring {} on {}", runner.name, workload.name());
            cells.push(runner.measure(workload, agents)?);
        }
        rows.push(Row {
            runner: runner.name,
            cells,
        });
    }
    let report = Report {
        agents,
        workloads,
        rows,
    };
    Ok(write!(io::stdout(), "{report}")?)
}
