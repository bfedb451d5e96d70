//! Users' own composites and decorators, as async functions over handles to their children.
//!
//! The children's state lives in the node, where a snapshot can reach it. The user's future only
//! posts what it wants in the node's [`Port`]s, and the node polls the children itself.

use pin_project::pin_project;

use super::handles::{Child, Handles};
use crate::Cx;
use crate::engine::coast::Stride;
use crate::engine::leaf::READY_LIMIT;
use crate::engine::notes::Port;
use crate::engine::rule::Shape;
use crate::engine::stop::Order;
use crate::engine::task::Task;
use crate::node::kit::*;

/// A composite of your own: an async function that runs its children through [`Handles`].
///
/// The function is an async leaf in every other way. Stops reach its children unaided: those that
/// are running end `Stopped`, and no more start. Dropping a child's future asks that child to stop,
/// and neither another child's start nor the node's end comes before it has.
///
/// After a restore the function starts again. It re-attaches to a child that was running by
/// awaiting it in its first poll, and any that it does not await are stopped.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// /// Gives each run to the next child.
/// async fn round_robin(cx: Cx<()>, children: Handles) -> Outcome {
///     let turn = cx.try_once("turn", |_, _| {
///         cx.memory(|runs: &mut usize| std::mem::replace(runs, *runs + 1))
///     })?;
///     children.run(turn % children.len()).await
/// }
///
/// let barks = composite("round robin", ["woof", "growl"].map(stand_in), round_robin);
/// Trial::new(barks.repeat(3), ()).steps(3).assert_ran(["woof", "growl", "woof"]);
/// ```
#[doc(alias = "Control")]
pub fn composite<A, W, C, F, Fut>(
    name: impl Into<Name>,
    children: C,
    run: F,
) -> Node<Custom<A, W, F, Handles>, C>
where
    C: Children,
    F: FnOnce(Cx<A, W>, Handles) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    Node::new(Custom::new(run), children).with_name(name)
}

/// What the user's function is given, and so what shape its node has.
pub(crate) trait Handle: 'static {
    type Shape: Shape;

    const KIND: &'static str;

    fn new(children: Handles) -> Self;
}

impl Handle for Handles {
    type Shape = shape::ConcurrentComposite;

    const KIND: &'static str = "composite";

    fn new(children: Handles) -> Self {
        children
    }
}

impl Handle for Child {
    type Shape = shape::Decorator;

    const KIND: &'static str = crate::model::identity::OWN_DECORATOR;

    fn new(of: Handles) -> Self {
        Self { of, index: 0 }
    }
}

pub struct Custom<A, W, F, H> {
    run: F,
    types: Types<A, W>,
    handle: PhantomData<fn(H)>,
}

impl<A, W, F, H> Custom<A, W, F, H> {
    pub(crate) fn new(run: F) -> Self {
        let (types, handle) = (PhantomData, PhantomData);
        Self { run, types, handle }
    }
}

impl<A, W, F: Clone, H> Clone for Custom<A, W, F, H> {
    fn clone(&self) -> Self {
        let run = self.run.clone();
        Self { run, ..*self }
    }
}

impl<A, W, F, H> Fits<A, W> for Custom<A, W, F, H> {}

#[pin_project]
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct State<Fut> {
    #[pin]
    task: Task<Fut>,
    /// Set once the function has ended or been given up, while its children wind down.
    outcome: Option<Outcome>,
}

impl<Fut> Default for State<Fut> {
    fn default() -> Self {
        let task = Task::default();
        Self { task, outcome: None }
    }
}

/// Does what the ports ask for. Returns whether the function has anything new to hear.
///
/// A repeat serves only what has changed. Polling a child twice would double the work at each level.
fn serve(
    ports: &mut [Port],
    node: &mut Active<'_, impl Slots>,
    stop: Option<Request>,
    is_repeat: bool,
) -> bool {
    let mut any_stopping = false;
    for (index, port) in ports.iter().enumerate() {
        if matches!(port, Port::Idle | Port::Wanted) && node.is_running(index) {
            let is_served = is_repeat && node.order_for(node.child_span(index).start).is_some();
            any_stopping |= is_served || abandon(node, index, stop).is_pending();
        }
    }
    let mut has_news = false;
    for (index, port) in ports.iter_mut().enumerate() {
        let polled = match (*port, stop) {
            (Port::Wanted, _) if any_stopping => continue,
            (Port::Running, _) if is_repeat => continue,
            (Port::Wanted | Port::Running, None) => node.poll(index),
            (Port::Wanted | Port::Running, Some(request)) => {
                node.stop_child(index, request).map(stopped)
            }
            _ => continue,
        };
        has_news |= polled.is_ready();
        *port = match polled {
            Poll::Ready(outcome) => Port::Ended(outcome),
            Poll::Pending => Port::Running,
        };
    }
    has_news
}

/// Winds down a child that nobody awaits.
fn abandon(node: &mut Active<'_, impl Slots>, index: usize, stop: Option<Request>) -> Poll<()> {
    let own = Request::new(StopCause::Parent, node.id());
    node.order_stop(node.child_span(index).start, own);
    node.stop_child(index, stop.unwrap_or(own))
}

impl<A: 'static, W: 'static, F, Fut, H: Handle> Custom<A, W, F, H>
where
    F: FnOnce(Cx<A, W>, H) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    /// Polls the children and the function in turn, until neither has anything new for the other.
    fn converse(
        &self,
        mut task: Pin<&mut Task<Fut>>,
        node: &mut Active<'_, impl Slots>,
        stop: &mut Option<Request>,
    ) -> Poll<Outcome> {
        let (id, len) = (node.id(), node.len());
        let mut is_first_round = !task.has_begun();
        if is_first_round {
            let left = Order::Stop(Request::new(StopCause::Parent, id));
            let carries_on = |index| {
                node.is_running(index) && node.order_for(node.child_span(index).start) != Some(left)
            };
            let port = |index| if carries_on(index) { Port::Restored } else { Port::Idle };
            task.as_mut().notes().ports = (0..len).map(port).collect();
        }
        let mut has_served = false;
        // A function that re-attaches is polled twice, for the timers that let the children go first.
        let last_sure_round = u8::from(is_first_round && node.running().is_some());
        for round in 0..READY_LIMIT {
            // The children go first, so that a child's result beats a timer of the function's.
            if !is_first_round {
                let notes = task.as_mut().notes();
                if serve(&mut notes.ports, node, *stop, std::mem::replace(&mut has_served, true)) {
                    notes.ring_alarms(|_| true);
                } else if round > last_sure_round {
                    return Poll::Pending;
                }
                *stop = stop.map(Request::delivered);
            }
            let begin = || self.run.clone()(Cx::current(), H::new(Handles { node: id, len }));
            node.node.set(id);
            match task.as_mut().poll(node.turn, begin) {
                Stride::Ended(outcome) => return Poll::Ready(outcome),
                Stride::Again => node.wake_next_frame(),
                Stride::Waits => {}
            }
            if std::mem::take(&mut is_first_round) {
                let unclaimed =
                    task.as_mut().notes().ports.iter_mut().filter(|port| **port == Port::Restored);
                unclaimed.for_each(|port| *port = Port::Idle);
            }
        }
        node.wake_next_frame();
        Poll::Pending
    }

    fn drive(
        &self,
        state: Pin<&mut State<Fut>>,
        node: &mut Active<'_, impl Slots>,
        stop: Option<Request>,
    ) -> Poll<Outcome> {
        let mut state = state.project();
        let mut stop = stop;
        let outcome = match *state.outcome {
            Some(outcome) => outcome,
            None if stop.is_some() && !state.task.as_mut().hear_stop() => Err(Halt::Stopped),
            None => ready!(self.converse(state.task.as_mut(), node, &mut stop)),
        };
        if state.outcome.replace(outcome).is_none() {
            state.task.set(Task::default());
        }
        for index in 0..node.len() {
            if node.is_running(index) {
                let _ = abandon(node, index, stop);
            }
        }
        if node.running().is_some() {
            return Poll::Pending;
        }
        if outcome != Err(Halt::Error) {
            node.forget_faults(node.span());
        }
        Poll::Ready(outcome)
    }
}

impl<A: 'static, W: 'static, F, Fut, H: Handle> Rule for Custom<A, W, F, H>
where
    F: FnOnce(Cx<A, W>, H) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    type Shape = H::Shape;
    type State = State<Fut>;

    fn kind(&self) -> &'static str {
        H::KIND
    }

    fn poll(
        &self,
        state: Pin<&mut State<Fut>>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        self.drive(state, node, None)
    }

    fn stop(
        &self,
        state: Pin<&mut State<Fut>>,
        node: &mut Active<'_, impl Slots>,
        request: Request,
    ) -> Poll<Outcome> {
        self.drive(state, node, Some(request)).map(|_| Err(Halt::Stopped))
    }

    fn deadline(&self, state: &State<Fut>) -> Option<Time> {
        state.task.existing_notes()?.named_deadline()
    }
}
