//! How a user's own composite or decorator reaches its children.

use std::pin::Pin;
use std::task::Context;

use crate::cx::in_leaf;
use crate::cx::listen::{Awaited, Listen};
use crate::cx::or_halt::raise;
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::with_current;
use crate::engine::state::ports::{Port, Ports};
use crate::node::kit::*;

/// The children of a [`composite`](crate::node::composite) of your own.
#[derive(Clone, Copy, Debug)]
pub struct Handles {
    pub(super) node: NodeId,
    pub(super) len: usize,
}

impl Handles {
    /// How many children there are.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Each child, in order.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Child> + ExactSizeIterator {
        (0..self.len).map(move |index| Child { of: self, index })
    }

    /// Runs the child at `index`, as [`Child::run`] does. Past the last it is a [`Halt::Error`].
    pub fn run(self, index: usize) -> impl Future<Output = Outcome> + Send {
        Child { of: self, index }.run()
    }

    /// The first child that is running. After a restore, this is where to carry on.
    pub fn running(self) -> Option<usize> {
        self.iter().position(Child::is_running)
    }
}

/// One child of a [`composite`](crate::node::composite) or [decorator](Decorate::decorate) of your own.
#[derive(Clone, Copy, Debug)]
pub struct Child {
    pub(super) of: Handles,
    pub(super) index: usize,
}

impl Child {
    /// Runs the child to its end. Several children can be run at once, with any combinator of
    /// futures; running one child twice at once is a [`Halt::Error`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future asks the child to stop.
    pub async fn run(self) -> Outcome {
        let is_held = false;
        Listen::new(Running { child: self, is_held }).await?
    }

    /// Whether the child is running, or was when the snapshot was taken.
    pub fn is_running(self) -> bool {
        let port = in_leaf(|scope| self.with_port(scope, |_, port| port));
        matches!(port, Some(Port::Running | Port::Restored))
    }

    /// `None` if there is no such child, or this is not its parent's poll.
    fn with_port<T>(
        self,
        scope: &Scope<'_>,
        work: impl FnOnce(&mut Ports, Port) -> T,
    ) -> Option<T> {
        let is_parent = scope.leaf.is_polling() && scope.acting.get() == self.of.node;
        let work = |ports: &mut Ports| ports.get(self.index).map(|port| work(ports, port));
        is_parent.then(|| scope.leaf_details(|details| work(&mut details.ports)))?
    }
}

/// The wait for a child.
struct Running {
    child: Child,
    /// Whether this is the one that holds the child's port.
    is_held: bool,
}

impl Awaited for Running {
    type Output = Outcome;

    // The stop goes to the child, and comes back as its outcome.
    const IS_STOPPABLE: bool = false;

    fn poll(
        mut self: Pin<&mut Self>,
        scope: &Scope<'_>,
        task: &mut Context<'_>,
    ) -> Result<Outcome, Time> {
        let is_asked = scope.leaf.has(flag::ASKED);
        let (child, is_held) = (self.child, self.is_held);
        let step = child.with_port(scope, |ports, port| {
            let (next, ended) = match port {
                Port::Ended(outcome) if is_held => (Port::Idle, Some(outcome)),
                held if is_held => (held, None),
                Port::Restored => (Port::Running, None),
                Port::Idle if is_asked => (Port::Idle, Some(Err(Halt::Stopped))),
                Port::Idle => (Port::Wanted, None),
                Port::Wanted | Port::Running | Port::Ended(_) => return Err("is already running"),
            };
            ports.set(child.index, next);
            if ended.is_none() && !scope.leaf.is_own_waker(task.waker()) {
                ports.await_with(child.index, task.waker());
            }
            Ok(ended)
        });
        let ended = step
            .unwrap_or(Err("is not one of this node's"))
            .unwrap_or_else(|why| Some(Err(raise(format!("child {} {why}", child.index)))));
        self.is_held = ended.is_none();
        if ended == Some(Err(Halt::Stopped)) {
            scope.leaf.raise(flag::REPORTED);
        }
        ended.ok_or(Time::NEVER)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.is_held {
            let child = self.child;
            with_current(|scope| {
                child.with_port(scope?, |ports, _| ports.set(child.index, Port::Idle))
            });
        }
    }
}
