//! `SequenceWithMemory`, and version 3's `SequenceStar`.

use super::Look;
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

fn when_all_passed(any_applied: bool) -> Poll<Outcome> {
    Poll::Ready(if any_applied { Ok(()) } else { Err(Halt::Skipped) })
}

impl Rule for Remembering {
    type Shape = shape::Composite;
    /// Whether any child has ended other than by being skipped.
    type State = bool;

    fn kind(&self) -> &'static str {
        "sequence_with_memory"
    }

    fn poll(
        &self,
        mut any_applied: Pin<&mut bool>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        let first = match node.running() {
            Some(running) => running,
            None => place(Look::of(node), node.len()).inspect(|&at| *any_applied = at > 0)?,
        };
        for index in first..node.len() {
            let polled = node.poll(index);
            if let Poll::Ready(outcome @ (Ok(()) | Err(Halt::Skipped))) = polled {
                *any_applied |= outcome.is_ok();
                continue;
            }
            let keeps = polled.is_ready() || self.outlasts_stops;
            Look::of(node).memory(|place| *place = if keeps { index } else { 0 })?;
            return polled;
        }
        Look::of(node).memory(|place: &mut usize| *place = 0)?;
        when_all_passed(*any_applied)
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        let first = place(Look::probing(&node), node.len())?;
        let mut any_applied = first > 0;
        for index in first..node.len() {
            match ready!(node.child(index)) {
                Ok(()) => any_applied = true,
                Err(Halt::Skipped) => {}
                other => return Poll::Ready(other),
            }
        }
        when_all_passed(any_applied)
    }
}
