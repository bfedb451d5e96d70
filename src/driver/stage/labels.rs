//! What the game calls its agents, for people to read.

use std::sync::Arc;

use super::Stage;
use crate::{AgentId, ShardedStage};

/// Counted, so that all shards can share one.
pub(super) type Labeller<A> = Arc<dyn Fn(&A) -> String + Send + Sync>;

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Names agents for debugging: the inspector shows each agent's label, and finds it by that.
    ///
    /// `label` is called only when a label is wanted, so it may follow data that changes. Labels
    /// need not be unique. A snapshot does not hold the function, so set it again after a restore.
    ///
    /// ```
    /// use arborway::prelude::*;
    ///
    /// struct Npc { name: &'static str, level: u8 }
    ///
    /// let mut stage: Stage<Npc> = Stage::new();
    /// stage.set_labels(|npc| format!("{}, level {}", npc.name, npc.level));
    /// ```
    pub fn set_labels(&mut self, label: impl Fn(&A) -> String + Send + Sync + 'static) {
        self.labeller = Some(Arc::new(label));
    }
}

#[cfg_attr(not(feature = "inspector"), allow(dead_code))]
impl<A: 'static, W: 'static> Stage<A, W> {
    /// `None` if the stage has no labels, or no such agent. It runs user code.
    pub(crate) fn label(&self, id: AgentId) -> Option<String> {
        Some(self.labeller.as_ref()?(&self.get(id).ok()?.data))
    }

    /// Every agent's label, in the order of their ids, if the stage has labels.
    pub(crate) fn labels(&self) -> Option<impl Iterator<Item = (AgentId, String)>> {
        let label = self.labeller.as_ref()?;
        Some(self.iter().map(move |(id, agent)| (id, label(&agent.data))))
    }
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// As [`Stage::set_labels`], for all shards.
    pub fn set_labels(&mut self, label: impl Fn(&A) -> String + Send + Sync + 'static) {
        let label: Labeller<A> = Arc::new(label);
        for shard in self.shards_mut() {
            shard.labeller = Some(Arc::clone(&label));
        }
    }
}
