//! What a rule is given to work with.

use std::cell::Cell;
use std::mem;
use std::ops::{ControlFlow, Deref};
use std::task::{Poll, ready};

use super::entry::{AnyRule, Direct, Entry, NodeMut, NodeSlot, NodeView, Tests};
use super::probe::Probe;
use super::{poll, wide};
use crate::base::time::Nanos;
use crate::engine::context::plan::{Levels, Polled};
use crate::engine::context::scope::Scope;
use crate::engine::context::setting::Setting;
use crate::engine::context::turn::Turn;
use crate::engine::state::mark::Mark;
use crate::engine::state::tables::Target;
use crate::model::node_id::{NodeId, Span};
use crate::model::stop::{Request, StopCause};
use crate::{Halt, Outcome};

/// The way to the code of a node's children. A plain walk goes by their types, which lets the
/// compiler inline them, and all else goes [by the table](ByTable).
pub(crate) trait Dispatch {
    /// Whether the children's types allow for guards that their parent watches.
    const MAY_BE_WATCHED: bool;

    fn poll(&self, index: usize, child: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome>;

    /// Runs the first of several children, if it ends at once.
    #[inline(always)]
    fn first_at_once(&self, _parent: NodeView<'_>, _: &Scope<'_>) -> Option<Outcome> {
        None
    }

    /// See [`Active::poll_from`].
    #[inline]
    fn poll_from(
        &self,
        node: &mut NodeMut<'_>,
        mut index: usize,
        turn: Turn<'_>,
        mut go_on: impl FnMut(Outcome) -> bool,
    ) -> Poll<Outcome> {
        loop {
            let outcome = ready!(self.poll(index, node.child(index), turn));
            index += 1;
            if !go_on(outcome) || index == node.view().len() {
                return Poll::Ready(outcome);
            }
        }
    }
}

pub(crate) struct ByTable;

impl Dispatch for ByTable {
    const MAY_BE_WATCHED: bool = true;

    #[inline(always)]
    fn poll(&self, _: usize, child: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        poll::poll(child, turn)
    }
}

/// How many of a node's children can be running.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Concurrency {
    One,
    /// One, but an earlier child may begin before the node has stopped that.
    #[cfg(feature = "xml")]
    Overlapping,
    Any,
}

/// A node in the middle of a poll: its state, its children, and the turn that it is polled in.
pub(crate) struct Active<'a, C = ByTable> {
    pub(crate) block: NodeMut<'a>,
    pub(crate) turn: Turn<'a>,
    /// How its first child ended, if that was run [before the node began](Dispatch::first_at_once).
    pub(crate) opening: Option<Outcome>,
    children: &'a C,
    /// A constant wherever the rule is inlined.
    concurrency: Concurrency,
}

impl<'a, C: Dispatch> Active<'a, C> {
    #[inline(always)]
    pub(crate) fn new(
        block: NodeMut<'a>,
        turn: Turn<'a>,
        children: &'a C,
        concurrency: Concurrency,
    ) -> Self {
        Self { block, turn, opening: None, children, concurrency }
    }

    #[inline(always)]
    fn is_concurrent(&self) -> bool {
        matches!(self.concurrency, Concurrency::Any)
    }

    /// The same node, for code that is compiled once rather than for each type of children.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn untyped(&mut self) -> Active<'_> {
        Active::new(self.block.reborrow(), self.turn, &ByTable, self.concurrency)
    }

    #[inline(always)]
    fn entry(&self) -> &'a Entry {
        self.block.node()
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> NodeId {
        self.block.view().id()
    }

    #[inline]
    pub(crate) fn span(&self) -> Span {
        self.entry().span
    }

    /// What the node gives the [plan](crate::engine::context::plan), to be polled directly.
    #[inline(always)]
    pub(crate) fn level(&self) -> Levels {
        self.entry().level
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn len(&self) -> usize {
        self.block.view().len()
    }

    pub(crate) fn child_span(&self, index: usize) -> Span {
        self.block.view().child(index).node().span
    }

    #[inline(always)]
    pub(crate) fn may_watch(&self) -> bool {
        C::MAY_BE_WATCHED
    }

    /// The child that is running, where the children take turns. Of two that overlap, the later.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn running(&self) -> Option<usize> {
        debug_assert!(!self.is_concurrent());
        #[cfg(feature = "xml")]
        if matches!(self.concurrency, Concurrency::Overlapping) && self.block.view().is_concurrent()
        {
            return (0..self.len()).rfind(|&index| self.is_running(index));
        }
        self.block.view().running_child()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_running(&self, index: usize) -> bool {
        self.block.view().child(index).is_running()
    }

    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.is_concurrent() && self.entry().is_wide
    }

    #[inline]
    pub(crate) fn running_count(&mut self) -> usize {
        match self.is_concurrent() {
            false => usize::from(self.running().is_some()),
            true if self.is_wide() => wide::running_count(self.block.reborrow()),
            true => (0..self.len()).filter(|&index| self.is_running(index)).count(),
        }
    }

    /// The next running child, from `from` on, that may have something to do. A pass starts at 0.
    #[inline]
    pub(crate) fn next_due(&mut self, from: usize) -> Option<usize> {
        self.next_running(from, self.turn.is_full_poll())
    }

    /// Unless `all`, it may pass over children that are known to be asleep.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_running(&mut self, from: usize, all: bool) -> Option<usize> {
        match self.is_concurrent() {
            false => self.running().filter(|&index| index >= from),
            true if self.is_wide() => wide::next_due(self.block.reborrow(), from, all, self.turn),
            true => (from..self.len()).find(|&index| self.is_running(index)),
        }
    }

    /// What the node keeps from run to run, if it was bound with a mark.
    #[inline]
    pub(crate) fn mark(&self) -> &'a Cell<Option<Mark>> {
        &self.turn.scope.agent().cells.marks()[self.entry().marks.start]
    }

    /// Works on the node's owned value, which is out of the block meanwhile.
    #[inline(always)]
    pub(crate) fn with_owned<V: Default + Unpin + 'static, T>(
        &mut self,
        work: impl FnOnce(&mut V, &mut Self) -> T,
    ) -> T {
        if const { size_of::<V>() == 0 } {
            return work(&mut V::default(), self);
        }
        let mut value = mem::take(self.block.owned(V::default).get_mut());
        let result = work(&mut value, self);
        self.block.owned(V::default).set(value);
        result
    }

    /// Begins a child or carries on with it. Where children take turns, no other may be running.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn poll(&mut self, index: usize) -> Poll<Outcome> {
        if self.is_concurrent() && self.turn.plan.is_catching_up() {
            let child = self.block.view().child(index).node();
            if self.turn.plan.passes_over(child.span, child.levels, self.turn.agent()) {
                return Poll::Pending;
            }
        }
        if self.is_wide() {
            return wide::in_own_turn(self.block.reborrow(), index, self.turn, poll::poll);
        }
        self.children.poll(index, self.block.child(index), self.turn)
    }

    /// Like [`poll`](Self::poll), and then on through later children for as long as each ends and
    /// `go_on` says so. Returns the result of the last one polled. The children take turns.
    #[inline(always)]
    pub(crate) fn poll_from(
        &mut self,
        index: usize,
        go_on: impl FnMut(Outcome) -> bool,
    ) -> Poll<Outcome> {
        self.children.poll_from(&mut self.block, index, self.turn, go_on)
    }

    /// Ends the direct poll of `node`, which is this one or its test. Breaks if the tree must catch up.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn go_on_directly(
        &self,
        node: NodeId,
        polled: Polled,
        is_news: bool,
    ) -> ControlFlow<()> {
        self.turn.plan.go_on_directly(node, polled, is_news, self.turn.agent())
    }

    /// The walk of a leaf that takes steps. It takes one, unless it has had its turn.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn poll_leaf(&mut self, rule: &impl AnyRule) -> Poll<Outcome> {
        let polled = self.turn.plan.take_repeat(self.id()).unwrap_or_else(|| {
            match rule.poll_directly(self.block.reborrow(), self.turn) {
                Direct::Stepped(polled) => polled,
                _ => unreachable!("the rule takes no steps"),
            }
        });
        if self.turn.has_own_cues() {
            poll::see_to_own_cues(self.block.view(), self.turn.scope, polled);
        }
        match polled {
            Polled::Ended(outcome) => return Poll::Ready(outcome),
            Polled::Busy => self.turn.plan.poll_every_frame(self.level()),
            Polled::Waiting => {}
        }
        Poll::Pending
    }

    #[inline]
    pub(crate) fn probe(&self, tests: Tests) -> Probe<'_> {
        Probe { view: self.block.view(), scope: self.turn.scope, tests, findings: None }
    }

    /// The request that this node made of its children, while they wind down.
    #[inline]
    pub(crate) fn own_request(&self) -> Option<Request> {
        self.turn.request_of_children(self.id())
    }

    /// Asks the running children to stop, or carries on with that, until they have ended or the
    /// grace period, cut to `within`, is over.
    #[inline(always)]
    pub(crate) fn ask(&mut self, cause: StopCause, within: Nanos) -> Poll<()> {
        let request = Request::new(cause, self.id());
        self.untyped().request(request, within)
    }
}

impl Active<'_> {
    /// The next child, from `from` on, that is not running and whose guards may have news.
    pub(crate) fn next_ended(&mut self, from: usize) -> Option<usize> {
        match self.is_wide() {
            true => wide::next_ended(self.block.reborrow(), from),
            false => (from..self.len()).find(|&index| !self.is_running(index)),
        }
    }

    /// Has `watch` see to the guards of that child. It must poll no child.
    pub(crate) fn watch_ended<T>(
        &mut self,
        index: usize,
        watch: impl FnOnce(&mut Active<'_>) -> T,
    ) -> T {
        if !self.is_wide() {
            return watch(self);
        }
        wide::watch_ended(self.block.reborrow(), index, self.turn, |block, turn| {
            watch(&mut Active::new(block, turn, &ByTable, Concurrency::Any))
        })
    }

    /// Like [`ask`](Self::ask), in another's name.
    #[inline(never)]
    pub(crate) fn request(&mut self, request: Request, within: Nanos) -> Poll<()> {
        if self.running_count() == 0 {
            return Poll::Ready(());
        }
        let (turn, target) = (self.turn, Target::Children(self.span()));
        if !ready!(turn.wind_down(target, request, within, |request| self.stop_children(request))) {
            self.drop_children();
        }
        Poll::Ready(())
    }

    /// Like [`request`](Self::request), within a setting of the node that asks. Gives the cause that
    /// stood, which is [`StopCause::Error`] if that setting could not be read.
    pub(crate) fn request_within(
        &mut self,
        request: Request,
        within: &Setting<Nanos>,
    ) -> Poll<StopCause> {
        let own = self.own_request();
        let (mut request, asker) = (own.unwrap_or(request), request.by.unwrap_or(self.id()));
        let within = match within {
            Setting::Fixed(within) => *within,
            Setting::Tuned(_) if own.is_some() || self.running_count() == 0 => Nanos::ENDLESS,
            Setting::Tuned(reader) => reader.read(asker, self).unwrap_or_else(|_| {
                request.cause = StopCause::Error;
                self.blame_node(asker);
                Nanos::ENDLESS
            }),
        };
        self.request(request, within).map(|()| request.cause)
    }

    /// The same in this node's own name.
    pub(crate) fn ask_within(
        &mut self,
        cause: StopCause,
        within: &Setting<Nanos>,
    ) -> Poll<StopCause> {
        self.request_within(Request::new(cause, self.id()), within)
    }

    /// A node that goes on to another child has only one running. Its other branches keep what they
    /// have, such as the last answers of their guards.
    #[cold]
    fn drop_children(&mut self) {
        let only = (self.running_count() == 1).then(|| self.next_running(0, true)).flatten();
        let dropped = only.map_or(0..self.len(), |index| index..index + 1);
        dropped.clone().for_each(|index| self.block.child(index).end());
        if self.is_wide() {
            wide::note_all_ended(self.block.reborrow());
        }
        for index in dropped.rev() {
            let child = self.block.child_node(index);
            poll::dropped(&mut self.block, child, Err(Halt::Stopped), &self.turn);
        }
    }

    /// Hands a request from above to the running children. An earlier one of this node's stands.
    #[inline]
    pub(crate) fn pass_on(&mut self, request: Request) -> Poll<()> {
        match self.own_request() {
            Some(own) => self.untyped().request(own, Nanos::ENDLESS),
            None => self.stop_children(request),
        }
    }

    #[inline(always)]
    pub(crate) fn stop_child(&mut self, index: usize, request: Request) -> Poll<()> {
        let stop = |child: NodeSlot<'_>, turn: Turn<'_>| poll::stop(child, turn, request);
        match self.is_wide() {
            true => wide::in_own_turn(self.block.reborrow(), index, self.turn, stop),
            false => stop(self.block.child(index), self.turn),
        }
    }

    #[inline(always)]
    fn stop_children(&mut self, request: Request) -> Poll<()> {
        match self.is_concurrent() {
            false => self.running().map_or(Poll::Ready(()), |it| self.stop_child(it, request)),
            true => self.untyped().stop_each_child(request),
        }
    }

    fn stop_each_child(&mut self, request: Request) -> Poll<()> {
        let (all, mut from) = (request.is_fresh || self.turn.is_full_poll(), 0);
        while let Some(index) = self.next_running(from, all) {
            let _ = self.stop_child(index, request);
            from = index + 1;
        }
        if self.running_count() == 0 { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl<'a, C> Deref for Active<'a, C> {
    type Target = Scope<'a>;

    #[inline(always)]
    fn deref(&self) -> &Scope<'a> {
        self.turn.scope
    }
}
