//! The agents on a stage, by id.

use crate::AgentId;
use crate::driver::mind::Mind;

pub(in crate::driver) struct Agent<A> {
    pub(in crate::driver) mind: Mind,
    pub(in crate::driver) data: A,
}

pub(in crate::driver) struct Slot<A> {
    /// That of the present agent, or else of the next.
    pub(in crate::driver) generation: u32,
    pub(in crate::driver) agent: Option<Agent<A>>,
}

impl<A> Slot<A> {
    /// A slot that has used up its generations is never filled again, so no id comes round twice.
    pub(in crate::driver) fn is_vacant(&self) -> bool {
        self.agent.is_none() && self.generation < u32::MAX
    }

    pub(in crate::driver) fn id(&self, index: usize) -> AgentId {
        AgentId { index: index as u32, generation: self.generation }
    }

    pub(in crate::driver) fn get(&self, id: AgentId) -> Option<&Agent<A>> {
        self.agent.as_ref().filter(|_| self.generation == id.generation)
    }

    pub(in crate::driver) fn get_mut(&mut self, id: AgentId) -> Option<&mut Agent<A>> {
        self.agent.as_mut().filter(|_| self.generation == id.generation)
    }
}
