//! Counts the agents in each node, a slice at a time and within a budget.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::any_stage::AnyStage;
use crate::AgentId;
use crate::observe::Census;

/// Counting gets one part in this many of the time that the stage has spent ticking.
const SHARE: u32 = 40;
const LONGEST_SLICE: Duration = Duration::from_millis(1);
/// How many agents are counted between two looks at the clock.
const STRIDE: usize = 64;
/// How often the page asks. No call is owed more than this.
const VISIT: Duration = Duration::from_millis(100);
/// After so long with no page open, the old counts are thrown away.
const STALE: Duration = Duration::from_secs(3);
const MAX_LISTINGS: usize = 8;

/// A crowd that sleeps earns no time, so this many agents a second are counted regardless. A small
/// one is worth keeping fresh; for a large one, the cost matters more.
fn least_rate(agents: usize) -> f64 {
    if agents <= 20_000 { 10_000.0 } else { 1_500.0 }
}

/// The one census that all pages share, and the one budget.
#[derive(Default)]
pub(super) struct CensusState {
    present: Census,
    began: Option<Instant>,
    /// The last one that was completed, and when it began.
    last: Option<(Arc<Census>, Instant)>,
    /// Searches for more of a node's agents, by the agent that they come after.
    listings: BTreeMap<AgentId, Census>,
    /// When the last slice was counted, and the stage's total tick time then.
    visit: Option<(Instant, Duration)>,
}

struct CountBudget {
    agents: usize,
    time: Duration,
}

impl CountBudget {
    fn spend<A: 'static, W: 'static>(self, stage: &dyn AnyStage<A, W>, census: &mut Census) {
        let began = Instant::now();
        stage.advance_census(census, self.agents);
        while !census.is_complete() && began.elapsed() < self.time {
            stage.advance_census(census, STRIDE);
        }
    }
}

impl CensusState {
    fn budget<A: 'static, W: 'static>(&mut self, stage: &dyn AnyStage<A, W>) -> CountBudget {
        let (now, figures) = (Instant::now(), stage.figures());
        let ticking = figures.total_tick_time;
        let (waited, ticked) = match self.visit.filter(|&(then, _)| now - then < STALE) {
            Some((then, before)) => ((now - then).min(VISIT), ticking.saturating_sub(before)),
            None => {
                *self = Self::default();
                (VISIT, Duration::ZERO)
            }
        };
        self.visit = Some((now, ticking));
        let agents = (waited.as_secs_f64() * least_rate(figures.agents)).ceil() as usize;
        CountBudget { agents, time: (ticked / SHARE).min(LONGEST_SLICE) }
    }

    /// Counts a slice. Gives the last complete census, or else what there is so far.
    pub(super) fn advance<A: 'static, W: 'static>(
        &mut self,
        stage: &dyn AnyStage<A, W>,
    ) -> (Arc<Census>, Instant) {
        self.budget(stage).spend(stage, &mut self.present);
        let began = *self.began.get_or_insert_with(Instant::now);
        if self.present.is_complete() {
            (self.last, self.began) = (Some((Arc::new(mem::take(&mut self.present)), began)), None);
        }
        self.last.clone().unwrap_or_else(|| (Arc::new(self.present.clone()), began))
    }

    /// Counts a slice of those after `id` instead.
    pub(super) fn list<A: 'static, W: 'static>(
        &mut self,
        stage: &dyn AnyStage<A, W>,
        id: AgentId,
    ) -> (Arc<Census>, Instant) {
        let budget = self.budget(stage);
        let mut census = self.listings.remove(&id).unwrap_or_else(|| Census::after(id));
        budget.spend(stage, &mut census);
        if self.listings.len() == MAX_LISTINGS {
            self.listings.pop_first();
        }
        if !census.is_complete() {
            self.listings.insert(id, census.clone());
        }
        (Arc::new(census), Instant::now())
    }
}
