//! The agents on a stage, by id.

use std::mem;

use crate::AgentId;
use crate::driver::agent::Agent;
use crate::model::agent_id::is_last;

pub(in crate::driver) struct Occupant<A> {
    pub(in crate::driver) agent: Agent,
    pub(in crate::driver) data: A,
    /// That of its slot. It is kept here to fill the room that small data leaves.
    pub(super) generation: u32,
}

pub(in crate::driver) enum Slot<A> {
    Taken(Occupant<A>),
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
            Self::Taken(Occupant { generation, .. }) | Self::Empty(generation) => *generation,
        }
    }

    pub(in crate::driver) fn id(&self, index: usize) -> AgentId {
        AgentId { index: index as u32, generation: self.generation() }
    }

    #[inline(always)]
    pub(in crate::driver) fn occupant(&self) -> Option<&Occupant<A>> {
        match self {
            Self::Taken(occupant) => Some(occupant),
            Self::Empty(_) => None,
        }
    }

    #[inline(always)]
    pub(in crate::driver) fn occupant_mut(&mut self) -> Option<&mut Occupant<A>> {
        match self {
            Self::Taken(occupant) => Some(occupant),
            Self::Empty(_) => None,
        }
    }

    pub(in crate::driver) fn get(&self, id: AgentId) -> Option<&Occupant<A>> {
        self.occupant().filter(|it| it.generation == id.generation)
    }

    pub(in crate::driver) fn get_mut(&mut self, id: AgentId) -> Option<&mut Occupant<A>> {
        self.occupant_mut().filter(|it| it.generation == id.generation)
    }

    pub(super) fn fill(&mut self, agent: Agent, data: A) {
        *self = Self::Taken(Occupant { agent, data, generation: self.generation() });
    }

    /// Takes the agent out, and moves on to the next generation.
    pub(super) fn empty(&mut self) -> Option<Occupant<A>> {
        let generation = self.occupant()?.generation;
        match mem::replace(self, Self::after(generation)) {
            Self::Taken(occupant) => Some(occupant),
            Self::Empty(_) => None,
        }
    }
}
