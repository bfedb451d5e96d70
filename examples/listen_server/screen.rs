//! What one player sees.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use arborway::{AgentId, Cue};
use serde::{Deserialize, Serialize};

use crate::game::Pose;

/// The host's epoch and clock, and the cues that are new to one player. `None` is out of sight.
pub(crate) type News = (u64, Duration, Vec<(AgentId, Option<Vec<Cue<Pose>>>)>);

#[derive(Default)]
pub(crate) struct Screen {
    epoch: u64,
    now: Duration,
    npcs: BTreeMap<AgentId, Option<Vec<Cue<Pose>>>>,
}

impl Screen {
    /// A new host's first news has everyone in sight, and an old host's is out of date.
    pub(crate) fn show(&mut self, (epoch, now, news): News) {
        match epoch.cmp(&self.epoch) {
            Ordering::Less => return,
            Ordering::Equal => {}
            Ordering::Greater => self.npcs.clear(),
        }
        (self.epoch, self.now) = (epoch, now);
        self.npcs.extend(news);
        self.npcs.retain(|_, cues| cues.is_some());
    }

    pub(crate) fn summary(&self) -> Summary {
        let with =
            |pose| self.npcs.values().flatten().flatten().filter(move |cue| cue.value == pose);
        Summary {
            walking: with(Pose::Walk).count(),
            spitting: with(Pose::Spit).count(),
            cast: with(Pose::Chant).find_map(|cue| Some((cue.run, cue.progress(self.now)?))),
            has_landed: with(Pose::Gloat).count() > 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    walking: usize,
    spitting: usize,
    /// The run of the boss's chant, and how far along it is.
    pub(crate) cast: Option<(u32, f32)>,
    pub(crate) has_landed: bool,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:2} walking, {:2} spitting, the boss ", self.walking, self.spitting)?;
        match self.cast {
            Some((_, part)) => write!(f, "chants [{:20}]", "#".repeat((part * 20.0) as usize)),
            None => f.write_str(if self.has_landed { "gloats" } else { "waits" }),
        }
    }
}
