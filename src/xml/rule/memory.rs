//! `SequenceWithMemory`, and version 3's `SequenceStar`.

use super::Look;
use crate::node::composites::fold::Fold;
use crate::node::kit::*;

/// A sequence whose place outlives its run. The place is an index, so an edit that moves the
/// children while the node is not running moves where it carries on.
#[derive(Clone)]
pub(crate) struct Remembering {
    /// Whether it keeps its place after a stop, as well as after a failure.
    pub(crate) outlasts_stops: bool,
}

/// Where to begin. A place past the end is left over from before an edit.
fn place(look: Look<'_>, len: usize) -> Result<usize, Halt> {
    look.memory(|&mut place: &mut usize| if place < len { place } else { 0 })
}

impl Rule for Remembering {
    type State = Fold<false>;

    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        "sequence_with_memory"
    }

    fn poll(&self, fold: &mut Fold<false>, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let first = match node.running() {
            Some(running) => running,
            None => place(Look::of(node), node.len()).inspect(|&at| fold.any_applied = at > 0)?,
        };
        let mut last = first;
        let polled = fold.run(first..node.len(), |index| {
            last = index;
            node.poll(index)
        });
        let keeps = match polled {
            Poll::Ready(outcome) => !matches!(outcome, Ok(()) | Err(Halt::Skipped)),
            Poll::Pending => self.outlasts_stops,
        };
        Look::of(node).memory(|place| *place = if keeps { last } else { 0 })?;
        polled
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let first = place(Look::probing(&node), node.len())?;
        Fold::<false> { any_applied: first > 0 }.run(first..node.len(), |index| node.child(index))
    }
}
