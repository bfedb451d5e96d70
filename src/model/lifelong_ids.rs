//! What a stage keeps to go from an agent's id to its lifelong id, and back.
//!
//! An agent that was spawned there in the first term needs nothing, so most stages have none of this.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;

use super::agent_id::AgentId;
use super::lifelong_id::{LifelongId, Term};
use crate::base::random::fresh;

/// In a cell, since leaves spawn agents.
#[derive(Default)]
pub(crate) struct LifelongIds(Option<Box<RefCell<Tables>>>);

#[derive(Default)]
struct Tables {
    /// That of agents that are spawned now.
    term: Term,
    /// By slot. Those past the end are 0.
    terms: Vec<Term>,
    /// The agents that were spawned on another stage.
    imported: HashMap<AgentId, LifelongId>,
    places: HashMap<LifelongId, AgentId>,
}

impl Tables {
    fn set_term(&mut self, id: AgentId, term: Term) {
        if id.index() >= self.terms.len() {
            self.terms.resize(id.index() + 1, 0);
        }
        self.terms[id.index()] = term;
    }
}

impl LifelongIds {
    #[inline]
    fn tables(&self) -> Option<RefMut<'_, Tables>> {
        self.0.as_ref().map(|tables| tables.borrow_mut())
    }

    /// From now on, agents get lifelong ids that no other history of this stage gives out.
    pub(crate) fn begin_term(&mut self) {
        self.0.get_or_insert_default().get_mut().term = (fresh() as Term).max(1);
    }

    #[inline]
    pub(crate) fn note_spawn(&self, id: AgentId) {
        if let Some(tables) = self.tables().as_deref_mut() {
            tables.set_term(id, tables.term);
        }
    }

    /// `imported` is the agent's lifelong id, if it was spawned on another stage.
    pub(crate) fn note_restore(&mut self, id: AgentId, term: Term, imported: Option<LifelongId>) {
        if self.0.is_some() || term != 0 || imported.is_some() {
            let tables = self.0.get_or_insert_default().get_mut();
            tables.set_term(id, term);
            tables.imported.extend(imported.map(|lifelong| (id, lifelong)));
            tables.places.extend(imported.map(|lifelong| (lifelong, id)));
        }
    }

    #[inline]
    pub(crate) fn note_exit(&self, id: AgentId) {
        if let Some(mut tables) = self.tables()
            && let Some(lifelong) = tables.imported.remove(&id)
            // A snapshot may have been imported twice.
            && tables.places.get(&lifelong) == Some(&id)
        {
            tables.places.remove(&lifelong);
        }
    }

    /// The stage has only this many slots left.
    pub(crate) fn shrink(&self, slots: usize) {
        if let Some(mut tables) = self.tables() {
            tables.terms.truncate(slots);
            tables.terms.shrink_to_fit();
            tables.imported.shrink_to_fit();
            tables.places.shrink_to_fit();
        }
    }

    /// The term in which an agent that is there was spawned.
    #[inline]
    pub(crate) fn term_of(&self, id: AgentId) -> Term {
        self.tables().and_then(|tables| tables.terms.get(id.index()).copied()).unwrap_or(0)
    }

    /// That of an agent that is on the stage of this `origin`.
    pub(crate) fn get(&self, origin: u64, id: AgentId) -> LifelongId {
        let imported = self.tables().and_then(|tables| tables.imported.get(&id).copied());
        imported.unwrap_or_else(|| LifelongId::new(origin, self.term_of(id), id))
    }

    pub(crate) fn find(
        &self,
        origin: u64,
        wanted: LifelongId,
        is_there: impl FnOnce(AgentId) -> bool,
    ) -> Option<AgentId> {
        if is_there(wanted.first) && self.get(origin, wanted.first) == wanted {
            return Some(wanted.first);
        }
        self.tables()?.places.get(&wanted).copied()
    }
}
