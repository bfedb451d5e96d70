//! A ticket that systems and observers can answer through a shared reference.

use std::sync::Mutex;
use std::{fmt, mem};

use bevy_ecs::prelude::*;

use super::Actor;
use crate::base::lock;
use crate::{Ticket, TooLate};

/// The way to answer a waiting leaf: a component of each [task entity](super::spawn_task), and a
/// field of each [`Request`](super::Request).
///
/// It belongs to one run of one node and takes one answer, so none is ever credited to a later
/// lap. Dropping it unanswered, as by despawning the task entity, fails the leaf.
#[derive(Component)]
#[component(immutable)]
#[doc(alias = "BehaveCtx")]
pub struct Reply<T: Send + 'static = ()> {
    entity: Entity,
    target: Entity,
    pub(super) is_restored: bool,
    state: Mutex<State<T>>,
}

enum State<T> {
    Open(Ticket<T>),
    Taken,
    Answered,
}

impl Reply {
    /// Has the leaf succeed.
    pub fn succeed(&self) -> Result<(), Refused> {
        self.answer(())
    }
}

impl<T: Send + 'static> Reply<T> {
    pub(super) fn new(actor: &Actor, ticket: Ticket<T>) -> Self {
        let state = Mutex::new(State::Open(ticket));
        Self { entity: actor.entity(), target: actor.target(), is_restored: false, state }
    }

    /// The entity whose brain is waiting.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The entity that the tree [acts for](super::Target).
    pub fn target(&self) -> Entity {
        self.target
    }

    /// Whether its task had begun on an earlier host, and [carries on](super::HostPlugin::component) here.
    /// Whatever the game does once as a task is spawned, such as launching a missile, has then been done.
    pub fn is_restored(&self) -> bool {
        self.is_restored
    }

    #[doc(hidden)]
    pub fn is_resumed(&self) -> bool {
        self.is_restored()
    }

    /// Has the leaf succeed, with `value`.
    pub fn answer(&self, value: T) -> Result<(), Refused> {
        Ok(self.close(State::Answered)?.answer(value)?)
    }

    /// Has the leaf fail.
    pub fn fail(&self) -> Result<(), Refused> {
        Ok(self.close(State::Answered)?.fail()?)
    }

    /// Takes the ticket out, to answer later or from another thread.
    pub fn take(&self) -> Result<Ticket<T>, Refused> {
        self.close(State::Taken)
    }

    /// Whether it still takes an answer.
    pub fn is_open(&self) -> bool {
        matches!(&*lock(&self.state), State::Open(ticket) if !ticket.is_withdrawn())
    }

    /// Whoever has taken the ticket may still be at work.
    pub(super) fn is_answered(&self) -> bool {
        matches!(*lock(&self.state), State::Answered)
    }

    fn close(&self, closed: State<T>) -> Result<Ticket<T>, Refused> {
        let mut state = lock(&self.state);
        match mem::replace(&mut *state, closed) {
            State::Open(ticket) => Ok(ticket),
            earlier => {
                *state = earlier;
                Err(Refused::Answered)
            }
        }
    }
}

impl<T: Send + 'static> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply")
            .field("entity", &self.entity)
            .field("target", &self.target)
            .field("is_open", &self.is_open())
            .finish()
    }
}

/// Why a [`Reply`] took no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// It had been answered, or its ticket taken.
    #[error("the request has already been answered, or its ticket taken")]
    Answered,
    /// The leaf had stopped waiting.
    #[error(transparent)]
    TooLate(#[from] TooLate),
}
