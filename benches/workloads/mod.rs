//! The workloads and their harness, shared by `cargo bench` and the side-by-side run.

pub mod awaited;
pub mod camp;
mod chart;
pub mod crowd;
mod features;
pub mod file;
pub mod frames;
pub mod measure;
mod measurement;
mod model;
mod options;
mod ratios;
mod report;
pub mod sharded;
pub mod spec;
pub mod stage;
pub mod town;
pub mod trees;
pub mod usage;

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;

use self::camp::Camp;
use self::chart::Chart;
use self::crowd::{Bare, Cloning, Hosted};
use self::features::FeatureTable;
use self::measure::Entry;
use self::options::Options;
use self::ratios::Ratios;
use self::report::Report;
use self::town::Town;

/// The runners that need no other library, in the order of the table's rows.
pub const OWN_RUNNERS: &[Entry] = &[
    Entry::of::<stage::OnStage>(),
    Entry::of::<features::Loops>(),
    Entry::of::<Bare<Camp>>(),
    Entry::of::<Bare<Town>>(),
    Entry::of::<Hosted<Camp>>(),
    Entry::of::<Hosted<Town>>(),
    Entry::of::<Cloning<Camp>>(),
    Entry::of::<Cloning<Town>>(),
    Entry::of::<file::FromFile>(),
    Entry::of::<stage::Million>(),
    Entry::of::<sharded::OneThread>(),
    Entry::of::<camp::Sharded<1>>(),
    Entry::of::<sharded::TwoThreads>(),
    Entry::of::<camp::Sharded<2>>(),
    Entry::of::<awaited::Awaited>(),
    Entry::of::<awaited::PlainAsync>(),
    Entry::of::<camp::Machines>(),
    Entry::of::<camp::Tasks>(),
];

/// Measures the cells that the command line picks, and prints them.
pub fn main(known: &[Entry]) -> ExitCode {
    match run(known) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(known: &[Entry]) -> Result<(), Box<dyn Error>> {
    measure::init(known)?;
    // `cargo bench` adds a flag of its own.
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        return Ok(writeln!(io::stdout(), "{}", options::usage(known))?);
    }
    let options = Options::parse(args, known)?;
    let report = Report::measure(&options)?;
    write!(io::stdout(), "{report}{}{}", FeatureTable(&report), Ratios(&report))?;
    if let Some(path) = &options.chart {
        let written = fs::write(path, Chart(&report).to_string());
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}
