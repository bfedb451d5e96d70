//! The exits that a leaf has been given, which it asks for again when it starts over.

use std::collections::{BTreeMap, VecDeque};

use crate::{AgentId, Outcome};

/// So that a leaf that never ends does not grow for ever.
const REMEMBERED: usize = 1024;

#[derive(Default)]
pub(super) struct HeardExits {
    /// From before a restore, until the leaf asks for them again.
    replays: BTreeMap<AgentId, Outcome>,
    /// Oldest first.
    heard: VecDeque<(AgentId, Outcome)>,
}

impl HeardExits {
    pub(super) fn note(&mut self, id: AgentId, outcome: Outcome) {
        if self.replays.len() + self.heard.len() >= REMEMBERED && self.replays.pop_first().is_none()
        {
            self.heard.pop_front();
        }
        self.heard.push_back((id, outcome));
    }

    pub(super) fn take_replay(&mut self, id: AgentId) -> Option<Outcome> {
        self.replays.remove(&id)
    }

    pub(super) fn load(&mut self, id: AgentId, outcome: Outcome) {
        self.replays.insert(id, outcome);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (AgentId, Outcome)> {
        self.replays.iter().map(|(&id, &outcome)| (id, outcome)).chain(self.heard.iter().copied())
    }

    /// Keeps a little room for the next leaf.
    pub(super) fn clear(&mut self) {
        self.replays.clear();
        self.heard.clear();
        self.heard.shrink_to(4);
    }
}
