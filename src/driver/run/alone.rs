//! What stands in for a stage around an awaited tree.

use std::cell::Cell;

use tokio::sync::oneshot;

use crate::engine::context::host::{Call, Crowd, Host};
use crate::engine::context::tick::Tick;
use crate::model::stop::Stop;
use crate::{AgentId, Mailbox, Outcome};

/// The host of an agent that has no others to reach. It holds the stop that the agent gave itself.
#[derive(Default)]
pub(super) struct Alone(Cell<Option<Stop>>);

impl Alone {
    #[inline]
    pub(super) fn take_stop(&self) -> Option<Stop> {
        self.0.take()
    }
}

impl<A, T> Host<A, T> for Alone {
    fn read_other(&self, _: AgentId, _: &mut dyn FnMut(&A)) {}

    fn spawn(&self, _: &T, _: A, _: Option<AgentId>) -> Option<AgentId> {
        None
    }
}

impl Crowd for Alone {
    fn has_other(&self, _: AgentId) -> bool {
        false
    }

    fn mailbox(&self, _: AgentId, _: &Tick) -> Option<Mailbox> {
        None
    }

    fn call(&self, call: Call) {
        match call {
            Call::RequestStop(AgentId::SOLE) => self.0.set(self.0.get().or(Some(Stop::REQUEST))),
            Call::ForceStop(AgentId::SOLE) => self.0.set(Some(Stop::Force)),
            _ => {}
        }
    }

    fn watch_exit(&self, _: AgentId, _: AgentId, _: oneshot::Sender<Outcome>) {}
}
