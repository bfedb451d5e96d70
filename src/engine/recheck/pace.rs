//! How often a node looks again at something.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::task::Poll;

use crate::Outcome;
use crate::base::Name;
use crate::base::time::{Nanos, Time};
use crate::engine::context::plan::{Levels, Polled};
use crate::engine::context::setting::{Reader, Setting};
use crate::engine::context::turn::Turn;
use crate::engine::state::sensor::LastLook;
use crate::engine::walk::active::Active;
use crate::model::node_id::NodeId;
use crate::model::stop::StopCause;

/// When a look is due. There is never more than one in a frame.
#[derive(Clone, Debug)]
pub(crate) enum Pace {
    /// Zero is every frame.
    Every(Nanos),
    /// At an interval that is read, for this node, at each look. It must be bound.
    Tuned(Reader<Nanos>, NodeId),
    /// Whenever one of these keys has changed. It must be bound.
    Keys(Keys),
    /// Not even on demand.
    Never,
}

#[derive(Clone, Debug)]
pub(crate) struct Keys {
    pub(crate) names: Arc<[Name]>,
    /// Their bits among the tree's watched keys, or else the node that watches them by itself.
    pub(crate) watch: Result<u16, NodeId>,
}

impl Keys {
    /// Watches them, and gives their stamp.
    fn watch(&self, turn: Turn<'_>) -> u64 {
        let agent = turn.agent();
        match self.watch {
            Ok(bits) => {
                let header = agent.cells.header();
                // A watch lasts until it wakes the agent.
                if header.keys.get() & bits != bits || header.has_news() || agent.is_woken() {
                    agent.watch(&self.names, bits);
                }
            }
            Err(node) => agent.watch_for(node, &self.names, turn.waker),
        }
        if self.names.is_empty() { 0 } else { agent.board().stamp(&self.names) }
    }
}

impl Pace {
    pub(crate) const EVERY_FRAME: Self = Self::Every(Nanos::ZERO);
    /// Only when a look is demanded.
    pub(crate) const ON_DEMAND: Self = Self::Every(Nanos::ENDLESS);

    pub(crate) fn every(interval: Setting<Nanos>) -> Self {
        match interval {
            Setting::Fixed(interval) => Self::Every(interval),
            Setting::Tuned(reader) => Self::Tuned(reader, NodeId::ROOT),
        }
    }

    pub(crate) fn keys(names: Arc<[Name]>) -> Self {
        Self::Keys(Keys { names, watch: Err(NodeId::ROOT) })
    }

    #[inline(always)]
    fn is_every_frame(&self) -> bool {
        matches!(self, Self::Every(Nanos::ZERO))
    }

    /// Blames the node if a look is due and its interval cannot be read. Call it before a look.
    #[inline(always)]
    pub(crate) fn check(&self, look: LastLook, turn: Turn<'_>) -> Outcome {
        match self {
            Self::Tuned(reader, node) if self.is_due(look, turn) => {
                reader.read(*node, &turn).map(drop).map_err(|_| turn.blame_node(*node))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn is_due(&self, look: LastLook, turn: Turn<'_>) -> bool {
        // While the tree catches up, any change was made after the look would have been.
        let last = look.frame;
        last != turn.frame
            && !turn.plan.is_catching_up()
            && (self.is_every_frame() || self.has_news(look, turn))
    }

    /// Whether to look now. If so, the look counts as taken.
    #[inline(always)]
    pub(crate) fn take_look(&self, look: &mut LastLook, turn: Turn<'_>) -> bool {
        let is_due = self.is_due(*look, turn);
        if is_due {
            self.note_look(look, turn);
        }
        is_due
    }

    /// The same in a direct poll, where a change of keys would have woken the agent instead.
    #[inline(always)]
    pub(crate) fn take_look_directly(&self, look: &mut LastLook, turn: Turn<'_>) -> bool {
        let Self::Every(interval) = *self else { return false };
        if interval == Nanos::ZERO {
            let last = look.frame;
            look.frame = turn.frame;
            return last != turn.frame;
        }
        // A demand would have had the tree walked, so the count stands.
        let (next, demands) = look.schedule();
        let is_due = turn.now >= next && { look.frame } != turn.frame;
        if is_due {
            look.frame = turn.frame;
            look.set_schedule(turn.now.after(interval), demands);
        }
        turn.plan.look_again_at(look.schedule().0);
        is_due
    }

    /// Notes a look that is about to be taken, due or not.
    #[inline(always)]
    pub(crate) fn note_look(&self, look: &mut LastLook, turn: Turn<'_>) {
        look.frame = turn.frame;
        match self {
            Self::Never | Self::Every(Nanos::ZERO) => {}
            Self::Every(interval) => {
                look.set_schedule(turn.now.after(*interval), turn.state().demands())
            }
            Self::Tuned(reader, node) => {
                look.set_schedule(next_tuned_look(reader, *node, turn), turn.state().demands())
            }
            Self::Keys(keys) => {
                look.set_stamp(keys.watch(turn));
                if turn.has_findings() {
                    // The answer may be a re-check's, from before the writes that it went on to make.
                    look.forget_keys();
                }
            }
        }
    }

    /// Counts the interval from now, for a look that took time. A demand made meanwhile stands.
    pub(crate) fn note_answer(&self, look: &mut LastLook, turn: Turn<'_>) {
        let (_, demands) = look.schedule();
        self.note_look(look, turn);
        if let Self::Every(_) | Self::Tuned(..) = self {
            look.set_schedule(look.schedule().0, demands);
        }
    }

    /// Notes a choice that was made earlier in this poll, perhaps without a look at everything. So
    /// it puts off no look that is on its way, and a demand made in this poll stands.
    pub(crate) fn note_choice(&self, look: &mut LastLook, turn: Turn<'_>) {
        let promised = Some(look.schedule().0).filter(|&next| next > turn.now);
        self.note_look(look, turn);
        let (next, demands) = look.schedule();
        let extras = turn.state().existing_extras();
        let has_new_demand = extras.is_some_and(|extras| extras.wants_full_poll.get());
        look.set_schedule(promised.unwrap_or(next), demands.saturating_sub(has_new_demand.into()));
    }

    /// Asks to be polled for the next look, directly if the node has a `level`. Call it whenever the
    /// node stays pending.
    #[inline]
    pub(crate) fn sleep(&self, look: LastLook, level: Levels, turn: Turn<'_>) {
        match self {
            Self::Never => {}
            Self::Every(Nanos::ZERO) => turn.plan.poll_every_frame(level),
            Self::Keys(keys) => {
                turn.plan.keep_watching(keys.watch.unwrap_or(0));
                if self.has_news(look, turn) {
                    turn.plan.note_unseen_keys();
                }
            }
            _ if self.has_news(look, turn) => turn.wake_next_frame(),
            Self::Tuned(..) => turn.wake_at(look.schedule().0),
            Self::Every(_) => turn.plan.poll_at(level, look.schedule().0),
        }
    }

    #[inline]
    fn has_news(&self, look: LastLook, turn: Turn<'_>) -> bool {
        match (self, look.stamp()) {
            (Self::Never, _) => false,
            (Self::Every(_) | Self::Tuned(..), _) => {
                let (next, demands): (Time, _) = look.schedule();
                turn.now >= next || demands != turn.state().demands()
            }
            (Self::Keys(_), None) => true,
            (Self::Keys(keys), Some(seen)) => keys.watch(turn) != seen,
        }
    }

    /// Whether the node has a look due and `objects` to its running child, or did in a direct poll.
    #[inline(always)]
    pub(crate) fn objects(
        &self,
        look: &mut LastLook,
        node: &mut Active<'_>,
        objects: impl FnOnce(&mut Active<'_>) -> bool,
    ) -> bool {
        match node.plan.take_repeat(node.id()) {
            Some(polled) => polled != Polled::Busy,
            None => self.take_look(look, node.turn) && objects(node),
        }
    }

    /// A re-check. If the node [objects](Self::objects), its children are stopped, for the cause
    /// that `objection` gives. Gives the cause, once they have ended.
    #[inline(always)]
    pub(crate) fn recheck(
        &self,
        look: &mut LastLook,
        node: &mut Active<'_>,
        within: &Setting<Nanos>,
        objection: impl FnOnce(&mut Active<'_>) -> Option<StopCause>,
    ) -> Poll<Option<StopCause>> {
        let is_broken = node.own_request().is_none() && self.check(*look, node.turn).is_err();
        let mut cause = if is_broken { StopCause::Error } else { StopCause::Reconsidered };
        let objects = |node: &mut Active<'_>| objection(node).inspect(|&it| cause = it).is_some();
        let is_leaving =
            is_broken || node.own_request().is_some() || self.objects(look, node, objects);
        if is_leaving { node.ask_within(cause, within).map(Some) } else { Poll::Ready(None) }
    }

    /// The same in a direct poll, which leaves the stop to the walk that follows.
    #[inline(always)]
    pub(crate) fn recheck_directly(
        &self,
        look: &mut LastLook,
        node: &mut Active<'_>,
        objects: impl FnOnce(&mut Active<'_>) -> bool,
    ) -> ControlFlow<()> {
        if !self.take_look_directly(look, node.turn) {
            return ControlFlow::Continue(());
        }
        let objects = objects(node);
        node.go_on_directly(
            node.id(),
            if objects { Polled::Waiting } else { Polled::Busy },
            objects,
        )
    }
}

/// An interval that cannot be read makes the next look due at once, so that it is [checked](Pace::check).
#[inline(never)]
fn next_tuned_look(reader: &Reader<Nanos>, node: NodeId, turn: Turn<'_>) -> Time {
    let interval = reader.read(node, &turn).inspect_err(|_| _ = turn.retract_cause(node));
    turn.now.after(interval.unwrap_or(Nanos::ZERO))
}
