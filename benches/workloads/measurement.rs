//! What a sample finds.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::spec::Sums;

/// What one runner cost on one workload.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// Nanoseconds per agent per frame: CPU time on Linux, wall time elsewhere or with threads.
    pub nanos: f64,
    /// Growth of resident memory per agent, on Linux.
    pub bytes: Option<u64>,
    /// The part of that which the game made itself, such as its tokens.
    pub game_bytes: Option<u64>,
    /// The 99th-percentile frame: its wall time, or under a host its CPU time.
    pub p99_frame: Duration,
    /// The slowest frame, by the same clock.
    pub worst_frame: Duration,
    /// The median of the frames that take no checkpoint.
    pub ordinary_frame: Duration,
    /// The median of those that take one, if any do.
    pub checkpoint_frame: Option<Duration>,
    /// Frames timed, which is fewer than the workload asks for if the budget ran out.
    pub frames: u32,
    /// The work done, warm-up included.
    pub sums: Sums,
}

impl Measurement {
    /// The median of each figure by itself, or `None` of no samples.
    pub fn median(samples: &[Self]) -> Option<Self> {
        let samples = || samples.iter();
        Some(Self {
            nanos: median(samples().map(|sample| sample.nanos))?,
            bytes: median(samples().map(|sample| sample.bytes))?,
            game_bytes: median(samples().map(|sample| sample.game_bytes))?,
            p99_frame: median(samples().map(|sample| sample.p99_frame))?,
            worst_frame: median(samples().map(|sample| sample.worst_frame))?,
            ordinary_frame: median(samples().map(|sample| sample.ordinary_frame))?,
            checkpoint_frame: median(samples().map(|sample| sample.checkpoint_frame))?,
            frames: median(samples().map(|sample| sample.frames))?,
            sums: Sums {
                x: median(samples().map(|sample| sample.sums.x))?,
                acts: median(samples().map(|sample| sample.sums.acts))?,
            },
        })
    }

    /// How many ordinary frames a checkpoint's frame is worth.
    pub fn checkpoint_ratio(&self) -> Option<f64> {
        Some(self.checkpoint_frame?.div_duration_f64(self.ordinary_frame))
    }
}

/// The middle figure, or the higher of two.
pub fn median<T: PartialOrd>(figures: impl Iterator<Item = T>) -> Option<T> {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(|a, b| a.partial_cmp(b).expect("no figure is NaN"));
    let middle = figures.len() / 2;
    figures.into_iter().nth(middle)
}
