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
use crate::engine::context::scope::{Scope, with_current};
use crate::engine::state::journal::NamedWait;
use crate::engine::state::records::Records;
use crate::engine::state::resumption::Moment;

#[must_use = "a wait does nothing unless it is awaited"]
pub(super) struct Named(State);

enum State {
    New(Literal, Nanos),
    NewOwned(Box<(Name, Nanos)>),
    /// With its place in the journal.
    Waiting(Listen<Until>, u32),
    Over(Outcome),
}

/// To whom a wait from before a restore leaves its first poll, so that they come first as they did.
enum GivesWay {
    No,
    /// Those of a composite of the user's own.
    ToChildren,
    /// Whatever it had lost to.
    ToRivals,
}

struct Until(Time);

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
        Self(match Literal::of(&name) {
            Some(name) => State::New(name, length),
            None => State::NewOwned(Box::new((name, length))),
        })
    }

    /// Writes the wait down, or takes up the one from before a restore.
    fn begin(&mut self, name: Name, length: Nanos, scope: &Scope<'_>) -> GivesWay {
        scope.leaf_records(|records| {
            let afresh = |records: &mut Records, name, length, gives_way| {
                let deadline = scope.now.after(length);
                (deadline, records.write_wait(name, NamedWait::Until(deadline)), gives_way)
            };
            let (deadline, place, gives_way) = match take_replay(records, &name, scope) {
                None => afresh(records, name, length, GivesWay::No),
                Some((NamedWait::Lost, _)) => {
                    afresh(records, name, length.max(Nanos(1)), GivesWay::ToRivals)
                }
                Some((NamedWait::Until(deadline), place)) => {
                    let has_children = records.details().ports.is_any_running();
                    (
                        deadline,
                        place,
                        if has_children { GivesWay::ToChildren } else { GivesWay::No },
                    )
                }
                Some((NamedWait::Over(outcome), _)) => {
                    if outcome.is_err() {
                        scope.leaf.raise(flag::REPORTED);
                    }
                    self.0 = State::Over(outcome);
                    return GivesWay::No;
                }
            };
            self.0 = State::Waiting(Listen::new(Until(deadline)), place as u32);
            gives_way
        })
    }

    /// A poll that does not hear a stop, which belongs to a later wait if this one loses again.
    #[cold]
    fn poll_deaf(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Outcome> {
        in_leaf(|scope| {
            if scope.leaf.has(flag::ASKED) {
                task.waker().wake_by_ref();
            }
            scope.leaf.shielded(|| self.poll(task))
        })
    }

    /// Notes that the wait is dropped before its end. If its leaf goes with it, there is no need.
    #[inline(never)]
    fn lose(&self) {
        with_current(|scope| {
            let Some(scope) = scope.filter(|scope| scope.leaf.is_polling()) else { return };
            scope.leaf_records(|records| {
                // A `select!` can end before it has polled the branch that was waiting at the restore.
                let mut unpolled = |name: &str| match take_replay(records, name, scope)? {
                    (NamedWait::Until(_), place) => Some(place),
                    (NamedWait::Over(_) | NamedWait::Lost, _) => None,
                };
                let place = match &self.0 {
                    State::New(name, _) => unpolled(name.as_str()),
                    State::NewOwned(new) => unpolled(&new.0),
                    State::Waiting(_, place) => Some(*place as usize),
                    State::Over(_) => None,
                };
                place.into_iter().for_each(|place| records.rewrite(place, NamedWait::Lost));
            });
        });
    }
}

#[inline]
fn take_replay(records: &mut Records, name: &str, scope: &Scope<'_>) -> Option<(NamedWait, usize)> {
    records.existing_details()?.journal.take_replay(name, moment(scope))
}

pub(super) fn moment(scope: &Scope<'_>) -> Moment {
    Moment { frame: scope.frame, ready_waits: scope.leaf.ready_waits() }
}

impl Future for Named {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Outcome> {
        loop {
            let (name, length) = match &mut self.0 {
                State::New(name, length) => (name.as_str().into(), *length),
                State::NewOwned(new) => (mem::take(&mut new.0), new.1),
                State::Waiting(listen, place) => {
                    let outcome = ready!(Pin::new(listen).poll(task));
                    let (place, wait) = (*place as usize, NamedWait::Over(outcome));
                    in_leaf(|scope| scope.leaf_records(|records| records.rewrite(place, wait)));
                    self.0 = State::Over(outcome);
                    return Poll::Ready(outcome);
                }
                State::Over(outcome) => return Poll::Ready(*outcome),
            };
            match in_leaf(|scope| self.begin(name, length, scope)) {
                GivesWay::No => {}
                GivesWay::ToChildren => {
                    task.waker().wake_by_ref();
                    return Poll::Pending;
                }
                GivesWay::ToRivals => return self.poll_deaf(task),
            }
        }
    }
}

impl Drop for Named {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.0, State::Over(_)) {
            self.lose();
        }
    }
}
