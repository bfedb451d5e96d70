//! A rule over its children, with everything that nodes have in common.

use std::fmt;
use std::pin::Pin;
use std::task::Poll;

use pin_project::pin_project;

use super::active::{Active, Opening, Probe};
use super::binder::Binder;
use super::children::{List, Slots};
use super::coast::Coasting;
use super::rule::{Rule, Shape};
use super::saved::{Loader, Saver};
use super::scope::{Scope, Turn};
use super::stop::{Order, Request, Target};
use super::{Fits, Interrupt, Opened, Protocol, Tests};
use crate::base::Name;
use crate::base::outcome::is_ordinary;
use crate::base::time::Nanos;
use crate::model::label::{Label, NodeId};
use crate::model::outline::Role;
use crate::{Halt, Outcome};

/// A node: a rule `R` over children `C`.
///
/// Its parameters are the crate's own business, and may change in any release. Return
/// `impl Behavior<A, W>` from functions that build subtrees. The options of each kind of node are
/// listed on its alias, such as [`Timeout`](crate::node::Timeout).
#[derive(Clone)]
#[must_use = "a node does nothing until it is in a tree"]
pub struct Node<R, C = ()> {
    label: Label,
    pub(crate) rule: R,
    pub(crate) children: C,
}

impl<R> Node<R> {
    pub(crate) fn leaf(name: impl Into<Name>, rule: R) -> Self {
        Self::new(rule, ()).with_name(name)
    }
}

impl<R, C: List> Node<R, C> {
    pub(crate) fn new(rule: R, children: C) -> Self {
        let heights = (0..children.len()).map(|index| children.label(index).height);
        let label = Label { height: heights.max().unwrap_or(0) + 1, ..Label::default() };
        Self { label, rule, children }
    }

    pub(crate) fn map_children<D: List>(self, map: impl FnOnce(C) -> D) -> Node<R, D> {
        let mut node = Node::new(self.rule, map(self.children));
        node.label.names = self.label.names;
        node
    }

    /// Counts a test, which the rule holds, towards the node's height.
    pub(crate) fn above(mut self, test: impl FnOnce(&R) -> &Label) -> Self {
        self.label.height = self.label.height.max(test(&self.rule).height + 1);
        self
    }

    pub(crate) fn with_name(mut self, name: impl Into<Name>) -> Self {
        self.label.names.name = Some(name.into());
        self
    }
}

impl<R, C> fmt::Debug for Node<R, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.label.names.name;
        f.debug_struct("Node").field("name", name).finish_non_exhaustive()
    }
}

#[pin_project]
#[derive(Default)]
pub(crate) struct NodeRun<State, Slots> {
    #[pin]
    state: State,
    #[pin]
    slots: Slots,
}

type SlotsOf<R, C> = <<R as Rule>::Shape as Shape>::Slots<C>;
type RunOf<R, C> = NodeRun<<R as Rule>::State, SlotsOf<R, C>>;

impl<R: Rule, C: List> Node<R, C> {
    #[inline(always)]
    fn activate<'a>(
        &'a self,
        run: Pin<&'a mut RunOf<R, C>>,
        turn: Turn<'a>,
        is_hooked: bool,
    ) -> (Pin<&'a mut R::State>, Active<'a, SlotsOf<R, C>>) {
        let run = run.project();
        let active = Active::new(&self.label, &self.children, run.slots, turn, is_hooked);
        (run.state, active)
    }

    /// The node has ended by itself, with no hooks. Returns what its parent is told.
    #[inline(always)]
    fn conclude(&self, outcome: Outcome, turn: Turn<'_>) -> Outcome {
        if R::MAY_HALT && !is_ordinary(outcome) {
            turn.settle(self.label.span, outcome)
        } else {
            outcome
        }
    }

    #[cold]
    #[inline(never)]
    fn poll_hooked(&self, mut run: Pin<&mut RunOf<R, C>>, turn: Turn<'_>) -> Poll<Outcome> {
        turn.coast.note(Coasting::Barred);
        if turn.entered(self.label.id())
            && let Some(ordered) = self.obey(run.as_mut(), turn, None)
        {
            return ordered;
        }
        let (state, mut active) = self.activate(run, turn, true);
        self.rule.poll(state, &mut active).map(|outcome| turn.ended(self.label.span, outcome))
    }

    /// Carries out an order given by hand, if this node has one. `outer` is a request from above.
    #[cold]
    #[inline(never)]
    fn obey(
        &self,
        mut run: Pin<&mut RunOf<R, C>>,
        turn: Turn<'_>,
        outer: Option<Request>,
    ) -> Option<Poll<Outcome>> {
        let span = self.label.span;
        let outcome = match turn.order_for(span.start)? {
            Order::End(outcome) => outcome,
            Order::Stop(own) => {
                let request = outer.unwrap_or(own);
                let stop = |request| self.stop(run.as_mut(), turn, request);
                let wound_down = turn.wind_down(Target::Node(span), request, Nanos::ENDLESS, stop);
                if wound_down.is_pending() {
                    return Some(Poll::Pending);
                }
                Err(Halt::Stopped)
            }
        };
        run.set(NodeRun::default());
        turn.dropped(span, outcome);
        Some(Poll::Ready(turn.settle(span, outcome)))
    }

    fn stop(&self, run: Pin<&mut RunOf<R, C>>, turn: Turn<'_>, request: Request) -> Poll<()> {
        turn.stop_arrived(self.label.id(), request);
        let (state, mut active) = self.activate(run, turn, turn.is_hooked());
        let stopped = self.rule.stop(state, &mut active, request);
        stopped.map(|outcome| turn.stopped(self.label.span, outcome))
    }

    fn clear(&self, mut run: Pin<&mut RunOf<R, C>>, turn: Turn<'_>, target: NodeId) {
        if target == self.label.id() {
            run.set(NodeRun::default());
        } else if self.label.span.contains(target) {
            let (_, mut active) = self.activate(run, turn, turn.is_hooked());
            let _ = active.interrupt_children(Interrupt::Clear(target));
        }
    }
}

impl<R: Rule, C: List> Protocol for Node<R, C> {
    type Run = RunOf<R, C>;

    const MAY_BE_WATCHED: bool =
        R::MAY_BE_WATCHED || matches!(R::Shape::ROLE, Role::Decorator) && C::MAY_BE_WATCHED;

    fn label(&self) -> &Label {
        &self.label
    }

    fn label_mut(&mut self) -> &mut Label {
        &mut self.label
    }

    fn bind(&mut self, binder: &mut Binder) {
        binder.open(&mut self.label, self.rule.kind(), R::Shape::ROLE);
        self.children.bind(binder);
        self.rule.bind(binder, self.children.len());
        binder.close(&mut self.label);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(&self, turn: Turn<'_>) -> Opened<Self::Run> {
        let mut state = R::State::default();
        let node = Opening { id: self.label.id(), children: &self.children, turn };
        match self.rule.open(&mut state, node) {
            Opened::Ended(outcome) => Opened::Ended(self.conclude(outcome, turn)),
            Opened::Unfinished(slots) => Opened::Unfinished(NodeRun { state, slots }),
        }
    }

    #[inline]
    fn poll<const HOOKED: bool>(&self, run: Pin<&mut Self::Run>, turn: Turn<'_>) -> Poll<Outcome> {
        if HOOKED {
            return self.poll_hooked(run, turn);
        }
        let (state, mut active) = self.activate(run, turn, false);
        let Poll::Ready(outcome) = self.rule.poll(state, &mut active) else {
            turn.coast.note(self.rule.coasting(&active));
            return Poll::Pending;
        };
        Poll::Ready(self.conclude(outcome, turn))
    }

    fn interrupt(&self, mut run: Pin<&mut Self::Run>, turn: Turn<'_>, why: Interrupt) -> Poll<()> {
        match why {
            Interrupt::Clear(target) => {
                self.clear(run, turn, target);
                Poll::Pending
            }
            Interrupt::Stop(request) => {
                if turn.is_hooked()
                    && let Some(ordered) = self.obey(run.as_mut(), turn, Some(request))
                {
                    return ordered.map(|_| turn.forget_faults(self.label.span));
                }
                self.stop(run, turn, request)
            }
        }
    }

    #[inline]
    fn probe(&self, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome> {
        let probe = Probe::new(self.label.id(), &self.children, scope, tests);
        self.rule.probe(probe)
    }

    fn save(&self, run: &Self::Run, saver: &mut Saver<'_>) {
        saver.node(self.label.id(), &run.state, self.rule.deadline(&run.state));
        run.slots.save(&self.children, saver);
    }

    fn resume(&self, loader: &mut Loader<'_>) -> Self::Run {
        NodeRun {
            state: loader.state(self.label.id(), |state| self.rule.resumed(state)),
            slots: Slots::resume(&self.children, loader),
        }
    }
}

impl<A, W, R: Fits<A, W>, C: Fits<A, W>> Fits<A, W> for Node<R, C> {}
