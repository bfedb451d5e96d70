//! Looks through the stage, a slice at a time, for paused agents and for the trees that are in use.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::model::outline::Outline;
use crate::observe::Census;
use crate::{AgentId, Stage};

/// How many agents are looked at in a second, however many pages ask.
const RATE: f64 = 20_000.0;
/// No call is owed more than this.
const VISIT: Duration = Duration::from_millis(500);
/// A stage of no more agents is looked through on every call.
const SMALL: usize = 1000;

#[derive(Default)]
pub(super) struct Findings {
    pub(super) paused: Vec<AgentId>,
    pub(super) trees: Vec<Arc<Outline>>,
}

impl Findings {
    fn add(&mut self, id: AgentId, is_paused: bool, tree: &Arc<Outline>) {
        self.paused.extend(is_paused.then_some(id));
        let is_new = !self.trees.iter().any(|known| Arc::ptr_eq(known, tree));
        if is_new && self.trees.len() < Census::MAX_TREES {
            self.trees.push(Arc::clone(tree));
        }
    }
}

/// The one search that all pages share.
#[derive(Default)]
pub(super) struct PausedSearch {
    /// The shard and the slot to look at next.
    next: (usize, usize),
    present: Findings,
    last: Option<Findings>,
    visit: Option<Instant>,
}

impl PausedSearch {
    /// Looks at a slice. Gives the last complete findings, or else what there is so far.
    pub(super) fn advance<A: Send, W>(&mut self, shards: &[Stage<A, W>]) -> &mut Findings {
        let waited = self.visit.replace(Instant::now()).map_or(VISIT, |then| then.elapsed());
        let mut left = (waited.min(VISIT).as_secs_f64() * RATE) as usize;
        if shards.iter().map(Stage::len).sum::<usize>() <= SMALL {
            left = left.max(2 * SMALL);
        }
        while let Some(shard) = shards.get(self.next.0).filter(|_| left > 0) {
            let (slots, before) = (shard.glance_from(self.next.1), left);
            for agent in slots.take(left) {
                agent
                    .into_iter()
                    .for_each(|(id, is_paused, it)| self.present.add(id, is_paused, it));
                left -= 1;
            }
            self.next =
                if left == 0 { (self.next.0, self.next.1 + before) } else { (self.next.0 + 1, 0) };
        }
        if self.next.0 >= shards.len() {
            (self.last, self.next) = (Some(mem::take(&mut self.present)), (0, 0));
        }
        self.last.as_mut().unwrap_or(&mut self.present)
    }
}

pub(super) fn resume_all<A: Send, W>(shards: &mut [Stage<A, W>]) {
    for shard in shards {
        let agents = shard.glance_from(0).flatten();
        let paused: Vec<_> =
            agents.filter_map(|(id, is_paused, _)| is_paused.then_some(id)).collect();
        paused.into_iter().for_each(|id| _ = shard.resume(id));
    }
}
