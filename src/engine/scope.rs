//! What a driver lends a tree for the length of one poll.

use std::cell::Cell;
use std::ops::Deref;
use std::task::Waker;

use tokio::sync::watch;

use super::coast::{CoastCells, Shortcut};
use super::convoy::Convoy;
use super::extras::{Extras, Ledger};
use super::leaf::LeafCells;
use super::loan::{Loan, Subject};
use super::mind::Head;
use super::observers::Observers;
use super::stop::Request;
use crate::base::id::Birth;
use crate::base::random::{draw, unit};
use crate::base::time::{FrameStamp, Nanos, Time};
use crate::model::label::NodeId;
use crate::model::outline::NodeRef;
use crate::{AgentId, Board};

/// What is the same for all agents that are polled together.
pub(crate) struct Tick {
    /// The current frame, from 0.
    pub(crate) frame: u64,
    pub(crate) now: Time,
    pub(crate) dt: Nanos,
    pub(crate) grace: Nanos,
    pub(crate) seed: u64,
    /// See [`Birth::origin`].
    pub(crate) origin: u64,
    /// Counts the times that agents may have been polled. A snapshot holds all up to its mark.
    pub(crate) mark: u64,
    pub(crate) epoch: u64,
    /// The mark of the last durable snapshot, if anyone is keeping them.
    pub(crate) durable: Option<watch::Receiver<u64>>,
    /// Out of line, since every awaited tree has a tick and few have observers.
    pub(crate) observers: Box<Observers>,
    /// Whether any of them wants every agent, rather than chosen ones.
    pub(crate) observes_all: bool,
    pub(crate) preemptions: Cell<u64>,
    pub(crate) expired_graces: Cell<u64>,
    pub(crate) passes_panics_on: bool,
}

impl Default for Tick {
    fn default() -> Self {
        Self {
            frame: 0,
            now: Time::ZERO,
            dt: Nanos::ZERO,
            grace: Nanos(5_000_000_000),
            seed: 0,
            origin: crate::base::random::fresh(),
            mark: 0,
            epoch: 0,
            durable: None,
            observers: Box::default(),
            observes_all: false,
            preemptions: Cell::new(0),
            expired_graces: Cell::new(0),
            passes_panics_on: false,
        }
    }
}

/// Reasons for nodes to leave the fast path.
pub(crate) mod hook {
    /// Events are wanted.
    pub(crate) const OBSERVED: u8 = 1;
    /// Something changed that no waker reported, such as an order given by hand.
    pub(crate) const NUDGED: u8 = 2;
    /// Events and the game's own lines are logged.
    pub(crate) const TRACED: u8 = 4;
    /// A watchdog is timing the leaves.
    pub(crate) const TIMED: u8 = 8;
    /// Either of the reasons to know which node has the thread.
    pub(crate) const FOCUSED: u8 = TRACED | TIMED;
}

/// One agent's surroundings.
pub(crate) struct Scope<'a> {
    pub(crate) loan: Loan<'a>,
    pub(crate) tick: &'a Tick,
    pub(super) subject: Subject<'a>,
    /// The agent's own clock, and the time that this turn stands for.
    pub(crate) now: Time,
    pub(crate) dt: Nanos,
    pub(crate) frame: FrameStamp,
    pub(crate) hooks: Cell<u8>,
    /// Set while state is changed silently, as when it is dropped to live on elsewhere.
    pub(crate) is_silent: Cell<bool>,
    pub(crate) leaf: LeafCells,
    pub(crate) coast: CoastCells,
    pub(crate) convoy: Convoy<'a>,
    /// The last node to run user code.
    pub(crate) node: Cell<NodeId>,
    /// The request that the present work winds down for.
    pub(crate) request: Cell<Option<Request>>,
    /// The grace period, where a node has overridden the tick's.
    pub(crate) grace: Cell<Option<Nanos>>,
    wake_at: Cell<Time>,
}

impl<'a> Scope<'a> {
    #[inline(always)]
    pub(crate) fn new(loan: Loan<'a>, tick: &'a Tick, agent: AgentId, head: &'a Head) -> Self {
        Self {
            loan,
            tick,
            subject: Subject::new(head),
            now: tick.now,
            dt: tick.dt,
            frame: FrameStamp::of(tick.frame),
            hooks: Cell::new(0),
            is_silent: Cell::new(false),
            leaf: LeafCells::default(),
            coast: CoastCells::default(),
            convoy: Convoy::alone(agent),
            node: Cell::new(NodeId::ROOT),
            request: Cell::new(None),
            grace: Cell::new(None),
            wake_at: Cell::new(Time::NEVER),
        }
    }

    /// Runs user code on agent and world, with `node` to blame for a panic.
    #[inline(always)]
    pub(crate) fn lend_to<A: 'static, W: 'static, T>(
        &self,
        node: NodeId,
        work: impl FnOnce(&mut A, &mut W) -> T,
    ) -> T {
        self.node.set(node);
        self.lend(work)
    }

    /// Like [`lend_to`](Self::lend_to), for the node that the scope names already.
    #[inline(always)]
    pub(crate) fn lend<A: 'static, W: 'static, T>(
        &self,
        work: impl FnOnce(&mut A, &mut W) -> T,
    ) -> T {
        let lent = self.loan.lend(work);
        lent.unwrap_or_else(|refusal| refusal.panic::<A, W>())
    }

    /// Asks to be polled no later than the first frame at or after `time`.
    #[inline]
    pub(crate) fn wake_at(&self, time: Time) {
        self.wake_at.set(self.wake_at.get().min(time));
    }

    #[inline]
    pub(crate) fn wake_next_frame(&self) {
        self.wake_at.set(Time::NEXT_FRAME);
    }

    #[inline(always)]
    pub(crate) fn has_wake_time(&self) -> bool {
        self.wake_at.get() != Time::NEVER
    }

    /// Returns the earliest time that was asked for. No leaf coasts after this poll.
    #[inline]
    pub(crate) fn replace_wake_time(&self, time: Time) -> Time {
        let asked = self.wake_at.replace(time);
        if self.coast.decline() { Time::NEXT_FRAME } else { asked }
    }

    /// Ends a poll that left the tree pending. Returns when to poll it again, and a leaf to poll on
    /// each frame until then.
    #[inline(always)]
    pub(crate) fn take_plan(&self) -> (Time, Option<Shortcut>) {
        // A user's composite may have raised one, and a sweep reuses the scope.
        self.hooks.set(0);
        let is_busy = self.wake_at.get() == Time::NEXT_FRAME;
        match if is_busy { None } else { self.coast.accept() } {
            Some(shortcut) => (self.wake_at.replace(Time::NEVER), Some(shortcut)),
            None => (self.replace_wake_time(Time::NEVER), None),
        }
    }

    /// Whether `deadline` has come. If not, asks to be woken for it.
    #[inline]
    pub(crate) fn has_reached(&self, deadline: Time) -> bool {
        let reached = self.now >= deadline;
        if !reached {
            self.wake_at(deadline);
        }
        reached
    }

    #[inline]
    pub(crate) fn is_hooked(&self) -> bool {
        self.hooks.get() != 0
    }

    #[inline]
    pub(crate) fn is_nudged(&self) -> bool {
        self.hooks.get() & hook::NUDGED != 0
    }

    pub(crate) fn node_ref(&self, node: NodeId) -> NodeRef {
        NodeRef::new(&self.tree.outline, node)
    }

    /// The agent's extras, made on first need.
    pub(crate) fn extras(&self) -> &'a Extras {
        self.head().extras.get_or_init(Box::default)
    }

    /// Works on the ledger, making it if need be. `work` must run no user code.
    pub(crate) fn ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> T) -> T {
        work(&mut self.extras().ledger.borrow_mut())
    }

    /// Like [`ledger`](Self::ledger), for work that an empty ledger makes moot.
    #[inline]
    pub(crate) fn in_ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> Option<T>) -> Option<T> {
        work(&mut self.extras.get()?.ledger.borrow_mut())
    }

    /// The agent's board, if it has used one.
    pub(crate) fn existing_board(&self) -> Option<&'a Board> {
        self.head().extras.get()?.board.get()
    }

    pub(crate) fn birth(&self) -> Birth {
        let moved = self.extras.get().and_then(|extras| extras.birth);
        moved.unwrap_or(Birth { origin: self.tick.origin, seed: self.tick.seed, id: self.agent() })
    }

    /// The agent's next random bits, without using them up.
    pub(crate) fn peek_bits(&self) -> u64 {
        let Birth { seed, id, .. } = self.birth();
        let position = self.extras.get().map_or(0, |extras| extras.rolls.get());
        draw(draw(seed, id.into()), position)
    }

    pub(crate) fn roll_bits(&self) -> u64 {
        let (bits, rolls) = (self.peek_bits(), &self.extras().rolls);
        rolls.set(rolls.get().wrapping_add(1));
        bits
    }

    /// The agent's next random number in `0.0..1.0`.
    pub(crate) fn roll(&self) -> f64 {
        unit(self.roll_bits())
    }
}

impl Deref for Scope<'_> {
    type Target = Head;

    #[inline(always)]
    fn deref(&self) -> &Head {
        self.head()
    }
}

/// The scope, and the waker of whatever is being polled in it.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) waker: &'a Waker,
}

impl<'a> Deref for Turn<'a> {
    type Target = Scope<'a>;

    #[inline(always)]
    fn deref(&self) -> &Scope<'a> {
        self.scope
    }
}

/// Runs `work` with `cell` set to `value`. A panic ends the agent, so nothing is restored then.
#[inline]
pub(crate) fn with_value<V, T>(cell: &Cell<V>, value: V, work: impl FnOnce() -> T) -> T {
    let outer = cell.replace(value);
    let result = work();
    cell.set(outer);
    result
}
