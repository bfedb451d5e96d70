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
    type State = ();

    const SHAPE: Shape = Shape::Decorator;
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

    #[inline]
    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.poll(0).map(|outcome| self.apply(outcome))
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0).map(|outcome| self.apply(outcome))
    }
}
