//! Decorators that change success and failure.

use crate::node::kit::*;

#[derive(Clone, Copy)]
pub enum Map {
    Invert,
    ForceSuccess,
    ForceFailure,
}

fits_any!(Map);

impl Map {
    #[inline]
    fn apply(self, outcome: Outcome) -> Outcome {
        match (self, outcome) {
            (Self::Invert | Self::ForceFailure, Ok(())) => Err(Halt::Failed),
            (Self::Invert | Self::ForceSuccess, Err(Halt::Failed)) => Ok(()),
            _ => outcome,
        }
    }
}

impl Rule for Map {
    type Shape = shape::Decorator;
    type State = ();

    const MAY_HALT: bool = false;

    fn kind(&self) -> &'static str {
        match self {
            Self::Invert => "invert",
            Self::ForceSuccess => "force_success",
            Self::ForceFailure => "force_failure",
        }
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.depends_only_on(&[]);
    }

    #[inline(always)]
    fn open<S: Slots>(&self, (): &mut (), node: Opening<'_, S>) -> Opened<S> {
        node.children(|_| false).map_outcome(|outcome| self.apply(outcome))
    }

    #[inline]
    fn poll(&self, _: Pin<&mut ()>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        node.poll(0).map(|outcome| self.apply(outcome))
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        node.child(0).map(|outcome| self.apply(outcome))
    }
}
