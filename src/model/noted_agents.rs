//! The agents to which something has happened, such as a change of cues.

use std::cell::RefCell;
use std::mem;

use crate::AgentId;

#[derive(Default)]
pub(crate) struct NotedAgents(RefCell<Vec<AgentId>>);

impl NotedAgents {
    /// An agent's changes mostly come together, so an awaited run, which nobody asks, keeps only one.
    #[inline]
    pub(crate) fn note(&self, id: AgentId) {
        let mut noted = self.0.borrow_mut();
        if noted.last() != Some(&id) {
            noted.push(id);
        }
    }

    /// Puts them in `list`, in order and once each, and begins anew in the room that it had.
    pub(crate) fn take_into(&mut self, list: &mut Vec<AgentId>) {
        list.clear();
        mem::swap(self.0.get_mut(), list);
        list.sort_unstable();
        list.dedup();
    }
}
