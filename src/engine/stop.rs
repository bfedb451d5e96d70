//! Requests to stop. Whoever asks, this one mechanism keeps the deadline.

use std::task::Poll;

use serde::{Deserialize, Serialize};

use super::coast::Coasting;
use super::scope::{Scope, hook, with_value};
use crate::Outcome;
use crate::base::time::{Nanos, Time};
use crate::model::event::EventKind;
use crate::model::label::{NodeId, Span};
use crate::model::node_map::NodeMap;
use crate::model::outline::NodeRef;

/// What kind of thing asked for a stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StopCause {
    /// The game or another agent, through a token or a call.
    Caller,
    /// The agent's owner was stopped, or has left.
    Owner,
    /// The agent is to run another tree.
    Switch,
    /// A time limit ran out.
    Timeout,
    /// A race or another parallel was decided by a sibling.
    Race,
    /// A guard's test changed.
    Guard,
    /// A reactive node, a switch or a utility selector chose another branch.
    Reconsidered,
    /// A sibling or a test ended with [`Halt::Error`](crate::Halt::Error).
    Error,
    /// The node above no longer needs this one.
    Parent,
}

/// Who asked for a stop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StopReason {
    /// What kind of thing asked.
    pub cause: StopCause,
    /// The node that asked, unless the request came from outside the tree.
    pub by: Option<NodeRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) cause: StopCause,
    pub(crate) by: Option<NodeId>,
    /// Whether this is the poll in which the request is delivered.
    #[serde(skip, default = "not_yet_delivered")]
    pub(crate) is_fresh: bool,
}

fn not_yet_delivered() -> bool {
    true
}

impl Request {
    pub(crate) fn new(cause: StopCause, by: impl Into<Option<NodeId>>) -> Self {
        Self { cause, by: by.into(), is_fresh: true }
    }

    /// The same request, for those that have had it.
    pub(crate) fn delivered(self) -> Self {
        let is_fresh = false;
        Self { is_fresh, ..self }
    }
}

/// An order to one running node, from someone other than its parent's rule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Order {
    Stop(Request),
    End(Outcome),
}

/// A change of state that runs no user code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Silent {
    Start(NodeId),
    End(NodeId, Outcome),
}

/// How an agent's present tree is to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stop {
    Request(StopCause),
    Force,
    Suspend,
}

impl Stop {
    pub(crate) const REQUEST: Self = Self::Request(StopCause::Caller);
    /// The only stop that the agent outlives.
    pub(crate) const SWITCH: Self = Self::Request(StopCause::Switch);

    /// A stop gives way only to one of a higher rank. Nothing overrides a suspension, since the
    /// agent may already be alive elsewhere.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::SWITCH => 0,
            Self::Request(_) => 1,
            Self::Force => 2,
            Self::Suspend => 3,
        }
    }
}

/// What is being stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Tree,
    Node(Span),
    /// The children of the node that has this span.
    Children(Span),
}

/// A stop that was not over in the poll that began it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stopping {
    pub(crate) request: Request,
    pub(crate) deadline: Time,
}

/// The stops in progress. They are few, so nodes keep no room for them in their own state.
#[derive(Default)]
pub(crate) struct Stops {
    pub(crate) tree: Option<Stopping>,
    pub(crate) nodes: NodeMap<Stopping>,
    pub(crate) children: NodeMap<Stopping>,
}

impl Stops {
    pub(crate) fn is_empty(&self) -> bool {
        self.tree.is_none() && self.nodes.is_empty() && self.children.is_empty()
    }

    pub(crate) fn clear_in(&mut self, span: Span) {
        self.nodes.clear_in(span);
        self.children.clear_in(span);
    }

    fn get(&self, target: Target) -> Option<Stopping> {
        match target {
            Target::Tree => self.tree,
            Target::Node(span) => self.nodes.get(span.start).copied(),
            Target::Children(span) => self.children.get(span.start).copied(),
        }
    }

    fn set(&mut self, target: Target, stopping: Option<Stopping>) {
        let (map, node) = match target {
            Target::Tree => return self.tree = stopping,
            Target::Node(span) => (&mut self.nodes, span.start),
            Target::Children(span) => (&mut self.children, span.start),
        };
        match stopping {
            Some(stopping) => map.insert(node, stopping),
            None => map.remove(node),
        };
    }
}

impl Scope<'_> {
    /// Begins a stop of `target` or carries on with it, calling `stop` to reach the nodes.
    ///
    /// The first request stands, and `within` can only bring its deadline forward. Gives whether
    /// the nodes ended in time; if they did not, the caller drops them.
    pub(crate) fn wind_down(
        &self,
        target: Target,
        request: Request,
        within: Nanos,
        stop: impl FnOnce(Request) -> Poll<()>,
    ) -> Poll<bool> {
        let (stopping, is_new) = self.stopping(target, request, within);
        // Nodes get a last poll at the deadline, since a result beats a timeout. With no grace at
        // all they get none.
        let has_no_grace = is_new && stopping.deadline <= self.now;
        let request = stopping.request;
        let ended =
            !has_no_grace && with_value(&self.request, Some(request), || stop(request)).is_ready();
        self.conclude(target, stopping, ended)
    }

    fn stopping(&self, target: Target, request: Request, within: Nanos) -> (Stopping, bool) {
        match self.in_ledger(|ledger| ledger.stops.get(target)) {
            Some(mut stopping) => {
                stopping.request = stopping.request.delivered();
                stopping.deadline = stopping.deadline.min(self.now.after(within));
                (stopping, within == Nanos::ZERO)
            }
            None => {
                // A decorator may repeat the request of a node above it.
                let is_repeated = self.request.get().is_some_and(|outer| outer.by == request.by);
                if matches!(request.cause, StopCause::Guard | StopCause::Reconsidered)
                    && !is_repeated
                {
                    self.tick.preemptions.update(|count| count + 1);
                }
                let grace = self.grace.get().unwrap_or(self.tick.grace);
                let deadline = self.now.after(grace.min(within));
                (Stopping { request, deadline }, true)
            }
        }
    }

    fn conclude(&self, target: Target, stopping: Stopping, ended: bool) -> Poll<bool> {
        if !ended && !self.has_reached(stopping.deadline) {
            self.ledger(|ledger| ledger.stops.set(target, Some(stopping)));
            self.coast.note(Coasting::Barred);
            return Poll::Pending;
        }
        self.in_ledger(|ledger| {
            ledger.stops.set(target, None);
            Some(())
        });
        if !ended {
            let node = match target {
                Target::Tree => NodeId::ROOT,
                Target::Node(span) | Target::Children(span) => span.start,
            };
            self.tick.expired_graces.update(|count| count + 1);
            self.emit(node, || EventKind::GraceExpired);
        }
        Poll::Ready(ended)
    }

    #[inline]
    pub(crate) fn request_of_children(&self, node: NodeId) -> Option<Request> {
        self.in_ledger(|ledger| Some(ledger.stops.children.get(node)?.request))
    }

    pub(crate) fn order_for(&self, node: NodeId) -> Option<Order> {
        self.in_ledger(|ledger| ledger.orders.get(node).copied())
    }

    /// Has a running node wind down when it is next polled, unless it already has an order.
    pub(crate) fn order_stop(&self, node: NodeId, request: Request) {
        if self.order_for(node).is_none() {
            self.ledger(|ledger| ledger.orders.insert(node, Order::Stop(request)));
            self.hooks.set(self.hooks.get() | hook::NUDGED);
        }
    }

    pub(crate) fn reason(&self, request: Request) -> StopReason {
        StopReason { cause: request.cause, by: request.by.map(|node| self.node_ref(node)) }
    }
}
