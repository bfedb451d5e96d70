//! What a walk of the tree leaves for the frames that follow.
//!
//! A *walk* polls a tree from its root. A node that would do the same thing on the next walk, such
//! as a leaf that takes a step or a guard that runs its test, asks for a *direct poll* instead. The
//! driver then polls only those nodes, in the order of a walk, until one has news or the agent is
//! woken. The tree then *catches up*: it is walked down to that node, which repeats its answer
//! instead of running again. So no rule can tell that it was left out.

use std::cell::Cell;
use std::ops::ControlFlow;

use super::agent::AgentRef;
use crate::Outcome;
use crate::base::time::Time;
use crate::model::node_id::{NodeId, Span};

/// How a poll of one node went.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Polled {
    Ended(Outcome),
    /// It wants the next frame.
    Busy,
    /// It has arranged to be woken.
    #[default]
    Waiting,
}

/// A node's level as a bit, or zero if it cannot be polled directly.
#[derive(Clone, Copy)]
pub(crate) struct Levels(pub(crate) u32);

impl Levels {
    pub(crate) const NONE: Self = Self(0);
}

/// When an agent is to be polled next. It fits two registers.
#[derive(Clone, Copy)]
pub(crate) enum NextPoll {
    /// On the next frame. Its timer stays as it is.
    Frame,
    /// On the next frame, and its timer is set.
    FrameAndAt(Time),
    At(Time),
}

impl NextPoll {
    #[inline(always)]
    pub(crate) fn new(is_busy: bool, timer: Time) -> Self {
        if is_busy { Self::FrameAndAt(timer) } else { Self::At(timer) }
    }

    #[inline(always)]
    pub(crate) fn at(time: Time) -> Self {
        if time == Time::NEXT_FRAME { Self::Frame } else { Self::At(time) }
    }

    #[inline(always)]
    pub(crate) fn is_busy(self) -> bool {
        !matches!(self, Self::At(_))
    }

    #[inline(always)]
    pub(crate) fn timer(self) -> Option<Time> {
        match self {
            Self::Frame => None,
            Self::FrameAndAt(time) | Self::At(time) => Some(time),
        }
    }

    pub(crate) fn time(self) -> Time {
        self.timer().filter(|_| !self.is_busy()).unwrap_or(Time::NEXT_FRAME)
    }
}

/// What the nodes have asked for in this turn. It is blank between turns.
pub(crate) struct Plan {
    walk_at: Cell<Time>,
    look_at: Cell<Time>,
    busy: Cell<u32>,
    timed: Cell<u32>,
    keys: Cell<u16>,
    has_unseen_keys: Cell<bool>,
    needs_walks: Cell<bool>,
    /// While the tree catches up, the node that it is to reach and what that is to repeat.
    repeat: Cell<Option<(NodeId, Polled)>>,
}

impl Default for Plan {
    #[inline(always)]
    fn default() -> Self {
        Self {
            walk_at: Cell::new(Time::NEVER),
            look_at: Cell::new(Time::NEVER),
            busy: Cell::new(0),
            timed: Cell::new(0),
            keys: Cell::new(0),
            has_unseen_keys: Cell::new(false),
            needs_walks: Cell::new(false),
            repeat: Cell::new(None),
        }
    }
}

impl Plan {
    /// Asks for a walk no later than the first frame at or after `time`.
    #[inline(always)]
    pub(crate) fn walk_at(&self, time: Time) {
        self.walk_at.set(self.walk_at.get().min(time));
    }

    /// Gives the earliest time for a walk that was asked for.
    #[inline]
    pub(crate) fn replace_walk_time(&self, time: Time) -> Time {
        self.walk_at.replace(time)
    }

    /// Asks for a direct poll on every frame.
    #[inline(always)]
    pub(crate) fn poll_every_frame(&self, Levels(level): Levels) {
        self.busy.update(|busy| busy | level);
        if level == 0 {
            self.walk_at.set(Time::NEXT_FRAME);
        }
    }

    /// Asks for a direct poll no later than the first frame at or after `time`.
    #[inline(always)]
    pub(crate) fn poll_at(&self, Levels(level): Levels, time: Time) {
        self.timed.update(|timed| timed | level);
        if level == 0 { self.walk_at(time) } else { self.look_again_at(time) }
    }

    /// The same, in a direct poll.
    #[inline(always)]
    pub(crate) fn look_again_at(&self, time: Time) {
        self.look_at.set(self.look_at.get().min(time));
    }

    /// The nodes on these levels have been stopped since they asked.
    #[inline]
    pub(crate) fn withdraw(&self, Levels(levels): Levels) {
        self.busy.update(|busy| busy & !levels);
        self.timed.update(|timed| timed & !levels);
        // The time may have been theirs, which only another walk can tell.
        if self.walk_at.get() != Time::NEVER {
            self.require_walks();
        }
    }

    /// Has every poll that is asked for be a walk, for a node that must be there to see it.
    #[inline]
    pub(crate) fn require_walks(&self) {
        self.needs_walks.set(true);
    }

    #[inline]
    pub(crate) fn keep_watching(&self, keys: u16) {
        self.keys.update(|known| known | keys);
    }

    /// A key has changed that a node is to look at on the next frame.
    pub(crate) fn note_unseen_keys(&self) {
        self.has_unseen_keys.set(true);
        self.walk_at.set(Time::NEXT_FRAME);
    }

    /// Whether the walk is on its way to a node that has had this frame's turn already.
    #[inline(always)]
    pub(crate) fn is_catching_up(&self) -> bool {
        self.repeat.get().is_some()
    }

    /// Ends the direct poll of `node`. Breaks if the tree must catch up: the node has news, or has
    /// disturbed what the rest of the tree waits for.
    #[inline(always)]
    pub(crate) fn go_on_directly(
        &self,
        node: NodeId,
        polled: Polled,
        is_news: bool,
        agent: &AgentRef<'_>,
    ) -> ControlFlow<()> {
        if !is_news && self.walk_at.get() != Time::NEVER {
            std::hint::cold_path();
            if self.walk_at.get() >= agent.cells.header().walk_at() {
                self.walk_at.set(Time::NEVER);
            }
        }
        if is_news || self.walk_at.get() != Time::NEVER || agent.is_woken() {
            self.repeat.set(Some((node, polled)));
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    /// What `node` is to repeat, if the tree has now caught up with it.
    #[inline(always)]
    pub(crate) fn take_repeat(&self, node: NodeId) -> Option<Polled> {
        let (_, polled) = self.repeat.get().filter(|&(known, _)| known == node)?;
        self.repeat.set(None);
        Some(polled)
    }

    /// Whether a walk that is catching up passes over a subtree, which has had its turn. If so,
    /// what that asked for on the last walk stands.
    #[cold]
    pub(crate) fn passes_over(
        &self,
        span: Span,
        Levels(levels): Levels,
        agent: &AgentRef<'_>,
    ) -> bool {
        let passes = self.repeat.get().is_some_and(|(node, _)| !span.contains(node));
        if passes {
            let header = agent.cells.header();
            self.walk_at(header.walk_at());
            self.keep_watching(header.keys.get());
            self.busy.update(|busy| busy | header.busy.get() & levels);
            if header.timed.get() & levels != 0 {
                // Only those nodes know their times, so they are asked.
                self.poll_at(Levels(header.timed.get() & levels), Time::NEXT_FRAME);
            }
        }
        passes
    }

    /// A direct poll has walked a subtree to its end, so what that asked for is moot.
    pub(crate) fn forget_subtree(&self) {
        let look_at = self.look_at.get();
        self.clear();
        self.look_at.set(look_at);
    }

    /// Ends the direct polls of a turn in which the agent's timer was due.
    #[inline(always)]
    pub(crate) fn take_look_time(&self) -> Time {
        self.look_at.replace(Time::NEVER)
    }

    /// Ends a walk that left the tree pending.
    #[inline(always)]
    pub(crate) fn finish(&self, agent: &AgentRef<'_>) -> NextPoll {
        debug_assert!(!self.is_catching_up(), "the tree did not reach the node that had news");
        let (header, walk_at) = (agent.cells.header(), self.walk_at.get());
        let (busy, first) = (self.busy.get(), walk_at.min(self.look_at.get()));
        let next = if self.needs_walks.get() || walk_at == Time::NEXT_FRAME {
            header.set_plan(Time::NEXT_FRAME, 0, 0);
            NextPoll::at(if busy == 0 { first } else { Time::NEXT_FRAME })
        } else {
            header.set_plan(walk_at, busy, self.timed.get());
            NextPoll::new(busy != 0, first)
        };
        header.set_news(self.has_unseen_keys.get());
        let unneeded = header.keys.get() & !self.keys.get();
        self.clear();
        if unneeded != 0 {
            agent.unwatch(unneeded);
        }
        next
    }

    #[inline(always)]
    pub(crate) fn clear(&self) {
        self.walk_at.set(Time::NEVER);
        self.look_at.set(Time::NEVER);
        self.busy.set(0);
        self.timed.set(0);
        self.keys.set(0);
        self.has_unseen_keys.set(false);
        self.needs_walks.set(false);
        self.repeat.set(None);
    }
}
