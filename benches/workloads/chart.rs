//! The times of a side-by-side run as an SVG: a panel for each workload, on one log scale.

use std::fmt::{self, Display, Formatter};

use super::file::FromFile;
use super::measure::Runner;
use super::ratios::PEERS;
use super::report::{Report, grouped, rounded};
use super::spec::Workload;
use super::stage::OnStage;

const OURS: [&str; 2] = [OnStage::NAME, FromFile::NAME];

// Middle tones, since the page behind may be white or nearly black.
const ACCENT: &str = "#1f9d63";
const INK: &str = "#7a838d";

const PANEL_WIDTH: usize = 400;
const NAMES_WIDTH: f64 = 115.0;
const AXIS_WIDTH: f64 = 245.0;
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
        OURS.into_iter().chain(PEERS).filter_map(time)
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
        let panels: Vec<_> = Workload::COMPARED.iter().filter(|&w| lines(w) > 0).copied().collect();
        let scale = Scale::around(panels.iter().flat_map(|&w| self.times(w)).map(|time| time.1));
        let panel_height = (panels.iter().map(lines).max().unwrap_or(0) + 3) * LINE;
        let (width, height) = (2 * PANEL_WIDTH, panels.len().div_ceil(2) * panel_height + LINE);
        let title = "Nanoseconds for each agent and frame, on a log scale. Less is better.";
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" role="img"
  font-family="system-ui, sans-serif" font-size="12" fill="{INK}">
<title>{title}</title>
<text x="{PANEL_WIDTH}" y="{y}" text-anchor="middle">{title}</text>"#,
            y = height - 8,
        )?;
        for (index, &workload) in panels.iter().enumerate() {
            let (x, y) = (index % 2 * PANEL_WIDTH, index / 2 * panel_height + LINE);
            writeln!(f, r#"<g transform="translate({x} {y})">"#)?;
            self.panel(f, workload, scale)?;
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg>")
    }
}
