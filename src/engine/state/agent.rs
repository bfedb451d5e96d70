//! What belongs to an agent whichever tree it runs. Most agents need none of it, and pay two words.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::collections::BTreeMap;

use super::exits::AwaitedExits;
use super::tables::NodeTables;
use crate::base::prefetch::prefetch_value;
use crate::mailbox::OwnMailbox;
use crate::model::agent_id::Birth;
use crate::model::family::Family;
use crate::{Board, Mailbox, SharedBoard};

#[derive(Default)]
pub(crate) struct AgentState {
    /// The parent that its own board would have. Until it has one, it reads and writes here.
    shared: Option<SharedBoard>,
    extras: OnceCell<Box<Extras>>,
}

/// What games commonly use, in five words.
#[derive(Default)]
pub(crate) struct Extras {
    board: OnceCell<Board>,
    pub(crate) mailbox: OnceCell<OwnMailbox>,
    /// The position in the agent's random stream.
    pub(crate) rolls: Cell<u64>,
    /// Counts the demands for a re-check.
    pub(crate) demands: Cell<u32>,
    /// Whether the next poll must reach every running node.
    pub(crate) wants_full_poll: Cell<bool>,
    /// Whether it was restored with a record of these, so that it is saved alike.
    pub(crate) was_saved: Cell<bool>,
    rare: OnceCell<Box<Rare>>,
}

#[derive(Default)]
struct Rare {
    tables: OnceCell<Box<RefCell<NodeTables>>>,
    lasting: OnceCell<Box<RefCell<Lasting>>>,
    exits: OnceCell<Box<RefCell<AwaitedExits>>>,
}

/// Where an agent is from, and what it has done that outlasts its trees.
#[derive(Clone, Default)]
pub(crate) struct Lasting {
    /// Set if the agent was born elsewhere.
    pub(crate) birth: Option<Birth>,
    /// For each node's identity, how many of its activations have taken an idempotency key.
    pub(crate) activations: BTreeMap<u64, u64>,
    pub(crate) family: Option<Family>,
    /// Why the zone that it was last sent to has sent it back. It is not saved, so a crash can cost
    /// one more try.
    pub(crate) refusal: Option<String>,
}

impl AgentState {
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        self.shared.as_ref().inspect(|shared| shared.prefetch());
        self.existing_extras().into_iter().for_each(prefetch_value);
    }

    #[inline(always)]
    pub(crate) fn prefetch_through_extras(&self) {
        self.existing_own_board().inspect(|board| board.prefetch());
        self.existing_mailbox().inspect(|mailbox| mailbox.prefetch());
    }

    #[inline]
    pub(crate) fn existing_extras(&self) -> Option<&Extras> {
        self.extras.get().map(Box::as_ref)
    }

    pub(crate) fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    /// Works on the tables, making them if need be. `work` must run no user code.
    pub(crate) fn tables<T>(&self, work: impl FnOnce(&mut NodeTables) -> T) -> T {
        let rare = self.extras().rare.get_or_init(Box::default);
        work(&mut rare.tables.get_or_init(Box::default).borrow_mut())
    }

    /// Like [`tables`](Self::tables), for work that empty ones make moot.
    #[inline(always)]
    pub(crate) fn in_tables<T>(
        &self,
        work: impl FnOnce(&mut NodeTables) -> Option<T>,
    ) -> Option<T> {
        work(&mut self.existing_extras()?.rare.get()?.tables.get()?.borrow_mut())
    }

    pub(crate) fn existing_tables(&self) -> Option<Ref<'_, NodeTables>> {
        Some(self.existing_extras()?.rare.get()?.tables.get()?.borrow())
    }

    pub(crate) fn lasting<T>(&self, work: impl FnOnce(&mut Lasting) -> T) -> T {
        let rare = self.extras().rare.get_or_init(Box::default);
        work(&mut rare.lasting.get_or_init(Box::default).borrow_mut())
    }

    #[inline]
    pub(crate) fn in_lasting<T>(&self, work: impl FnOnce(&mut Lasting) -> Option<T>) -> Option<T> {
        work(&mut self.existing_extras()?.rare.get()?.lasting.get()?.borrow_mut())
    }

    pub(crate) fn family<T>(&self, work: impl FnOnce(&mut Family) -> T) -> T {
        self.lasting(|lasting| work(lasting.family.get_or_insert_default()))
    }

    #[inline]
    pub(crate) fn in_family<T>(&self, work: impl FnOnce(&mut Family) -> T) -> Option<T> {
        self.in_lasting(|lasting| lasting.family.as_mut().map(work))
    }

    pub(crate) fn exits<T>(&self, work: impl FnOnce(&mut AwaitedExits) -> T) -> T {
        let rare = self.extras().rare.get_or_init(Box::default);
        work(&mut rare.exits.get_or_init(Box::default).borrow_mut())
    }

    #[inline]
    pub(crate) fn in_exits<T>(&self, work: impl FnOnce(&mut AwaitedExits) -> T) -> Option<T> {
        Some(work(&mut self.existing_extras()?.rare.get()?.exits.get()?.borrow_mut()))
    }

    /// One that is made now is shown to `on_new`.
    pub(crate) fn mailbox(&self, on_new: impl FnOnce(&Mailbox)) -> &Mailbox {
        self.extras().mailbox.get_or_init(|| {
            let mailbox = OwnMailbox::default();
            on_new(&mailbox);
            mailbox
        })
    }

    pub(crate) fn existing_mailbox(&self) -> Option<&OwnMailbox> {
        self.existing_extras()?.mailbox.get()
    }

    #[inline]
    pub(crate) fn demands(&self) -> u32 {
        self.existing_extras().map_or(0, |extras| extras.demands.get())
    }

    pub(crate) fn demand_recheck(&self) {
        self.extras().demands.update(|count| count.wrapping_add(1));
        self.extras().wants_full_poll.set(true);
    }

    /// Whether a poll must reach every running node, after a demand or an order.
    #[inline]
    pub(crate) fn wants_full_poll(&self) -> bool {
        self.existing_extras().is_some_and(|extras| extras.wants_full_poll.get())
            || self.has_orders()
    }

    #[inline]
    pub(crate) fn has_orders(&self) -> bool {
        self.in_tables(|tables| Some(!tables.orders.is_empty())) == Some(true)
    }

    pub(crate) fn has_other_trees(&self) -> bool {
        self.in_tables(|tables| Some(tables.has_other_trees)) == Some(true)
    }

    #[inline]
    pub(crate) fn take_full_poll(&self) -> bool {
        let wants = self.wants_full_poll();
        if wants {
            self.extras().wants_full_poll.set(false);
        }
        wants
    }
}

/// # The board
impl AgentState {
    #[inline]
    pub(crate) fn existing_own_board(&self) -> Option<&Board> {
        self.existing_extras()?.board.get()
    }

    /// The first board that a read looks at.
    #[inline]
    pub(crate) fn nearest_board(&self) -> Option<&Board> {
        self.existing_own_board().or(self.shared.as_deref())
    }

    /// The agent's own board. One that is made now is shown to `on_new`.
    pub(crate) fn own_board(&self, on_new: impl FnOnce(&Board)) -> &Board {
        self.extras().board.get_or_init(|| {
            let board = Board::new(None);
            board.set_parent(self.shared.as_ref());
            on_new(&board);
            board
        })
    }

    /// The parent of the agent's board.
    pub(crate) fn shared_board(&self) -> Option<SharedBoard> {
        self.existing_own_board().map_or_else(|| self.shared.clone(), Board::parent)
    }

    /// That parent, if the agent has no board of its own.
    #[inline]
    pub(crate) fn sole_shared_board(&self) -> Option<&SharedBoard> {
        self.shared.as_ref().filter(|_| self.existing_own_board().is_none())
    }

    /// The agent must watch no keys.
    pub(crate) fn set_shared_board(&mut self, shared: Option<&SharedBoard>) {
        self.shared = match self.existing_own_board() {
            Some(own) => {
                own.set_parent(shared);
                None
            }
            None => shared.cloned(),
        };
    }
}
