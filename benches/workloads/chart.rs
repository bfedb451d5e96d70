//! The times of a side-by-side run as an SVG: a panel for each workload, on one log scale.

use std::fmt::{self, Display, Formatter};

use super::camp::Machines;
use super::crowd::{CLONING, HOSTED};
use super::file::FromFile;
use super::measure::Runner;
use super::ratios::PEERS;
use super::report::{Report, grouped, rounded};
use super::spec::Workload;
use super::stage::OnStage;

const OURS: [&str; 4] = [OnStage::NAME, HOSTED, CLONING, FromFile::NAME];

// Middle tones, since the page behind may be white or nearly black.
const ACCENT: &str = "#1f9d63";
const INK: &str = "#7a838d";

const PANEL_WIDTH: usize = 400;
const NAMES_WIDTH: f64 = 125.0;
const AXIS_WIDTH: f64 = 235.0;
const LINE: usize = 22;

pub struct Chart<'a>(pub &'a Report);

/// The powers of ten that the axis runs between.
#[derive(Clone, Copy)]
struct Scale {
    least: i32,
    most: i32,
}

impl Scale {
    fn around(times: impl Iterator<Item = f64>) -> Self {
        let (least, most) = times
            .map(f64::log10)
            .fold((0.0_f64, 1.0_f64), |(least, most), log| (least.min(log), most.max(log)));
        Self { least: least.floor() as i32, most: most.ceil() as i32 }
    }

    fn x(self, nanos: f64) -> f64 {
        let share = (nanos.log10() - f64::from(self.least)) / f64::from(self.most - self.least);
        NAMES_WIDTH + share * AXIS_WIDTH
    }
}

impl Chart<'_> {
    fn times(&self, workload: Workload) -> impl Iterator<Item = (&'static str, f64)> {
        let time = move |runner| Some((runner, self.0.row(runner)?.cell(workload)?.nanos));
        // On the small workloads the floor is so low that it would stretch the scale.
        let floor = (workload == Workload::Camp).then_some(Machines::NAME);
        OURS.into_iter().chain(floor).chain(PEERS).filter_map(time)
    }

    fn panel(&self, f: &mut Formatter<'_>, workload: Workload, scale: Scale) -> fmt::Result {
        let name = workload.name();
        writeln!(f, r#"<text x="{NAMES_WIDTH}" font-size="14" font-weight="700">{name}</text>"#)?;
        let height = self.times(workload).count() * LINE;
        for power in scale.least..=scale.most {
            let (x, y) = (scale.x(10_f64.powi(power)), height + LINE);
            let label = match power {
                ..3 => format!("{:.*}", -power.min(0) as usize, 10_f64.powi(power)),
                _ => format!("{}k", grouped(10_u64.pow(power as u32 - 3))),
            };
            writeln!(f, r#"<path d="M{x:.1} 8v{height}" stroke="{INK}" opacity=".2"/>"#)?;
            write!(f, r#"<text x="{x:.1}" y="{y}" font-size="10" text-anchor="middle">"#)?;
            writeln!(f, "{label}</text>")?;
        }
        for (line, (runner, nanos)) in self.times(workload).enumerate() {
            let (colour, weight) = if OURS.contains(&runner) { (ACCENT, 700) } else { (INK, 400) };
            let (x, y) = (scale.x(nanos), (line + 1) * LINE - 3);
            writeln!(
                f,
                r#"<g transform="translate(0 {y})" fill="{colour}" font-weight="{weight}">
  <text x="{name_x}" y="4" text-anchor="end">{runner}</text>
  <path d="M{NAMES_WIDTH} 0H{x:.1}" stroke="{colour}" stroke-width="2" opacity=".5"/>
  <circle cx="{x:.1}" r="5"/><text x="{value_x:.1}" y="4">{value}</text>
</g>"#,
                name_x = NAMES_WIDTH - 8.0,
                value_x = x + 9.0,
                value = rounded(nanos),
            )?;
        }
        Ok(())
    }
}

impl Display for Chart<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines = |workload: &Workload| self.times(*workload).count();
        // `camp` leads, in a row of its own.
        let rows = [&[Workload::Camp][..]].into_iter().chain(Workload::COMPARED.chunks(2));
        let (mut panels, mut height) = (Vec::new(), LINE);
        for row in rows {
            let row: Vec<_> = row.iter().copied().filter(|workload| lines(workload) > 0).collect();
            let left = (2 - row.len()) * PANEL_WIDTH / 2;
            panels.extend(row.iter().zip(0..).map(|(&w, i)| (w, left + i * PANEL_WIDTH, height)));
            height += row.iter().map(|workload| (lines(workload) + 3) * LINE).max().unwrap_or(0);
        }
        let times = panels.iter().flat_map(|&(workload, ..)| self.times(workload));
        let (scale, width) = (Scale::around(times.map(|(_, nanos)| nanos)), 2 * PANEL_WIDTH);
        let title = "Nanoseconds for each agent and frame, on a log scale. Less is better.";
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" role="img"
  font-family="system-ui, sans-serif" font-size="12" fill="{INK}">
<title>{title}</title>
<text x="{PANEL_WIDTH}" y="{y}" text-anchor="middle">{title}</text>"#,
            y = height - 8,
        )?;
        for (workload, x, y) in panels {
            writeln!(f, r#"<g transform="translate({x} {y})">"#)?;
            self.panel(f, workload, scale)?;
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg>")
    }
}
