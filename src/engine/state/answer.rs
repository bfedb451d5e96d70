//! The answer to a ticket, where both its leaf and a save can reach it.

use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll};

use tokio::sync::oneshot::Receiver;
use tokio::sync::oneshot::error::TryRecvError;

use crate::base::lock;

/// The step that an answer is saved as. Its result is whether the leaf succeeds.
pub(crate) const STEP: &str = "ticket";

/// Only the leaf's future owns it, so that the ticket is withdrawn as soon as that is dropped.
pub(crate) struct Answer(Mutex<State>);

enum State {
    Awaited(Receiver<()>),
    Came { succeeds: bool },
}

impl Answer {
    pub(crate) fn new(receiver: Receiver<()>) -> Self {
        Self(Mutex::new(State::Awaited(receiver)))
    }

    /// Whether the leaf succeeds.
    pub(crate) fn poll(&self, task: &mut Context<'_>) -> Poll<bool> {
        match &mut *lock(&self.0) {
            State::Awaited(receiver) => Pin::new(receiver).poll(task).map(|sent| sent.is_ok()),
            State::Came { succeeds } => Poll::Ready(*succeeds),
        }
    }

    /// The same, if it is known. The ticket has then woken the leaf, which still gets the answer.
    pub(crate) fn peek(&self) -> Option<bool> {
        let mut state = lock(&self.0);
        let succeeds = match &mut *state {
            State::Awaited(receiver) => match receiver.try_recv() {
                Err(TryRecvError::Empty) => return None,
                sent => sent.is_ok(),
            },
            State::Came { succeeds } => *succeeds,
        };
        *state = State::Came { succeeds };
        Some(succeeds)
    }
}
