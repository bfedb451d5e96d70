//! Handing work to the game's own systems.

use std::fmt;

use tokio::sync::oneshot;

use super::Cx;
use crate::{AgentId, Halt};

impl<A: 'static, W: 'static> Cx<A, W> {
    /// Hands the game a [`Ticket`] through `issue`, and waits for the answer. An answer given at
    /// once costs no frame. A ticket that is failed or dropped gives `Err(Halt::Failed)`.
    ///
    /// [`request`](crate::node::request) is this as a leaf, for when no value comes back.
    pub async fn request<T>(
        self,
        issue: impl FnOnce(&mut A, &mut W, Ticket<T>),
    ) -> Result<T, Halt> {
        // Inside the wait, so that a leaf with a stop to hear issues nothing.
        let answer = self.until_stopped(async move {
            let (ticket, answer) = Ticket::new(self.id());
            self.with(|data, world| issue(data, world, ticket));
            answer.await
        });
        answer.await?.map_err(|_| Halt::Failed)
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
