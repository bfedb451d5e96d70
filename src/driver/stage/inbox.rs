//! The queue of calls between other tasks and whoever ticks.

use std::pin::pin;

use futures::future::{Either, select};
use tokio::sync::{mpsc, oneshot};

use crate::{AgentId, NoSuchAgent};

/// A call through a [`StageHandle`](crate::StageHandle) was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HandleError {
    /// The stage has been dropped.
    #[error("the stage is gone")]
    StageGone,
    /// The agent is not on the stage.
    #[error(transparent)]
    NoSuchAgent(#[from] NoSuchAgent),
    /// The agent is stopping, or is running a tree for someone else.
    #[error("agent {0} is stopping or is running another script's tree")]
    Busy(AgentId),
    /// The agent was stopped or switched before the tree began.
    #[error("agent {0} was taken away before it could run the tree")]
    NeverRan(AgentId),
    /// The call's closure panicked.
    #[error("the call panicked")]
    Panicked,
}

/// How many calls can wait for a tick, which is also the most that one tick serves.
pub(in crate::driver) const CAPACITY: usize = 4096;

/// The receiving end, which costs nothing until there is a caller.
pub(in crate::driver) struct Inbox<J>(Option<(Caller<J>, mpsc::Receiver<J>)>);

impl<J> Inbox<J> {
    pub(in crate::driver) fn new() -> Self {
        Self(None)
    }

    pub(in crate::driver) fn caller(&mut self) -> Caller<J> {
        let (caller, _) = self.0.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel(CAPACITY);
            (Caller(sender), receiver)
        });
        caller.clone()
    }

    pub(in crate::driver) fn take(&mut self) -> Option<J> {
        self.0.as_mut()?.1.try_recv().ok()
    }
}

pub(in crate::driver) struct Caller<J>(mpsc::Sender<J>);

impl<J> Caller<J> {
    /// Sends the job that `with_reply` makes, and awaits that reply.
    pub(in crate::driver) async fn call<T>(
        &self,
        with_reply: impl FnOnce(oneshot::Sender<T>) -> J,
    ) -> Result<T, HandleError> {
        let (reply, result) = oneshot::channel();
        self.0.send(with_reply(reply)).await.map_err(|_| HandleError::StageGone)?;
        self.hear(result, HandleError::Panicked).await
    }

    /// Awaits a reply. `unanswered` is the error if the stage drops it and lives on.
    pub(in crate::driver) async fn hear<T>(
        &self,
        reply: oneshot::Receiver<T>,
        unanswered: HandleError,
    ) -> Result<T, HandleError> {
        // A job that is sent just as the stage goes is kept in the channel for as long as any
        // handle is, so its reply is never dropped.
        let heard = match select(reply, pin!(self.0.closed())).await {
            Either::Left((heard, _)) => heard.ok(),
            Either::Right(((), mut reply)) => reply.try_recv().ok(),
        };
        heard.ok_or_else(|| if self.0.is_closed() { HandleError::StageGone } else { unanswered })
    }
}

impl<J> Clone for Caller<J> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_call_that_is_sent_just_as_the_stage_goes_is_told_so() {
        let mut inbox = Inbox::new();
        let (caller, (reply, result)) = (inbox.caller(), oneshot::channel::<()>());
        // The two halves of a send, between which another thread can come.
        let place = caller.0.try_reserve().unwrap();
        drop(inbox);
        place.send(reply);
        let heard = caller.hear(result, HandleError::Panicked).now_or_never();
        assert_eq!(heard, Some(Err(HandleError::StageGone)));
    }
}
