//! Lists of children, and where their run state is kept.

mod slice;
mod tuple;
mod wide;

use std::pin::Pin;
use std::task::Poll;

use super::binder::Binder;
use super::saved::{Loader, Saver};
use super::scope::{Scope, Turn};
use super::{Interrupt, Opened, Protocol, Tests};
use crate::Outcome;
use crate::model::label::Label;

/// The children of a composite: a tuple of up to 12 nodes, or an array or `Vec` of nodes of one
/// type. [`boxed`](crate::Decorate::boxed) gives different nodes one type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of nodes",
    note = "children are a tuple of up to 12 nodes, an array or a `Vec`",
    note = "a lone child needs a comma: `(child,)`; an async function needs `action(\"name\", f)`"
)]
pub trait Children: List {}

pub(crate) trait List: Clone + Send + Sync + 'static {
    /// Room for one child to run at a time.
    type One: Slots<Children = Self>;
    /// Room for all to run at once.
    type All: Slots<Children = Self>;

    /// See [`Protocol::MAY_BE_WATCHED`].
    const MAY_BE_WATCHED: bool;

    fn len(&self) -> usize;

    fn label(&self, index: usize) -> &Label;

    fn bind(&mut self, binder: &mut Binder);

    fn probe(&self, index: usize, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome>;
}

/// The run state of a node's children. A child's state is dropped as soon as it has ended.
pub(crate) trait Slots: Default + Send + 'static {
    type Children: List;

    /// Whether only one child can run at a time.
    const TAKE_TURNS: bool = false;

    fn is_running(&self, index: usize) -> bool;

    fn first_running(&self) -> Option<usize>;

    fn running_count(&self) -> usize {
        usize::from(self.first_running().is_some())
    }

    /// The next running child from `from` on. Unless `all`, it may pass over children that are
    /// known to be asleep.
    fn next_due(self: Pin<&mut Self>, from: usize, _all: bool, _turn: Turn<'_>) -> Option<usize> {
        self.first_running().filter(|&index| index >= from)
    }

    /// See [`Active::poll_from`](super::active::Active::poll_from).
    fn poll_from<const HOOKED: bool>(
        self: Pin<&mut Self>,
        children: &Self::Children,
        index: usize,
        turn: Turn<'_>,
        go_on: impl FnMut(Outcome) -> bool,
    ) -> Poll<Outcome>;

    /// See [`Opening::children`](super::active::Opening::children).
    #[inline(always)]
    fn open(
        _children: &Self::Children,
        _turn: Turn<'_>,
        _go_on: impl FnMut(Outcome) -> bool,
    ) -> Opened<Self> {
        Opened::Unfinished(Self::default())
    }

    /// Interrupts a child. One that is not running is ready.
    fn interrupt(
        self: Pin<&mut Self>,
        children: &Self::Children,
        index: usize,
        turn: Turn<'_>,
        why: Interrupt,
    ) -> Poll<()>;

    fn save(&self, children: &Self::Children, saver: &mut Saver<'_>);

    fn resume(children: &Self::Children, loader: &mut Loader<'_>) -> Self;
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn begin<N: Protocol, const HOOKED: bool>(child: &N, turn: Turn<'_>) -> Opened<N::Run> {
    if HOOKED { Opened::Unfinished(N::Run::default()) } else { child.open(turn) }
}

/// Opens a child from its parent's `open`, if its state is small enough to be handed up by value.
#[cfg_attr(not(debug_assertions), inline(always))]
fn open_small<N: Protocol>(child: &N, turn: Turn<'_>) -> Option<Opened<N::Run>> {
    (size_of::<N::Run>() <= size_of::<usize>()).then(|| child.open(turn))
}

/// Polls the child in `slot`, beginning it if the slot is empty and emptying it if it ends.
#[cfg_attr(not(debug_assertions), inline(always))]
fn poll_slot<N: Protocol, const HOOKED: bool>(
    child: &N,
    mut slot: Pin<&mut Option<N::Run>>,
    turn: Turn<'_>,
) -> Poll<Outcome> {
    if slot.is_none() {
        match begin::<N, HOOKED>(child, turn) {
            Opened::Ended(outcome) => return Poll::Ready(outcome),
            Opened::Unfinished(run) => slot.set(Some(run)),
        }
    }
    poll_filled::<N, HOOKED>(child, slot, turn)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn poll_filled<N: Protocol, const HOOKED: bool>(
    child: &N,
    mut slot: Pin<&mut Option<N::Run>>,
    turn: Turn<'_>,
) -> Poll<Outcome> {
    let run = slot.as_mut().as_pin_mut().expect("the child has begun");
    child.poll::<HOOKED>(run, turn).map(|outcome| {
        slot.set(None);
        outcome
    })
}

fn interrupt_slot<N: Protocol>(
    child: &N,
    mut slot: Pin<&mut Option<N::Run>>,
    turn: Turn<'_>,
    why: Interrupt,
) -> Poll<()> {
    match slot.as_mut().as_pin_mut() {
        Some(run) => child.interrupt(run, turn, why).map(|()| slot.set(None)),
        None => Poll::Ready(()),
    }
}

/// The child's state, if the loader has it or any of its descendants running.
fn resume_slot<N: Protocol>(child: &N, loader: &mut Loader<'_>) -> Option<N::Run> {
    let is_running = loader.has_any(child.label().span);
    is_running.then(|| child.resume(loader))
}

fn no_such_child() -> ! {
    unreachable!("a rule asked for a child that its node does not have")
}
