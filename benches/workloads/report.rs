//! A run's measurements, and their Markdown tables.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::time::Duration;

use super::measurement::Measurement;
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

    /// Whether any runner ran any of these.
    pub fn has_run(&self, workloads: &[Workload]) -> bool {
        self.rows.iter().flat_map(|row| &row.samples).any(|(of, _)| workloads.contains(of))
    }

    /// Writes a table for each group that has run, under one title.
    fn tables(
        &self,
        f: &mut Formatter<'_>,
        title: &str,
        groups: &[&[Workload]],
        show: fn(&Measurement) -> String,
    ) -> fmt::Result {
        if self.has_run(&groups.concat()) {
            writeln!(f, "{title}\n")?;
        }
        groups.iter().try_for_each(|workloads| self.table(f, workloads, show))
    }

    /// Writes a table of these workloads, leaving out the rows and columns that would be empty.
    fn table(
        &self,
        f: &mut Formatter<'_>,
        workloads: &[Workload],
        show: fn(&Measurement) -> String,
    ) -> fmt::Result {
        let columns: Vec<_> = workloads.iter().copied().filter(|&it| self.has_run(&[it])).collect();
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

    /// Writes a row for each cell that took checkpoints.
    fn checkpoints(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let line = |workload: Workload, row: &Row| {
            let cell = row.cell(workload)?;
            let (ordinary, checkpoint) =
                (millis(cell.ordinary_frame), millis(cell.checkpoint_frame?));
            let (name, ratio) = (workload.name(), cell.checkpoint_ratio()?);
            Some(format!("| {name} | {} | {ordinary} | {checkpoint} | {ratio:.2} |\n", row.runner))
        };
        let lines = |workload| self.rows.iter().filter_map(move |row| line(workload, row));
        let lines: String = Workload::all().flat_map(lines).collect();
        if lines.is_empty() {
            return Ok(());
        }
        writeln!(f, "CPU ms of the median frame under a host\n")?;
        writeln!(f, "| Workload | Runner | Ordinary | With a checkpoint | Ratio |")?;
        writeln!(f, "|---|---|--:|--:|--:|\n{lines}")
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let groups = [Workload::GAMES, Workload::COMPARED, Workload::SHAPES];
        self.tables(f, "ns per agent per frame / resident bytes per agent", &groups, |cell| {
            format!("{} / {}", rounded(cell.nanos), cell.bytes.map_or("?".into(), grouped))
        })?;
        self.checkpoints(f)?;
        let title =
            "Wall ms (CPU under a host) of the 99th-percentile / worst frame (frames timed)";
        self.tables(f, title, &[&groups[..], &[Workload::SPIKES]].concat(), |cell| {
            let (p99, worst) = (millis(cell.p99_frame), millis(cell.worst_frame));
            format!("{p99} / {worst} ({})", grouped(cell.frames.into()))
        })?;
        self.tables(f, "Steps / deeds of the whole crowd", &[Workload::GAMES], |cell| {
            format!("{} / {}", grouped(cell.sums.x), grouped(cell.sums.acts))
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
