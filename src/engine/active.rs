//! What a rule is given to work with.

use std::ops::Deref;
use std::pin::Pin;
use std::task::Poll;

use super::children::{List, Slots};
use super::scope::{Scope, Turn};
use super::stop::{Request, StopCause, Target};
use super::{Interrupt, Opened, Tests};
use crate::base::time::Nanos;
use crate::model::label::{Label, NodeId, Span};
use crate::{Halt, Outcome};

/// A node in the middle of a poll: its children, and the turn that it is polled in.
pub(crate) struct Active<'a, S: Slots> {
    label: &'a Label,
    children: &'a S::Children,
    slots: Pin<&'a mut S>,
    pub(crate) turn: Turn<'a>,
    /// A constant wherever the rule is inlined.
    is_hooked: bool,
}

impl<'a, S: Slots> Active<'a, S> {
    #[inline(always)]
    pub(super) fn new(
        label: &'a Label,
        children: &'a S::Children,
        slots: Pin<&'a mut S>,
        turn: Turn<'a>,
        is_hooked: bool,
    ) -> Self {
        Self { label, children, slots, turn, is_hooked }
    }

    #[inline]
    pub(crate) fn id(&self) -> NodeId {
        self.label.id()
    }

    pub(crate) fn span(&self) -> Span {
        self.label.span
    }

    pub(crate) fn child_span(&self, index: usize) -> Span {
        self.children.label(index).span
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.children.len()
    }

    /// Whether the children's types allow for guards that this node watches.
    #[inline(always)]
    pub(crate) fn may_watch(&self) -> bool {
        S::Children::MAY_BE_WATCHED
    }

    /// The first child that is running.
    #[inline]
    pub(crate) fn running(&self) -> Option<usize> {
        self.slots.first_running()
    }

    #[inline]
    pub(crate) fn is_running(&self, index: usize) -> bool {
        self.slots.is_running(index)
    }

    pub(crate) fn running_count(&self) -> usize {
        self.slots.running_count()
    }

    /// The next running child, from `from` on, that may have something to do. A sweep starts at 0.
    #[inline]
    pub(crate) fn next_due(&mut self, from: usize) -> Option<usize> {
        let all = self.turn.is_nudged();
        self.slots.as_mut().next_due(from, all, self.turn)
    }

    /// Runs user code on agent and world, with this node to blame for a panic.
    #[inline]
    pub(crate) fn lend<A: 'static, W: 'static, T>(&self, f: impl FnOnce(&mut A, &mut W) -> T) -> T {
        self.turn.lend_to(self.id(), f)
    }

    /// Begins a child or carries on with it. Where children take turns, no other may be running.
    #[inline(always)]
    pub(crate) fn poll(&mut self, index: usize) -> Poll<Outcome> {
        self.poll_from(index, |_| false)
    }

    /// Like [`poll`](Self::poll), and then on through later children for as long as each ends and
    /// `go_on` says so. Returns the result of the last one polled.
    #[inline(always)]
    pub(crate) fn poll_from(
        &mut self,
        index: usize,
        go_on: impl FnMut(Outcome) -> bool,
    ) -> Poll<Outcome> {
        let slots = self.slots.as_mut();
        if self.is_hooked {
            slots.poll_from::<true>(self.children, index, self.turn, go_on)
        } else {
            slots.poll_from::<false>(self.children, index, self.turn, go_on)
        }
    }

    /// A copy to hand to a function that is not inlined, so that the original can stay in
    /// registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Active<'_, S> {
        Active::new(self.label, self.children, self.slots.as_mut(), self.turn, self.is_hooked)
    }

    pub(crate) fn probe(&self, tests: Tests) -> Probe<'a, S::Children> {
        Probe::new(self.id(), self.children, self.turn.scope, tests)
    }

    /// Asks the running children to stop, or carries on with that, until they have ended or the
    /// grace period, cut to `within`, is over.
    #[inline(always)]
    pub(crate) fn ask(&mut self, cause: StopCause, within: Nanos) -> Poll<()> {
        let request = Request::new(cause, self.id());
        self.reborrow().request(request, within)
    }

    /// Like [`ask`](Self::ask), in another's name.
    #[inline(never)]
    pub(crate) fn request(&mut self, request: Request, within: Nanos) -> Poll<()> {
        if self.running_count() == 0 {
            return Poll::Ready(());
        }
        let (turn, span) = (self.turn, self.span());
        let stop = |request| self.interrupt_children(Interrupt::Stop(request));
        let wound_down = turn.wind_down(Target::Children(span), request, within, stop);
        if wound_down == Poll::Ready(false) {
            self.drop_children();
        }
        wound_down.map(drop)
    }

    /// A node that goes on to another child has only one running. Its other branches keep what they
    /// have, such as the last answers of their guards.
    #[cold]
    fn drop_children(&mut self) {
        let only = self.running().filter(|_| self.running_count() == 1);
        let span = only.map_or(self.span().descendants(), |index| self.child_span(index));
        self.slots.set(S::default());
        self.turn.dropped(span, Err(Halt::Stopped));
    }

    /// The request that this node made of its children, while they wind down.
    #[inline]
    pub(crate) fn own_request(&self) -> Option<Request> {
        self.turn.request_of_children(self.id())
    }

    /// Hands a request from above to the running children. An earlier one of this node's stands.
    #[inline]
    pub(crate) fn pass_on(&mut self, request: Request) -> Poll<()> {
        match self.own_request() {
            Some(own) => self.reborrow().request(own, Nanos::ENDLESS),
            None => self.interrupt_children(Interrupt::Stop(request)),
        }
    }

    pub(crate) fn stop_child(&mut self, index: usize, request: Request) -> Poll<()> {
        let (slots, why) = (self.slots.as_mut(), Interrupt::Stop(request));
        slots.interrupt(self.children, index, self.turn, why)
    }

    #[inline]
    pub(super) fn interrupt_children(&mut self, why: Interrupt) -> Poll<()> {
        if S::TAKE_TURNS {
            let Some(index) = self.running() else { return Poll::Ready(()) };
            return self.slots.as_mut().interrupt(self.children, index, self.turn, why);
        }
        let is_news = !matches!(why, Interrupt::Stop(request) if !request.is_fresh);
        let all = is_news || self.turn.is_nudged();
        let mut from = 0;
        while let Some(index) = self.slots.as_mut().next_due(from, all, self.turn) {
            let _ = self.slots.as_mut().interrupt(self.children, index, self.turn, why);
            from = index + 1;
        }
        match self.running_count() {
            0 => Poll::Ready(()),
            _ => Poll::Pending,
        }
    }
}

impl<'a, S: Slots> Deref for Active<'a, S> {
    type Target = Scope<'a>;

    #[inline]
    fn deref(&self) -> &Scope<'a> {
        self.turn.scope
    }
}

/// A node that is being [opened](super::Protocol::open).
pub(crate) struct Opening<'a, S: Slots> {
    pub(crate) id: NodeId,
    pub(super) children: &'a S::Children,
    pub(crate) turn: Turn<'a>,
}

impl<S: Slots> Opening<'_, S> {
    /// See [`Active::may_watch`].
    #[inline(always)]
    pub(crate) fn may_watch(&self) -> bool {
        S::Children::MAY_BE_WATCHED
    }

    /// Opens the children in order, for as long as each ends and `go_on` says so. If they
    /// do not leave off, the outcome is the last one's.
    #[inline(always)]
    pub(crate) fn children(self, go_on: impl FnMut(Outcome) -> bool) -> Opened<S> {
        S::open(self.children, self.turn, go_on)
    }
}

/// A node in the middle of a probe.
pub(crate) struct Probe<'a, C> {
    pub(crate) id: NodeId,
    children: &'a C,
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) tests: Tests,
}

impl<'a, C: List> Probe<'a, C> {
    #[inline]
    pub(super) fn new(id: NodeId, children: &'a C, scope: &'a Scope<'a>, tests: Tests) -> Self {
        Self { id, children, scope, tests }
    }

    pub(crate) fn len(&self) -> usize {
        self.children.len()
    }

    #[inline]
    pub(crate) fn child(&self, index: usize) -> Poll<Outcome> {
        self.children.probe(index, self.scope, self.tests)
    }

    #[inline]
    pub(crate) fn lend<A: 'static, W: 'static, T>(&self, f: impl FnOnce(&mut A, &mut W) -> T) -> T {
        self.scope.lend_to(self.id, f)
    }

    /// What the parent makes of a leaf's answer. An error is not blamed on anyone yet: it makes
    /// the node that probed choose afresh, and so comes up again in earnest.
    #[inline]
    pub(crate) fn conclude(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Err(Halt::Stopped | Halt::Suspended) => Err(Halt::Failed),
            other => other,
        }
    }
}
