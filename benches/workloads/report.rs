//! A run's measurements, and their Markdown tables.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::time::Duration;

use super::measure::Measurement;
use super::options::Options;
use super::spec::Workload;

/// Samples taken of each cell, of which the median is kept.
const SAMPLES: usize = 3;

/// The results of a run: a row for each runner.
pub struct Report {
    pub rows: Vec<Row>,
}

/// One runner's results.
pub struct Row {
    pub runner: &'static str,
    pub agents: u32,
    samples: Vec<(Workload, Measurement)>,
}

impl Row {
    /// The median of a workload's samples, if the runner ran it.
    pub fn cell(&self, workload: Workload) -> Option<Measurement> {
        let samples = self.samples.iter().filter(|(of, _)| *of == workload);
        Measurement::median(&samples.map(|(_, sample)| *sample).collect::<Vec<_>>())
    }
}

impl Report {
    /// Measures the cells that `options` picks. Runners take turns, so that a slow minute of the
    /// machine does not fall on one of them alone.
    pub fn measure(options: &Options) -> io::Result<Self> {
        let rows = options.runners.iter().map(|runner| Row {
            runner: runner.name,
            agents: options.agents.unwrap_or(runner.agents),
            samples: Vec::new(),
        });
        let mut rows: Vec<_> = rows.collect();
        for round in 1..=SAMPLES {
            for &workload in &options.workloads {
                eprintln!("measuring {} ({round} of {SAMPLES})", workload.name());
                for (runner, row) in options.runners.iter().zip(&mut rows) {
                    let sample = runner.measure(workload, row.agents)?;
                    row.samples.extend(sample.map(|sample| (workload, sample)));
                }
            }
        }
        Ok(Self { rows })
    }

    pub fn row(&self, runner: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.runner == runner)
    }

    /// Writes a table of these workloads, leaving out the rows and columns that would be empty.
    fn table(
        &self,
        f: &mut Formatter<'_>,
        workloads: &[Workload],
        show: fn(&Measurement) -> String,
    ) -> fmt::Result {
        let has_run = |workload: &_| self.rows.iter().any(|row| row.cell(*workload).is_some());
        let columns: Vec<_> = workloads.iter().copied().filter(has_run).collect();
        if columns.is_empty() {
            return Ok(());
        }
        write!(f, "| Runner | Agents |")?;
        for workload in &columns {
            write!(f, " {} |", workload.name())?;
        }
        writeln!(f, "\n|---|--:|{}", "--:|".repeat(columns.len()))?;
        for row in &self.rows {
            let cells: Vec<_> = columns.iter().map(|&workload| row.cell(workload)).collect();
            if cells.iter().any(Option::is_some) {
                write!(f, "| {} | {} |", row.runner, grouped(row.agents.into()))?;
                for cell in cells {
                    write!(f, " {} |", cell.as_ref().map_or("n/a".into(), show))?;
                }
                writeln!(f)?;
            }
        }
        writeln!(f)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "ns per agent per frame / resident bytes per agent\n")?;
        for workloads in [Workload::COMPARED, Workload::SHAPES] {
            self.table(f, workloads, |cell| {
                let bytes = cell.bytes.map_or("?".into(), grouped);
                format!("{} / {bytes}", rounded(cell.nanos))
            })?;
        }
        writeln!(f, "Wall ms of the 99th-percentile / worst frame (frames timed)\n")?;
        Workload::GROUPS.iter().try_for_each(|workloads| {
            self.table(f, workloads, |cell| {
                let (p99, worst) = (millis(cell.p99_frame), millis(cell.worst_frame));
                format!("{p99} / {worst} ({})", grouped(cell.frames.into()))
            })
        })
    }
}

fn millis(duration: Duration) -> String {
    rounded(duration.as_secs_f64() * 1e3)
}

/// Rounds to two significant digits, or to a whole number if that keeps more.
pub fn rounded(value: f64) -> String {
    if value > 0.0 && value < 10.0 {
        let decimals = (1.0 - value.log10().floor()) as usize;
        format!("{value:.decimals$}")
    } else {
        grouped(value.round() as u64)
    }
}

/// Puts commas between the thousands.
pub fn grouped(value: u64) -> String {
    match value / 1_000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), value % 1_000),
    }
}
