//! The answer to a ticket, where both its leaf and a save can reach it.

use std::any::Any;
use std::pin::Pin;
use std::sync::{Mutex, Weak};
use std::task::{Context, Poll};

use tokio::sync::oneshot::Receiver;
use tokio::sync::oneshot::error::TryRecvError;

use crate::base::lock;

/// The step that a leaf which only makes a request saves its answer as.
pub(crate) const STEP: &str = "ticket";

/// Only the leaf's future owns it, so that the ticket is withdrawn as soon as that is dropped.
pub(crate) struct Answer<T> {
    step: &'static str,
    state: Mutex<State<T>>,
}

enum State<T> {
    Awaited(Receiver<T>),
    /// `None` is a failure.
    Came(Option<T>),
}

/// An answer of any type, as a leaf's records know it.
pub(crate) type WeakAnswer = Weak<dyn Saveable>;

pub(crate) trait Saveable: Send + Sync {
    /// The step to save it as and whether it is a success, if it has come and has no value that
    /// would be lost. The ticket has then woken the leaf, which still gets the answer.
    fn peek(&self) -> Option<(&'static str, bool)>;
}

/// The value of a success that was saved: `()`, if that is the type.
pub(crate) fn unit<T: 'static>() -> Option<T> {
    let unit: &mut dyn Any = &mut Some(());
    unit.downcast_mut::<Option<T>>()?.take()
}

impl<T> Answer<T> {
    pub(crate) fn new(step: &'static str, receiver: Receiver<T>) -> Self {
        Self { step, state: Mutex::new(State::Awaited(receiver)) }
    }

    /// `None` is a failure.
    pub(crate) fn poll(&self, task: &mut Context<'_>) -> Poll<Option<T>> {
        match &mut *lock(&self.state) {
            State::Awaited(receiver) => Pin::new(receiver).poll(task).map(Result::ok),
            State::Came(answer) => Poll::Ready(answer.take()),
        }
    }
}

impl<T: Send + 'static> Saveable for Answer<T> {
    fn peek(&self) -> Option<(&'static str, bool)> {
        let mut state = lock(&self.state);
        if let State::Awaited(receiver) = &mut *state {
            match receiver.try_recv() {
                Err(TryRecvError::Empty) => return None,
                sent => *state = State::Came(sent.ok()),
            }
        }
        let succeeds = matches!(*state, State::Came(Some(_)));
        (!succeeds || unit::<T>().is_some()).then_some((self.step, succeeds))
    }
}
