//! A wait that keeps its deadline through a restore.
//!
//! It is written by hand because its size is that of many an agent's block.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::in_leaf;
use super::listen::{Awaited, Listen};
use crate::Outcome;
use crate::base::Name;
use crate::base::literal::Literal;
use crate::base::time::{Nanos, Time};
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::Scope;
use crate::engine::state::records::{Line, NamedWait};

#[must_use = "a wait does nothing unless it is awaited"]
pub(super) enum Named {
    New(Literal, Nanos),
    NewOwned(Box<(Name, Nanos)>),
    /// With its place in the journal.
    Waiting(Listen<Until>, u32),
}

pub(super) struct Until(Time);

impl Awaited for Until {
    type Output = ();

    #[inline]
    fn poll(self: Pin<&mut Self>, scope: &Scope<'_>, _: &mut Context<'_>) -> Result<(), Time> {
        if self.0 > scope.now { Err(self.0) } else { Ok(()) }
    }
}

impl Named {
    #[inline]
    pub(super) fn new(name: Name, length: Nanos) -> Self {
        match Literal::of(&name) {
            Some(name) => Self::New(name, length),
            None => Self::NewOwned(Box::new((name, length))),
        }
    }

    /// Writes the wait down. It is ready if it ended before a restore, and pending if the node's
    /// children are to go first, as they would have.
    fn begin(&mut self, name: Name, length: Nanos, scope: &Scope<'_>) -> Option<Poll<Outcome>> {
        scope.leaf_records(|records| {
            let replay = records.take_replay(&name);
            let wait = replay.unwrap_or(NamedWait::Until(scope.now.after(length)));
            let place = records.write(name, Line::new(wait)) as u32;
            let deadline = match wait {
                NamedWait::Until(deadline) => deadline,
                NamedWait::Over(outcome) => {
                    if outcome.is_err() {
                        scope.leaf.raise(flag::REPORTED);
                    }
                    return Some(Poll::Ready(outcome));
                }
            };
            *self = Self::Waiting(Listen::new(Until(deadline)), place);
            let has_children =
                records.existing_details().is_some_and(|it| it.ports.is_any_running());
            (replay.is_some() && has_children).then_some(Poll::Pending)
        })
    }
}

impl Future for Named {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Outcome> {
        loop {
            let (name, length) = match &mut *self {
                Self::New(name, length) => (name.as_str().into(), *length),
                Self::NewOwned(new) => (mem::take(&mut new.0), new.1),
                Self::Waiting(listen, place) => {
                    let outcome = ready!(Pin::new(listen).poll(task));
                    let (place, wait) = (*place as usize, NamedWait::Over(outcome));
                    in_leaf(|scope| scope.leaf_records(|records| records.rewrite(place, wait)));
                    return Poll::Ready(outcome);
                }
            };
            if let Some(polled) = in_leaf(|scope| self.begin(name, length, scope)) {
                if polled.is_pending() {
                    task.waker().wake_by_ref();
                }
                return polled;
            }
        }
    }
}
