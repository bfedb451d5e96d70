//! How a user's own composite and its children take turns.
//!
//! The children's state lives in the block, where a snapshot can reach it. The user's future only
//! posts what it wants in the node's [`Port`]s, and the node polls the children itself.

use std::mem;

use crate::base::codec::{self, CodecError};
use crate::engine::context::leaf::READY_LIMIT;
use crate::engine::state::ports::{Port, Ports};
use crate::engine::walk::task::{Task, with_records};
use crate::model::stop::Order;
use crate::node::kit::*;

#[derive(Clone, Copy, Default)]
pub(crate) struct State {
    task: Task,
    /// Set once the function has ended or been given up, while its children wind down.
    outcome: Option<Outcome>,
}

impl NodeState for State {
    fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.task.save(node, out).and_then(|()| codec::append_compactly(&self.outcome, out))
    }

    fn load(bytes: &[u8], node: &mut NodeMut<'_>) -> Result<Self, CodecError> {
        let (task, outcome) = codec::read_compactly(bytes)?;
        Ok(Self { task: Task::load(task, node.view()), outcome })
    }
}

type PollFunction<'a> = &'a dyn Fn(&mut Task, &mut Active<'_>) -> Polled;

fn with_ports<T>(node: &Active<'_>, work: impl FnOnce(&mut Ports) -> T) -> T {
    with_records(node.block.view(), |records| work(&mut records.details().ports))
}

fn port(node: &Active<'_>, child: usize) -> Port {
    with_ports(node, |ports| ports.get(child)).unwrap_or_default()
}

/// Does what the ports ask for. Returns whether the function has anything new to hear.
///
/// A repeat serves only what has changed. Polling a child twice would double the work at each level.
fn serve(node: &mut Active<'_>, stop: Option<Request>, is_repeat: bool) -> bool {
    let mut unsettled = with_ports(node, |ports| mem::take(&mut ports.unsettled));
    unsettled.sort_unstable();
    unsettled.dedup();
    let mut any_stopping = false;
    for &index in &unsettled {
        if matches!(port(node, index), Port::Idle | Port::Wanted) && node.is_running(index) {
            let is_served = is_repeat && node.order_for(node.child_span(index).start).is_some();
            any_stopping |= is_served || abandon(node, index, stop).is_pending();
        }
    }

    let all = stop.is_some_and(|stop| stop.is_fresh) || node.is_full_poll();
    let mut running = if is_repeat { None } else { node.next_running(0, all) };
    let mut wanted = unsettled.iter().copied().filter(|_| !any_stopping).peekable();
    let mut has_news = false;
    while let Some(index) = running.into_iter().chain(wanted.peek().copied()).min() {
        let is_due = match port(node, index) {
            Port::Wanted => !any_stopping,
            Port::Running => running == Some(index),
            _ => false,
        };
        if is_due {
            let polled = match stop {
                None => node.poll(index),
                Some(request) => node.stop_child(index, request).map(stopped),
            };
            has_news |= polled.is_ready();
            let port = if let Poll::Ready(outcome) = polled {
                Port::Ended(outcome)
            } else {
                Port::Running
            };
            with_ports(node, |ports| ports.set(index, port));
        }
        wanted.next_if_eq(&index);
        if running == Some(index) {
            running = node.next_running(index + 1, all);
        }
    }

    unsettled.retain(|&index| match port(node, index) {
        Port::Idle => node.is_running(index),
        port => port == Port::Wanted,
    });
    with_ports(node, |ports| ports.unsettled = unsettled);
    has_news
}

/// Winds down a child that nobody awaits.
fn abandon(node: &mut Active<'_>, index: usize, stop: Option<Request>) -> Poll<()> {
    let own = Request::new(StopCause::Parent, node.id());
    node.order_stop(node.child_span(index).start, own);
    node.stop_child(index, stop.unwrap_or(own))
}

/// Lets a function that begins await the children that are running already, as after a restore.
fn offer_running_children(node: &Active<'_>) {
    let left = Order::Stop(Request::new(StopCause::Parent, node.id()));
    let port = |index| match node.is_running(index) {
        true if node.order_for(node.child_span(index).start) != Some(left) => Port::Restored,
        _ => Port::Idle,
    };
    with_ports(node, |ports| {
        ports.reset((0..node.len()).map(port));
        ports.unsettled.extend((0..node.len()).filter(|&index| node.is_running(index)));
    });
}

/// Polls the children and the function in turn, until neither has anything new for the other.
fn converse(
    task: &mut Task,
    node: &mut Active<'_>,
    stop: &mut Option<Request>,
    poll_function: PollFunction<'_>,
) -> Poll<Outcome> {
    let mut is_first_round = !node.block.has_owned();
    if is_first_round {
        offer_running_children(node);
    }
    let mut has_served = false;
    // A function that re-attaches is polled twice, for the timers that let the children go first.
    let last_sure_round = u8::from(is_first_round && node.running_count() > 0);
    for round in 0..READY_LIMIT {
        // The children go first, so that a child's result beats a timer of the function's.
        if !is_first_round {
            if !serve(node, *stop, mem::replace(&mut has_served, true)) && round > last_sure_round {
                return Poll::Pending;
            }
            *stop = stop.map(Request::delivered);
        }
        match poll_function(task, node) {
            Polled::Ended(outcome) => return Poll::Ready(outcome),
            Polled::Busy => node.wake_next_frame(),
            Polled::Waiting => {}
        }
        if mem::take(&mut is_first_round) {
            for unclaimed in (0..node.len()).filter(|&index| port(node, index) == Port::Restored) {
                with_ports(node, |ports| ports.set(unclaimed, Port::Idle));
            }
        }
    }
    node.wake_next_frame();
    Poll::Pending
}

/// A poll of the node or, with `stop`, its winding down.
pub(super) fn drive(
    state: &mut State,
    node: &mut Active<'_>,
    mut stop: Option<Request>,
    poll_function: PollFunction<'_>,
) -> Poll<Outcome> {
    // The function may wrap its children's futures, so it sees each of their polls.
    node.plan.require_walks();
    let outcome = match state.outcome {
        Some(outcome) => outcome,
        None if stop.is_some() && !state.task.hear_stop(node.block.view()) => Err(Halt::Stopped),
        None => ready!(converse(&mut state.task, node, &mut stop, poll_function)),
    };
    if state.outcome.replace(outcome).is_none() {
        state.task = Task::default();
        node.block.drop_owned();
        with_records(node.block.view(), mem::take).recycle();
    }
    for index in 0..node.len() {
        if node.is_running(index) {
            let _ = abandon(node, index, stop);
        }
    }
    if node.running_count() > 0 {
        return Poll::Pending;
    }
    if outcome != Err(Halt::Error) {
        node.forget_faults(node.span());
    }
    Poll::Ready(outcome)
}
