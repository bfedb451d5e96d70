//! Winding down. Whoever asks for a stop, this one mechanism keeps the deadline.

use std::task::Poll;

use super::scope::Scope;
use super::turn::{hook, with_value};
use crate::base::time::Nanos;
use crate::engine::state::tables::Target;
use crate::model::event::EventKind;
use crate::model::node_id::NodeId;
use crate::model::stop::{Order, Request, StopCause, StopReason, Stopping};
use crate::recording::step::Step;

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
        match self.state().in_tables(|tables| tables.stops.get(target)) {
            Some(mut stopping) => {
                stopping.request = stopping.request.delivered();
                stopping.deadline = stopping.deadline.min(self.now.after(within));
                (stopping, within == Nanos::ZERO)
            }
            None => {
                // A decorator may repeat the request of a node above it.
                let is_repeated = self.request.get().is_some_and(|outer| outer.by == request.by);
                if matches!(
                    request.cause,
                    StopCause::Guard | StopCause::Reconsidered | StopCause::Transition
                ) && !is_repeated
                {
                    self.tick.preemptions.update(|count| count + 1);
                }
                if self.records_nodes() && !is_repeated {
                    let Request { cause, by, .. } = request;
                    self.record(Step::Stop { node: target.top(), cause, by });
                }
                let grace = self.grace.get().unwrap_or(self.tick.grace);
                let deadline = self.now.after(grace.min(within));
                (Stopping { request, deadline }, true)
            }
        }
    }

    fn conclude(&self, target: Target, stopping: Stopping, ended: bool) -> Poll<bool> {
        if !ended && !self.has_reached(stopping.deadline) {
            self.state().tables(|tables| tables.stops.set(target, Some(stopping)));
            self.plan.require_walks();
            return Poll::Pending;
        }
        self.state().in_tables(|tables| {
            tables.stops.set(target, None);
            Some(())
        });
        if !ended {
            let node = target.top();
            if self.records_nodes() {
                self.record(Step::GraceExpired(node));
            }
            self.tick.expired_graces.update(|count| count + 1);
            self.emit(node, || EventKind::GraceExpired);
        }
        Poll::Ready(ended)
    }

    #[inline]
    pub(crate) fn request_of_children(&self, node: NodeId) -> Option<Request> {
        self.state().in_tables(|tables| Some(tables.stops.children.get(node)?.request))
    }

    pub(crate) fn order_for(&self, node: NodeId) -> Option<Order> {
        self.state().in_tables(|tables| tables.orders.get(node).copied())
    }

    /// Has a running node wind down when it is next polled, unless it already has an order.
    pub(crate) fn order_stop(&self, node: NodeId, request: Request) {
        if self.order_for(node).is_none() {
            self.state().tables(|tables| tables.orders.insert(node, Order::Stop(request)));
            self.hooks.set(self.hooks.get() | hook::FULL_POLL);
        }
    }

    pub(crate) fn reason(&self, request: Request) -> StopReason {
        StopReason { cause: request.cause, by: request.by.map(|node| self.agent().node_ref(node)) }
    }
}
