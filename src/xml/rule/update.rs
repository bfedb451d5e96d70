//! The nodes that ask whether a key has been written since they last looked.

use std::mem;
use std::sync::Arc;

use super::Look;
use super::gate::{Admission, Keeper};
use crate::node::kit::*;
use crate::xml::literal::Status;
use crate::xml::port::Slot;

#[derive(Default, Serialize, Deserialize)]
struct Seen {
    stamp: Option<u64>,
    /// Whether the last look found a write for a reactive node of code, which keeps no findings. It
    /// may choose afresh because of it, and must then get the same answer.
    is_owed: bool,
}

/// `WasEntryUpdated`.
#[derive(Clone)]
pub(crate) struct Updated(pub(crate) Arc<Slot>);

impl Updated {
    fn look(&self, look: Look<'_>) -> Result<bool, Halt> {
        let stamp = self.0.stamp(look.board());
        look.memory(|seen: &mut Seen| {
            let is_new = mem::replace(&mut seen.stamp, stamp) != stamp && stamp.is_some();
            let is_probe = look.probe.is_some();
            let owes = is_new && look.probe.is_some_and(|probe| !probe.stands());
            let was_owed = mem::replace(&mut seen.is_owed, owes);
            is_new || was_owed && !is_probe
        })
    }

    fn outcome(&self, look: Look<'_>) -> Poll<Outcome> {
        Poll::Ready(if self.look(look)? { Ok(()) } else { Err(Halt::Failed) })
    }
}

impl Rule for Updated {
    type State = ();

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "updated"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        self.outcome(Look::of(node))
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        self.outcome(Look::probing(&node))
    }
}

/// `SkipUnlessUpdated` and `WaitValueUpdate`, with the status that each has until there is a write.
pub(crate) struct IfUpdated(pub(crate) Updated, pub(crate) Status);

impl Keeper for IfUpdated {
    fn keys(&self) -> Vec<&Arc<Slot>> {
        vec![&self.0.0]
    }

    fn admit(&self, look: Look<'_>) -> Result<Admission, Halt> {
        Ok(if look.ask(|| self.0.look(look))? { Admission::Enter } else { self.1.into() })
    }
}
