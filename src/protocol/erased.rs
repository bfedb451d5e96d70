//! A node with its type forgotten.

use std::mem;
use std::pin::{Pin, pin};
use std::task::Poll;

use super::binder::{Binder, BuildProblem, MAX_DEPTH};
use super::label::Label;
use super::outline::Role;
use super::saved::{Loader, Saver};
use super::scope::{Scope, Turn};
use super::{Interrupt, Protocol, Tests};
use crate::base::recycled::AnyPinned;
use crate::{Halt, Outcome};

/// The state of an [`Erased`] node, made on its first poll.
pub(crate) type ErasedRun = Option<AnyPinned>;

pub(crate) struct Erased(Box<dyn Dynamic>);

impl Erased {
    pub(super) fn new(node: impl Protocol) -> Self {
        // Cloning and dropping recurse too, so a tree that is too deep must never come to exist.
        // Erasing is the only way for one to grow at run time.
        if node.label().height > MAX_DEPTH {
            return Self(Box::new(TooDeep(Label::default())));
        }
        Self(Box::new(node))
    }

    #[inline]
    pub(crate) fn poll_run(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.poll(run, turn)
    }
}

impl Clone for Erased {
    fn clone(&self) -> Self {
        Self(self.0.clone_box())
    }
}

impl Protocol for Erased {
    type Run = ErasedRun;

    fn label(&self) -> &Label {
        self.0.label()
    }

    fn label_mut(&mut self) -> &mut Label {
        self.0.label_mut()
    }

    fn bind(&mut self, binder: &mut Binder) {
        self.0.bind(binder);
    }

    #[inline]
    fn poll(&self, run: Pin<&mut ErasedRun>, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.poll(run.get_mut(), turn)
    }

    #[inline(always)]
    fn coast(&self, run: Pin<&mut ErasedRun>, turn: Turn<'_>) -> bool {
        run.get_mut().as_mut().is_some_and(|run| self.0.coast(run, turn))
    }

    fn interrupt(&self, run: Pin<&mut ErasedRun>, turn: Turn<'_>, why: Interrupt) -> Poll<()> {
        match run.get_mut() {
            Some(run) => self.0.interrupt(run, turn, why),
            None => Poll::Ready(()),
        }
    }

    #[inline]
    fn probe(&self, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome> {
        self.0.probe(scope, tests)
    }

    fn save(&self, run: &ErasedRun, saver: &mut Saver<'_>) {
        if let Some(run) = run {
            self.0.save(run, saver);
        }
    }

    fn resume(&self, loader: &mut Loader<'_>) -> ErasedRun {
        Some(self.0.resume(loader))
    }

    fn erase(self) -> Self {
        self
    }
}

/// [`Protocol`], in a form that can be a trait object.
trait Dynamic: Send + Sync {
    fn clone_box(&self) -> Box<dyn Dynamic>;
    fn label(&self) -> &Label;
    fn label_mut(&mut self) -> &mut Label;
    fn bind(&mut self, binder: &mut Binder);
    fn poll(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome>;
    fn coast(&self, run: &mut AnyPinned, turn: Turn<'_>) -> bool;
    fn interrupt(&self, run: &mut AnyPinned, turn: Turn<'_>, why: Interrupt) -> Poll<()>;
    fn probe(&self, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome>;
    fn save(&self, run: &AnyPinned, saver: &mut Saver<'_>);
    fn resume(&self, loader: &mut Loader<'_>) -> AnyPinned;
}

impl<N: Protocol> Dynamic for N {
    fn clone_box(&self) -> Box<dyn Dynamic> {
        Box::new(self.clone())
    }

    fn label(&self) -> &Label {
        Protocol::label(self)
    }

    fn label_mut(&mut self) -> &mut Label {
        Protocol::label_mut(self)
    }

    fn bind(&mut self, binder: &mut Binder) {
        Protocol::bind(self, binder);
    }

    fn poll(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        // A node without state needs no block unless it waits, which instant leaves never do.
        if mem::size_of::<N::Run>() == 0 {
            let polled = Protocol::poll(self, pin!(N::Run::default()), turn);
            if polled.is_pending() && run.is_none() {
                *run = Some(AnyPinned::new(N::Run::default()));
            }
            return polled;
        }
        let run = run.get_or_insert_with(|| AnyPinned::new(N::Run::default()));
        Protocol::poll(self, run.get_mut(), turn)
    }

    fn coast(&self, run: &mut AnyPinned, turn: Turn<'_>) -> bool {
        Protocol::coast(self, run.get_mut(), turn)
    }

    fn interrupt(&self, run: &mut AnyPinned, turn: Turn<'_>, why: Interrupt) -> Poll<()> {
        Protocol::interrupt(self, run.get_mut(), turn, why)
    }

    fn probe(&self, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome> {
        Protocol::probe(self, scope, tests)
    }

    fn save(&self, run: &AnyPinned, saver: &mut Saver<'_>) {
        Protocol::save(self, run.get(), saver);
    }

    fn resume(&self, loader: &mut Loader<'_>) -> AnyPinned {
        AnyPinned::new(Protocol::resume(self, loader))
    }
}

/// Stands in for a subtree past the depth limit, so that building the tree is refused.
#[derive(Clone)]
struct TooDeep(Label);

impl Protocol for TooDeep {
    type Run = ();

    fn label(&self) -> &Label {
        &self.0
    }

    fn label_mut(&mut self) -> &mut Label {
        &mut self.0
    }

    fn bind(&mut self, binder: &mut Binder) {
        binder.open(&mut self.0, "boxed", Role::Leaf);
        binder.refuse(BuildProblem::TooDeep);
        binder.close(&mut self.0);
    }

    fn poll(&self, _: Pin<&mut ()>, _: Turn<'_>) -> Poll<Outcome> {
        Poll::Ready(Err(Halt::Error))
    }

    fn coast(&self, _: Pin<&mut ()>, _: Turn<'_>) -> bool {
        false
    }

    fn interrupt(&self, _: Pin<&mut ()>, _: Turn<'_>, _: Interrupt) -> Poll<()> {
        Poll::Ready(())
    }

    fn probe(&self, _: &Scope<'_>, _: Tests) -> Poll<Outcome> {
        Poll::Pending
    }

    fn save(&self, (): &(), _: &mut Saver<'_>) {}

    fn resume(&self, _: &mut Loader<'_>) {}
}
