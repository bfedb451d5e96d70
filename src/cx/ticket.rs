//! Handing work to the game's own systems.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;

use tokio::sync::oneshot;

use super::saving::{recall_step, record_step};
use super::{Cx, in_leaf};
use crate::engine::state::answer::{self, Answer};
use crate::{AgentId, Halt};

impl<A: 'static, W: 'static> Cx<A, W> {
    /// Hands the game a [`Ticket`] through `issue`, and waits for the answer. An answer given at
    /// once costs no frame. A ticket that is failed or dropped gives `Err(Halt::Failed)`.
    ///
    /// [`request`](crate::node::request) is this as a leaf, for when no value comes back.
    ///
    /// # After a restore
    ///
    /// It issues a new ticket, even if the old one was answered or failed after the leaf's last poll:
    /// `T` need not be a serde type, and a leaf's requests have no names to tell them apart. So let
    /// the game know a repeat by its [key](Self::idempotency_key), or use the `request` leaf, which
    /// keeps its answer.
    pub async fn request<T>(
        self,
        issue: impl FnOnce(&mut A, &mut W, Ticket<T>),
    ) -> Result<T, Halt> {
        // Inside the wait, so that a leaf with a stop to hear issues nothing.
        let answer = self.until_stopped(async move { self.issue(issue).await });
        answer.await?.map_err(|_| Halt::Failed)
    }

    /// Like [`request`](Self::request), for the first that a leaf makes, which is also the first after
    /// a restore. A failure or a `()` that comes between two ticks is saved, as `step`.
    pub(crate) async fn first_request<T: Send + 'static>(
        self,
        step: &'static str,
        issue: impl FnOnce(&mut A, &mut W, Ticket<T>),
    ) -> Result<T, Halt> {
        let answer = self.until_stopped(async move {
            if let Some(succeeds) = recall_step::<Option<bool>>(step)?.flatten() {
                // It answers this request, and none that the leaf makes after another restore.
                record_step(step.into(), None::<bool>);
                return Ok(answer::unit().filter(|_| succeeds));
            }
            let answer = Arc::new(Answer::new(step, self.issue(issue)));
            let weak = Arc::downgrade(&answer);
            in_leaf(|scope| scope.leaf_records(|it| it.set_ticket(weak)));
            Ok::<_, Halt>(poll_fn(move |task| answer.poll(task)).await)
        });
        answer.await??.ok_or(Halt::Failed)
    }

    fn issue<T>(self, issue: impl FnOnce(&mut A, &mut W, Ticket<T>)) -> oneshot::Receiver<T> {
        let (ticket, answer) = Ticket::new(self.id());
        self.with(|data, world| issue(data, world, ticket));
        answer
    }
}

/// A leaf's request for work, which the game answers when it likes and from any thread.
///
/// A ticket belongs to one run of one node, and answering uses it up. So an answer can never be
/// given twice, or be credited to a later lap. Dropping it is a failure.
pub struct Ticket<T = ()> {
    agent: AgentId,
    reply: oneshot::Sender<T>,
}

impl<T> Ticket<T> {
    pub(crate) fn new(agent: AgentId) -> (Self, oneshot::Receiver<T>) {
        let (reply, answer) = oneshot::channel();
        (Self { agent, reply }, answer)
    }

    /// The agent that is waiting.
    pub fn agent(&self) -> AgentId {
        self.agent
    }

    /// Has the leaf succeed, with `value`.
    pub fn answer(self, value: T) -> Result<(), TooLate> {
        self.reply.send(value).map_err(|_| TooLate)
    }

    /// Has the leaf fail.
    pub fn fail(self) -> Result<(), TooLate> {
        if self.is_withdrawn() { Err(TooLate) } else { Ok(()) }
    }

    /// Whether the leaf has been stopped, so that the work is no longer wanted.
    pub fn is_withdrawn(&self) -> bool {
        self.reply.is_closed()
    }

    /// Waits until the ticket [is withdrawn](Self::is_withdrawn).
    pub async fn withdrawn(&mut self) {
        self.reply.closed().await;
    }
}

impl<T> fmt::Debug for Ticket<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket")
            .field("agent", &self.agent)
            .field("is_withdrawn", &self.is_withdrawn())
            .finish()
    }
}

/// An answer was refused, because the leaf had stopped waiting for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the ticket was withdrawn before it was answered")]
#[non_exhaustive]
pub struct TooLate;
