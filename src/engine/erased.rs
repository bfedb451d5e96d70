//! A node with its type forgotten.

use std::pin::Pin;
use std::task::Poll;

use super::binder::{Binder, BuildProblem, MAX_DEPTH};
use super::saved::{Loader, Saver};
use super::scope::{Scope, Turn};
use super::{Interrupt, Opened, Protocol, Tests};
use crate::base::recycled::AnyPinned;
use crate::model::label::Label;
use crate::model::outline::Role;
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

    /// Begins or carries on, by the path that the scope's hooks call for.
    #[inline]
    pub(crate) fn poll_run(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        if turn.is_hooked() { self.0.poll_hooked(run, turn) } else { self.poll_plainly(run, turn) }
    }

    /// The same, where the scope has no hooks.
    #[inline(always)]
    pub(crate) fn poll_plainly(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        let run = match run {
            Some(run) => run,
            None => match self.0.open(turn) {
                Opened::Ended(outcome) => return Poll::Ready(outcome),
                Opened::Unfinished(begun) => run.insert(begun),
            },
        };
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
    fn open(&self, turn: Turn<'_>) -> Opened<ErasedRun> {
        self.0.open(turn).map(Some)
    }

    #[inline]
    fn poll<const HOOKED: bool>(&self, run: Pin<&mut ErasedRun>, turn: Turn<'_>) -> Poll<Outcome> {
        let run = run.get_mut();
        if HOOKED { self.0.poll_hooked(run, turn) } else { self.poll_plainly(run, turn) }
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
    fn open(&self, turn: Turn<'_>) -> Opened<AnyPinned>;
    fn poll(&self, run: &mut AnyPinned, turn: Turn<'_>) -> Poll<Outcome>;
    fn poll_hooked(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome>;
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

    fn open(&self, turn: Turn<'_>) -> Opened<AnyPinned> {
        Protocol::open(self, turn).map(AnyPinned::new)
    }

    fn poll(&self, run: &mut AnyPinned, turn: Turn<'_>) -> Poll<Outcome> {
        Protocol::poll::<false>(self, run.get_mut(), turn)
    }

    fn poll_hooked(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        let run = run.get_or_insert_with(|| AnyPinned::new(N::Run::default()));
        Protocol::poll::<true>(self, run.get_mut(), turn)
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

    fn open(&self, _: Turn<'_>) -> Opened<()> {
        Opened::Unfinished(())
    }

    fn poll<const HOOKED: bool>(&self, _: Pin<&mut ()>, _: Turn<'_>) -> Poll<Outcome> {
        Poll::Ready(Err(Halt::Error))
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
