//! The agents on a stage, by id.

use std::mem;

use crate::AgentId;
use crate::base::id::is_last;
use crate::driver::mind::Mind;

pub(in crate::driver) struct Agent<A> {
    pub(in crate::driver) mind: Mind,
    pub(in crate::driver) data: A,
    /// That of its slot. It is kept here to fill the room that small data leaves.
    generation: u32,
}

impl<A> Agent<A> {
    /// In bytes.
    pub(super) const FROM_MIND_TO_GENERATION: isize =
        mem::offset_of!(Self, generation) as isize - mem::offset_of!(Self, mind) as isize;

    pub(in crate::driver) fn new(mind: Mind, data: A) -> Self {
        Self { mind, data, generation: 0 }
    }

    #[inline(always)]
    pub(super) fn id(&self, index: usize) -> AgentId {
        AgentId { index: index as u32, generation: self.generation }
    }
}

pub(in crate::driver) enum Slot<A> {
    Taken(Agent<A>),
    /// With the generation of the next agent.
    Empty(u32),
}

impl<A> Slot<A> {
    /// What an agent of this generation leaves behind.
    pub(super) fn after(generation: u32) -> Self {
        Self::Empty(generation + u32::from(!is_last(generation)))
    }

    pub(in crate::driver) fn is_vacant(&self) -> bool {
        matches!(self, Self::Empty(generation) if !is_last(*generation))
    }

    /// That of the present agent, or else of the next.
    pub(in crate::driver) fn generation(&self) -> u32 {
        match self {
            Self::Taken(Agent { generation, .. }) | Self::Empty(generation) => *generation,
        }
    }

    pub(in crate::driver) fn id(&self, index: usize) -> AgentId {
        AgentId { index: index as u32, generation: self.generation() }
    }

    #[inline(always)]
    pub(in crate::driver) fn agent(&self) -> Option<&Agent<A>> {
        match self {
            Self::Taken(agent) => Some(agent),
            Self::Empty(_) => None,
        }
    }

    #[inline(always)]
    pub(in crate::driver) fn agent_mut(&mut self) -> Option<&mut Agent<A>> {
        match self {
            Self::Taken(agent) => Some(agent),
            Self::Empty(_) => None,
        }
    }

    pub(in crate::driver) fn get(&self, id: AgentId) -> Option<&Agent<A>> {
        self.agent().filter(|agent| agent.generation == id.generation)
    }

    pub(in crate::driver) fn get_mut(&mut self, id: AgentId) -> Option<&mut Agent<A>> {
        self.agent_mut().filter(|agent| agent.generation == id.generation)
    }

    pub(super) fn fill(&mut self, agent: Agent<A>) {
        *self = Self::Taken(Agent { generation: self.generation(), ..agent });
    }

    /// Takes the agent out, and moves on to the next generation.
    pub(super) fn empty(&mut self) -> Option<Agent<A>> {
        let generation = self.agent()?.generation;
        match mem::replace(self, Self::after(generation)) {
            Self::Taken(agent) => Some(agent),
            Self::Empty(_) => None,
        }
    }
}
