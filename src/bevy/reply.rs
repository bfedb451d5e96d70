//! A ticket that systems and observers can answer through a shared reference.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy_ecs::prelude::*;

use super::Actor;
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
    ticket: Mutex<Option<Ticket<T>>>,
}

impl Reply {
    /// Has the leaf succeed.
    pub fn succeed(&self) -> Result<(), Refused> {
        self.answer(())
    }
}

impl<T: Send + 'static> Reply<T> {
    pub(super) fn new(actor: &Actor, ticket: Ticket<T>) -> Self {
        Self { entity: actor.entity(), target: actor.target(), ticket: Mutex::new(Some(ticket)) }
    }

    /// The entity whose brain is waiting.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The entity that the tree [acts for](super::Target).
    pub fn target(&self) -> Entity {
        self.target
    }

    /// Has the leaf succeed, with `value`.
    pub fn answer(&self, value: T) -> Result<(), Refused> {
        Ok(self.take()?.answer(value)?)
    }

    /// Has the leaf fail.
    pub fn fail(&self) -> Result<(), Refused> {
        Ok(self.take()?.fail()?)
    }

    /// Takes the ticket out, to answer later or from another thread.
    pub fn take(&self) -> Result<Ticket<T>, Refused> {
        self.ticket().take().ok_or(Refused::Answered)
    }

    /// Whether it still takes an answer.
    pub fn is_open(&self) -> bool {
        self.ticket().as_ref().is_some_and(|ticket| !ticket.is_withdrawn())
    }

    fn ticket(&self) -> MutexGuard<'_, Option<Ticket<T>>> {
        self.ticket.lock().unwrap_or_else(PoisonError::into_inner)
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
