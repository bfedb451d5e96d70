//! Measurements as Markdown tables.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::measure::Measurement;
use super::spec::Workload;

/// The results of a run: a row for each runner and a column for each workload.
pub struct Report {
    pub agents: u32,
    pub workloads: Vec<Workload>,
    pub rows: Vec<Row>,
}

/// One runner's results, with `None` where it declined the workload.
pub struct Row {
    pub runner: &'static str,
    pub cells: Vec<Option<Measurement>>,
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let agents = grouped(self.agents.into());
        writeln!(f, "{agents} agents: ns per agent per frame / resident bytes per agent\n")?;
        self.table(f, |cell| {
            let bytes = cell.bytes.map_or("?".into(), grouped);
            format!("{} / {bytes}", rounded(cell.nanos))
        })?;

        writeln!(f, "\nWall ms of the 99th-percentile / worst frame (frames timed)\n")?;
        self.table(f, |cell| {
            let (p99, worst) = (millis(cell.p99_frame), millis(cell.worst_frame));
            format!("{p99} / {worst} ({})", grouped(cell.frames.into()))
        })
    }
}

impl Report {
    fn table(&self, f: &mut Formatter<'_>, show: fn(&Measurement) -> String) -> fmt::Result {
        write!(f, "| Runner |")?;
        for workload in &self.workloads {
            write!(f, " {} |", workload.name())?;
        }
        writeln!(f, "\n|---|{}", "--:|".repeat(self.workloads.len()))?;
        for row in &self.rows {
            write!(f, "| {} |", row.runner)?;
            for cell in &row.cells {
                write!(f, " {} |", cell.as_ref().map_or("n/a".into(), show))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn millis(duration: Duration) -> String {
    rounded(duration.as_secs_f64() * 1e3)
}

/// Rounds to two significant digits, or to a whole number if that keeps more.
fn rounded(value: f64) -> String {
    if value > 0.0 && value < 10.0 {
        let decimals = (1.0 - value.log10().floor()) as usize;
        format!("{value:.decimals$}")
    } else {
        grouped(value.round() as u64)
    }
}

/// Puts commas between the thousands.
fn grouped(value: u64) -> String {
    match value / 1_000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), value % 1_000),
    }
}
