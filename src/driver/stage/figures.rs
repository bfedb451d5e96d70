//! What a stage counts, for a metrics system.

use std::time::Duration;

/// A stage's counters. Totals are since it was made or restored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figures {
    /// The agents on the stage.
    pub agents: usize,
    /// The agents that have been [sent](crate::Stage::send_to_zone), and that no zone has confirmed
    /// or let back in.
    pub in_transit: usize,
    /// The agents that were polled in the last tick.
    pub polls: u64,
    /// How long the last tick took by the wall clock, less the calls of handles.
    pub tick_time: Duration,
    /// The sum of every `polls`.
    pub total_polls: u64,
    /// The sum of every `tick_time`.
    pub total_tick_time: Duration,
    /// The branches that a guard or a reactive choice has stopped.
    pub preemptions: u64,
    /// The stops that were not over by their deadline.
    pub expired_graces: u64,
    /// The agents that a panic has ended.
    pub panics: u64,
}

impl Figures {
    pub(in crate::driver) fn note_tick(&mut self, polls: u64, time: Duration) {
        (self.polls, self.tick_time) = (polls, time);
        self.total_polls += polls;
        self.total_tick_time += time;
    }

    /// These figures, with what `shard` has counted of its agents added.
    pub(in crate::driver) fn with_agents_of(self, shard: Self) -> Self {
        Self {
            agents: self.agents + shard.agents,
            in_transit: self.in_transit + shard.in_transit,
            preemptions: self.preemptions + shard.preemptions,
            expired_graces: self.expired_graces + shard.expired_graces,
            panics: self.panics + shard.panics,
            ..self
        }
    }
}
