//! Each feature beside the plain loop, as a Markdown table.

use std::fmt::{self, Display, Formatter};

use super::{Feature, Loops};
use crate::workloads::measure::Runner;
use crate::workloads::report::{Report, grouped, rounded};
use crate::workloads::spec::Workload;

/// Shows each feature that the report has.
pub struct FeatureTable<'a>(pub &'a Report);

impl Display for FeatureTable<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let row = self.0.row(Loops::NAME).filter(|_| self.0.has_run(Workload::FEATURES));
        let Some(row) = row else { return Ok(()) };
        let plain = row.cell(Workload::Loop(Feature::Plain));
        writeln!(f, "One feature at a time, for each of {} agents\n", grouped(row.agents.into()))?;
        writeln!(
            f,
            "| Workload | ns a frame | Times the plain loop | Bytes | Beyond the plain loop \
             | Of which the game's tokens or boards |\n|---|--:|--:|--:|--:|--:|"
        )?;
        for &workload in Workload::FEATURES {
            let Some(cell) = row.cell(workload) else { continue };
            let times = plain.map(|plain| format!("{:.2}", cell.nanos / plain.nanos));
            let beyond = plain.and_then(|plain| cell.bytes?.checked_signed_diff(plain.bytes?));
            let figures = [
                Some(rounded(cell.nanos)),
                times,
                cell.bytes.map(grouped),
                beyond.map(|bytes| format!("{bytes:+}")),
                cell.game_bytes.map(grouped),
            ];
            let figures = figures.map(Option::unwrap_or_default).join(" | ");
            writeln!(f, "| {} | {figures} |", workload.name())?;
        }
        writeln!(f)
    }
}
