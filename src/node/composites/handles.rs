//! How a user's own composite or decorator reaches its children.

use std::task::Context;

use crate::cx::in_leaf;
use crate::cx::listen::{Awaited, Listen};
use crate::cx::or_halt::raise;
use crate::engine::leaf::flag;
use crate::engine::loan::with_current;
use crate::engine::notes::Port;
use crate::model::label::NodeId;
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
        let port = in_leaf(|scope| self.port(scope, |port| *port));
        matches!(port, Some(Port::Running | Port::Restored))
    }

    /// `None` if there is no such child, or this is not its parent's poll.
    fn port<T>(self, scope: &Scope<'_>, work: impl FnOnce(&mut Port) -> T) -> Option<T> {
        let is_parent = scope.leaf.is_polling() && scope.node.get() == self.of.node;
        is_parent.then(|| scope.leaf.notes(|notes| notes.ports.get_mut(self.index).map(work)))?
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
        _: &mut Context<'_>,
    ) -> Result<Outcome, Time> {
        let is_asked = scope.leaf.has(flag::ASKED);
        let (child, is_held) = (self.child, self.is_held);
        let step = child.port(scope, |port| {
            let (next, ended) = match *port {
                Port::Ended(outcome) if is_held => (Port::Idle, Some(outcome)),
                held if is_held => (held, None),
                Port::Restored => (Port::Running, None),
                Port::Idle if is_asked => (Port::Idle, Some(Err(Halt::Stopped))),
                Port::Idle => (Port::Wanted, None),
                Port::Wanted | Port::Running | Port::Ended(_) => return Err("is already running"),
            };
            *port = next;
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
            with_current(|scope| self.child.port(scope?, |port| *port = Port::Idle));
        }
    }
}
