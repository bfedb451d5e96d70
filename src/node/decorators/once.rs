//! A child that runs once in an agent's life.

use crate::engine::Tests;
use crate::engine::extras::Mark;
use crate::model::label::NodeId;
use crate::node::kit::*;

/// The node made by [`Decorate::once`].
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
    fn remembered(&self, node: NodeId, scope: &Scope<'_>) -> Option<Outcome> {
        match scope.mark(node)? {
            Mark::Finished(_) if self.then_skips => Some(Err(Halt::Skipped)),
            Mark::Finished(outcome) => Some(outcome),
            _ => None,
        }
    }
}

impl Rule for FirstTime {
    type Shape = shape::Decorator;
    type State = ();

    fn kind(&self) -> &'static str {
        "once"
    }

    fn poll(&self, _: Pin<&mut ()>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        if node.running().is_none()
            && let Some(outcome) = self.remembered(node.id(), node)
        {
            return Poll::Ready(outcome);
        }
        let outcome = ready!(node.poll(0));
        if let Ok(()) | Err(Halt::Failed) = outcome {
            node.set_mark(node.id(), Mark::Finished(outcome));
        }
        Poll::Ready(outcome)
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn probe(&self, mut node: Probe<'_, impl List>) -> Poll<Outcome> {
        // A probe would not remember an effect, and so must not run one.
        node.tests = Tests::Conditions;
        self.remembered(node.id, node.scope).map_or_else(|| node.child(0), Poll::Ready)
    }
}
