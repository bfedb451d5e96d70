//! The ratios that arborway holds itself to, as a Markdown table.

use std::fmt::{self, Display, Formatter};

use super::awaited::{Awaited, PlainAsync};
use super::camp::{self, Machines};
use super::crowd::{CLONING, HOSTED};
use super::file::FromFile;
use super::measure::Runner;
use super::report::Report;
use super::sharded::{OneThread, TwoThreads};
use super::spec::Workload::{self, Camp, ChooseEveryFrame, LongWaits, OneBusyLeaf, WaitAndWalk};
use super::stage::{Million, OnStage};

/// The names of the side-by-side run's peers.
pub const PEERS: [&str; 3] = [TOKIO, BONSAI, BEVY];
const TOKIO: &str = camp::Tasks::NAME;
const BONSAI: &str = "bonsai-bt";
const BEVY: &str = "bevy_behave";
const PLUGIN: &str = "arborway-bevy";

/// A runner, a workload, the runner that it must beat there, and by how many times.
const SPEED_UPS: &[(&str, Workload, &str, f64)] = &[
    (OnStage::NAME, LongWaits, TOKIO, 3.0),
    (OnStage::NAME, OneBusyLeaf, BEVY, 1.3),
    (OnStage::NAME, ChooseEveryFrame, TOKIO, 5.0),
    (OnStage::NAME, WaitAndWalk, TOKIO, 4.0),
    (PLUGIN, WaitAndWalk, BEVY, 1.0),
    (FromFile::NAME, OneBusyLeaf, BONSAI, 5.0),
    (FromFile::NAME, ChooseEveryFrame, BONSAI, 5.0),
    (TwoThreads::NAME, ChooseEveryFrame, OneThread::NAME, 1.6),
];

/// Shows each ratio whose cells the report has.
pub struct Ratios<'a>(pub &'a Report);

struct Ratio {
    of: String,
    value: f64,
    target: Target,
}

enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

impl Ratios<'_> {
    /// The time that `over` takes, divided by the time that `under` does.
    fn time(&self, workload: Workload, over: &str, under: &str, target: Target) -> Option<Ratio> {
        let nanos = |runner| Some(self.0.row(runner)?.cell(workload)?.nanos);
        let of = format!("{}, time: {over} / {under}", workload.name());
        Some(Ratio { of, value: nanos(over)? / nanos(under)?, target })
    }

    fn bytes(&self, workload: Workload) -> Option<Ratio> {
        let bytes = |runner| self.0.row(runner)?.cell(workload)?.bytes;
        let peers = PEERS.into_iter().filter_map(|peer| Some((bytes(peer)?, peer)));
        let ((leanest, peer), ours) = (peers.min()?, bytes(OnStage::NAME)?);
        let of = format!("{}, bytes: {peer} / {}", workload.name(), OnStage::NAME);
        Some(Ratio { of, value: leanest as f64 / ours as f64, target: Target::AtLeast(3.0) })
    }

    fn spike(&self, workload: Workload) -> Option<Ratio> {
        let row = self.0.row(OnStage::NAME)?;
        let frame = row.cell(ChooseEveryFrame)?.nanos * f64::from(row.agents);
        let value = row.cell(workload)?.worst_frame.as_nanos() as f64 / frame;
        let of = format!("{}, worst frame / a mean frame of choose-every-frame", workload.name());
        Some(Ratio { of, value, target: Target::None })
    }

    fn checkpoint(&self, workload: Workload, runner: &str, target: Target) -> Option<Ratio> {
        let value = self.0.row(runner)?.cell(workload)?.checkpoint_ratio()?;
        let of = format!("{}, {runner}: a checkpoint's frame / an ordinary one", workload.name());
        Some(Ratio { of, value, target })
    }

    /// What a host adds to a bare stage.
    fn hosting(&self, workload: Workload) -> [Option<Ratio>; 4] {
        [
            self.time(workload, HOSTED, OnStage::NAME, Target::AtMost(1.5)),
            self.time(workload, CLONING, OnStage::NAME, Target::AtMost(1.5)),
            self.checkpoint(workload, HOSTED, Target::None),
            self.checkpoint(workload, CLONING, Target::AtMost(2.0)),
        ]
    }

    fn all(&self) -> Vec<Ratio> {
        let camp = [
            self.time(Camp, OnStage::NAME, Machines::NAME, Target::AtMost(6.0)),
            self.time(Camp, TOKIO, OnStage::NAME, Target::AtLeast(10.0)),
            self.time(Camp, BONSAI, OnStage::NAME, Target::None),
        ];
        let compared = || Workload::COMPARED.iter().copied();
        let costs = |over, under, most| {
            compared().map(move |workload| self.time(workload, over, under, Target::AtMost(most)))
        };
        let speed_ups = SPEED_UPS.iter().map(|&(ours, workload, other, times)| {
            self.time(workload, other, ours, Target::AtLeast(times))
        });
        camp.into_iter()
            .chain(Workload::GAMES.iter().flat_map(|&workload| self.hosting(workload)))
            .chain(speed_ups)
            .chain([self.time(OneBusyLeaf, PLUGIN, BEVY, Target::AtMost(1.5))])
            .chain(compared().map(|workload| self.bytes(workload)))
            .chain(costs(Million::NAME, OnStage::NAME, 1.5))
            .chain(costs(Awaited::NAME, PlainAsync::NAME, 1.3))
            .chain(Workload::SPIKES.iter().map(|&workload| self.spike(workload)))
            .flatten()
            .collect()
    }
}

impl Display for Ratios<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ratios = self.all();
        if !ratios.is_empty() {
            writeln!(f, "| Ratio | Measured | Target | Met |\n|---|--:|---|---|")?;
        }
        for Ratio { of, value, target } in ratios {
            let met = |is_met| if is_met { "yes" } else { "**no**" };
            let (target, met) = match target {
                Target::AtLeast(least) => (format!("at least {least}"), met(value >= least)),
                Target::AtMost(most) => (format!("at most {most}"), met(value <= most)),
                Target::None => (String::new(), ""),
            };
            writeln!(f, "| {of} | {value:.2} | {target} | {met} |")?;
        }
        Ok(())
    }
}
