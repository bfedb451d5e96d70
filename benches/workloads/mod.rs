//! The workloads and their harness, shared by `cargo bench` and the side-by-side run.

pub mod awaited;
mod chart;
pub mod file;
pub mod measure;
mod options;
mod ratios;
mod report;
pub mod sharded;
pub mod spec;
pub mod stage;
pub mod trees;

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;

use self::chart::Chart;
use self::measure::Entry;
use self::options::Options;
use self::ratios::Ratios;
use self::report::Report;

/// The runners that need no other library, in the order of the table's rows.
pub const OWN_RUNNERS: &[Entry] = &[
    Entry::of::<stage::OnStage>(),
    Entry::of::<file::FromFile>(),
    Entry::of::<stage::Million>(),
    Entry::of::<sharded::OneThread>(),
    Entry::of::<sharded::TwoThreads>(),
    Entry::of::<awaited::Awaited>(),
    Entry::of::<awaited::PlainAsync>(),
];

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
    let options = Options::parse(args, known)?;
    let report = Report::measure(&options)?;
    write!(io::stdout(), "{report}{}", Ratios(&report))?;
    if let Some(path) = &options.chart {
        let written = fs::write(path, Chart(&report).to_string());
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}
