//! A child that runs once in an agent's life.

use crate::engine::state::tables::Finding;
use crate::node::kit::*;

/// The node made by [`Decorate::run_once`].
pub type Once<C> = Node<FirstTime, (C,)>;

impl<C> Once<C> {
    /// From the second time on, is [skipped](Halt::Skipped) instead of repeating the result.
    pub fn then_skip(mut self) -> Self {
        self.rule.then_skips = true;
        self
    }
}

#[derive(Clone, Default)]
pub struct FirstTime {
    pub(crate) then_skips: bool,
}

fits_any!(FirstTime);

impl FirstTime {
    fn remembered(&self, mark: Option<Mark>) -> Option<Outcome> {
        match mark? {
            Mark::Finished(_) if self.then_skips => Some(Err(Halt::Skipped)),
            Mark::Finished(outcome) => Some(outcome),
            _ => None,
        }
    }
}

impl Rule for FirstTime {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "once"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.keep_mark();
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if node.running().is_none()
            && let Some(outcome) = self.remembered(node.mark().get())
        {
            return Poll::Ready(outcome);
        }
        let outcome = ready!(node.poll(0));
        if let Ok(()) | Err(Halt::Failed) = outcome {
            node.mark().set(Some(Mark::Finished(outcome)));
        }
        Poll::Ready(outcome)
    }

    fn probe(&self, mut node: Probe<'_>) -> Poll<Outcome> {
        if let Some(outcome) = self.remembered(node.mark().get()) {
            return Poll::Ready(outcome);
        }
        if !node.counts() {
            // This probe would not remember an effect, and so must not run one.
            node.tests = Tests::Conditions;
        }
        let outcome = ready!(node.child(0));
        if node.counts() && matches!(outcome, Ok(()) | Err(Halt::Failed)) {
            node.mark().set(Some(Mark::Finished(outcome)));
            node.note(Finding::Probed(outcome));
        }
        Poll::Ready(outcome)
    }
}
