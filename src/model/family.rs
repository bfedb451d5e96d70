//! Agents that own others.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::{AgentId, Outcome};

/// Who owns an agent, and whom it owns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Family {
    pub(crate) owner: Option<AgentId>,
    pub(crate) owned: BTreeSet<AgentId>,
    /// How the last few owned agents ended.
    pub(crate) departed: VecDeque<(AgentId, Outcome)>,
}

impl Family {
    const REMEMBERED: usize = 64;

    /// Its agent has moved to another stage, with those to which `new_id` gives an id.
    pub(crate) fn keep_only(&mut self, new_id: impl Fn(AgentId) -> Option<AgentId>) {
        self.owner = self.owner.and_then(&new_id);
        self.owned = self.owned.iter().filter_map(|&id| new_id(id)).collect();
        self.departed.clear();
    }

    pub(crate) fn note_departure(&mut self, id: AgentId, outcome: Outcome) {
        self.owned.remove(&id);
        if self.departed.len() >= Self::REMEMBERED {
            self.departed.pop_front();
        }
        self.departed.push_back((id, outcome));
    }
}
