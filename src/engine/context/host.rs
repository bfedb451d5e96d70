//! What a leaf can ask of the driver about other agents.

use std::cell::RefCell;
use std::time::Duration;

use tokio::sync::oneshot;

use super::tick::Tick;
use crate::{AgentId, Mailbox, Outcome, SharedBoard};

/// A call from a leaf, which takes effect after that leaf's poll.
#[derive(Debug)]
pub(crate) enum Call {
    RequestStop(AgentId),
    ForceStop(AgentId),
    ShareBoard(AgentId, Option<SharedBoard>),
    /// The agent has made this board its own parent.
    AdmitBoard(AgentId, SharedBoard),
    SetInterval(AgentId, Duration),
}

impl Call {
    pub(crate) fn target(&self) -> AgentId {
        let (Self::RequestStop(id)
        | Self::ForceStop(id)
        | Self::ShareBoard(id, _)
        | Self::AdmitBoard(id, _)
        | Self::SetInterval(id, _)) = self;
        *id
    }
}

/// What is meant for an agent in another shard, and waits for the merge.
pub(crate) enum Outgoing {
    Call(Call),
    Message(Box<dyn FnOnce(&Mailbox) + Send>),
    WatchExit(oneshot::Sender<Outcome>),
}

pub(crate) type Outbox = RefCell<Vec<(AgentId, Outgoing)>>;

/// A driver, as far as the type of its agents does not matter.
pub(crate) trait Crowd {
    /// Where to leave things for this agent, if it is in another shard.
    fn outbox(&self, _: AgentId) -> Option<&Outbox> {
        None
    }

    /// Whether another agent is there.
    fn has_other(&self, id: AgentId) -> bool;

    /// Another agent's mailbox.
    fn mailbox(&self, id: AgentId, tick: &Tick) -> Option<Mailbox>;

    fn call(&self, call: Call);

    /// Sends the agent's outcome when it leaves, or drops `reply` if it is not there.
    fn watch_exit(&self, asker: AgentId, id: AgentId, reply: oneshot::Sender<Outcome>);
}

/// A driver of agents of type `A`, whose trees are `T`s.
pub(crate) trait Host<A, T>: Crowd {
    /// Shows `read` another agent's data. The agent being polled is not found here.
    fn read_other(&self, id: AgentId, read: &mut dyn FnMut(&A));

    /// `None` if this driver runs only one agent.
    fn spawn(&self, tree: &T, agent: A, owner: Option<AgentId>) -> Option<AgentId>;
}
