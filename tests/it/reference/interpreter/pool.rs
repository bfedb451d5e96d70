//! The pool that a case's limits share. It has one place.

use arborway::AgentId;

use super::scope::Scope;
use crate::generate::spec::Tag;

#[derive(Default)]
pub(super) struct Pool {
    holders: Vec<(AgentId, Tag)>,
    queue: Vec<(AgentId, Tag)>,
}

impl Pool {
    pub(super) fn has_room(&self) -> bool {
        self.holders.is_empty()
    }
}

/// The place, or a spot in the queue.
pub(super) struct Place<'a>((AgentId, Tag), &'a Scope);

impl<'a> Place<'a> {
    /// A limit whose child was started by hand `insists`, and is let in beside whoever is there.
    pub(super) fn claim(node: Tag, insists: bool, scope: &'a Scope) -> Self {
        let pool = &mut *scope.world.pool.borrow_mut();
        let list = if insists || pool.has_room() { &mut pool.holders } else { &mut pool.queue };
        list.push((scope.id, node));
        Self((scope.id, node), scope)
    }

    pub(super) fn is_held(&self) -> bool {
        self.1.world.pool.borrow().holders.contains(&self.0)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let pool = &mut *self.1.world.pool.borrow_mut();
        pool.holders.retain(|claim| *claim != self.0);
        pool.queue.retain(|claim| *claim != self.0);
        if pool.has_room() && !pool.queue.is_empty() {
            pool.holders.push(pool.queue.remove(0));
            self.1.is_woken.set(true);
        }
    }
}
