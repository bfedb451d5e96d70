//! The state that most agents never need, kept out of line so that they do not pay for it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::fault::Faults;
use super::scope::Scope;
use super::sensor::Sensor;
use super::stop::{Order, Stops};
use crate::base::codec::Stored;
use crate::base::id::Birth;
use crate::base::time::{Nanos, Time};
use crate::mailbox::OwnMailbox;
use crate::model::label::{NodeId, Span};
use crate::model::node_map::NodeMap;
use crate::{AgentId, Board, Mailbox, Outcome};

/// What belongs to the agent, whichever tree it runs.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) ledger: RefCell<Ledger>,
    pub(crate) board: OnceCell<Board>,
    pub(crate) mailbox: OnceCell<OwnMailbox>,
    /// Set if the agent was born elsewhere.
    pub(crate) birth: Option<Birth>,
    /// The position in the agent's random stream.
    pub(crate) rolls: Cell<u64>,
    /// Counts the demands for a re-check.
    pub(crate) demands: Cell<u32>,
    /// Whether the next poll must reach every running node. See [`hook::NUDGED`].
    ///
    /// [`hook::NUDGED`]: super::scope::hook::NUDGED
    pub(crate) is_nudged: Cell<bool>,
    /// For each node's identity, how many of its activations have taken an idempotency key.
    pub(crate) activations: RefCell<BTreeMap<u64, u64>>,
    pub(crate) family: RefCell<Option<Box<Family>>>,
}

impl Extras {
    pub(crate) fn board(&self) -> &Board {
        self.board.get_or_init(|| Board::new(None))
    }

    pub(crate) fn mailbox(&self) -> &Mailbox {
        self.mailbox.get_or_init(OwnMailbox::default).deref()
    }

    pub(crate) fn demand_recheck(&self) {
        self.demands.set(self.demands.get().wrapping_add(1));
        self.is_nudged.set(true);
    }

    #[inline]
    pub(crate) fn wants_nudge(&self) -> bool {
        self.is_nudged.get() || !self.ledger.borrow().orders.is_empty()
    }

    pub(crate) fn family<T>(&self, work: impl FnOnce(&mut Family) -> T) -> T {
        work(self.family.borrow_mut().get_or_insert_default())
    }
}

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

    pub(crate) fn note_departure(&mut self, id: AgentId, outcome: Outcome) {
        self.owned.remove(&id);
        if self.departed.len() >= Self::REMEMBERED {
            self.departed.pop_front();
        }
        self.departed.push_back((id, outcome));
    }
}

/// What belongs to the agent's present tree, node by node.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) stops: Stops,
    pub(crate) orders: NodeMap<Order>,
    /// The tests of guards that are watched by a composite.
    pub(crate) sensors: NodeMap<Sensor>,
    pub(crate) faults: Option<Box<Faults>>,
    /// While the agent is observed, the nodes that have been reported as started and not as ended.
    pub(crate) trail: Option<NodeMap<()>>,
    pub(crate) memory: NodeMap<Memory>,
}

/// What a node keeps from one run to the next.
pub(crate) enum Memory {
    Mark(Mark),
    User(Stored),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mark {
    ReadyAt(Time),
    /// Becomes `ReadyAt`, this much later, when the node's run ends in any way.
    ReadyAfterRun(Nanos),
    Finished(Outcome),
}

impl Scope<'_> {
    pub(crate) fn mark(&self, node: NodeId) -> Option<Mark> {
        self.in_ledger(|ledger| match ledger.memory.get(node)? {
            Memory::Mark(mark) => Some(*mark),
            Memory::User(_) => None,
        })
    }

    pub(crate) fn set_mark(&self, node: NodeId, mark: Mark) {
        self.ledger(|ledger| ledger.memory.insert(node, Memory::Mark(mark)));
    }

    /// Clears what the ledger holds for the present run of these nodes, which is over.
    pub(crate) fn forget_run(&self, span: Span) {
        self.in_ledger(|ledger| {
            ledger.stops.clear_in(span);
            ledger.orders.clear_in(span);
            if let Some(faults) = &mut ledger.faults {
                faults.stated.clear_in(span);
            }
            for memory in ledger.memory.values_in(span) {
                if let Memory::Mark(Mark::ReadyAfterRun(length)) = *memory {
                    *memory = Memory::Mark(Mark::ReadyAt(self.now.after(length)));
                }
            }
            Some(())
        });
        // One at a time and outside the borrow, since dropping an async test runs user code.
        while let Some(sensor) = self.in_ledger(|ledger| ledger.sensors.pop_in(span)) {
            drop(sensor);
        }
    }
}
