//! A user's future as the owned value of a node.

use std::task::Poll;

use serde::Deserialize;

use super::entry::{NodeMut, NodeView};
use crate::base::codec::{self, CodecError};
use crate::base::time::Time;
use crate::engine::context::budget::{self, Spent};
use crate::engine::context::leaf::flag;
use crate::engine::context::plan::Polled;
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::state::records::{Records, SavedRecords, with_taken};
use crate::{Halt, Outcome};

/// The plain state of a node that polls a future: its [`flag`]s.
#[derive(Clone, Copy, Default)]
pub(crate) struct Task(u32);

/// Works on the records of a node that has them.
pub(crate) fn with_records<T>(node: NodeView<'_>, work: impl FnOnce(&mut Records) -> T) -> T {
    with_taken(node.records().expect("the node was bound with records"), work)
}

impl Task {
    fn is_listening(self, records: &mut Records) -> bool {
        self.0 >= flag::ONE_WAIT
            || self.0 & (flag::ASKED | flag::WAS_LISTENING) != 0
            || records.existing_details().is_some_and(|details| details.has_token())
    }

    /// Whether a pending future awaits none of the crate's own waits.
    #[inline(always)]
    pub(crate) fn is_foreign(self) -> bool {
        self.0 < flag::ONE_WAIT
    }

    /// Delivers a stop request, once, and says whether the leaf is there to hear it.
    pub(crate) fn hear_stop(&mut self, node: NodeView<'_>) -> bool {
        with_records(node, |records| {
            let is_listening = self.is_listening(records);
            if is_listening && self.0 & flag::ASKED == 0 {
                self.0 |= flag::ASKED;
                records.existing_details().into_iter().for_each(|details| details.deliver_stop());
            }
            is_listening
        })
    }

    /// Polls the node's future, which `begin` makes first if need be.
    #[inline(always)]
    pub(crate) fn poll<F: Future<Output = Outcome> + 'static>(
        &mut self,
        mut node: NodeMut<'_>,
        turn: Turn<'_>,
        begin: impl FnOnce() -> F,
    ) -> Polled {
        let leaf = &turn.scope.leaf;
        if self.enter(node.view(), turn).is_err() {
            return Polled::Busy;
        }
        let future = node.owned(|| {
            leaf.raise(flag::BEGUN);
            begin()
        });
        let polled = match budget::poll_leaf(future, turn.waker, &leaf.refills) {
            Err(Spent) => rest(turn.scope),
            Ok(Poll::Pending) => leaf.if_pending(),
            Ok(Poll::Ready(outcome)) => {
                node.drop_owned();
                Polled::Ended(outcome)
            }
        };
        self.leave(turn.scope, polled)
    }

    #[inline(always)]
    fn enter(self, node: NodeView<'_>, turn: Turn<'_>) -> Result<(), Spent> {
        turn.acting.set(node.id());
        turn.leaf.enter(self.0, node.records_index(), turn.waker);
        if self.0 & flag::UNUSUAL == 0 { Ok(()) } else { prepare(turn.scope) }
    }

    #[inline(always)]
    fn leave(&mut self, scope: &Scope<'_>, polled: Polled) -> Polled {
        let is_calm;
        (self.0, is_calm) = scope.leaf.leave();
        if !is_calm {
            see_to_details(scope, polled);
        }
        polled
    }

    pub(crate) fn deadline(node: NodeView<'_>) -> Option<Time> {
        with_records(node, |records| records.named_deadline())
    }

    /// Appends what postcard would for a [`SavedTask`].
    pub(crate) fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        with_records(node, |records| {
            let has_begun = self.0 & (flag::BEGUN | flag::RESUMED) != 0;
            codec::append_compactly(&(has_begun, self.is_listening(records)), out)?;
            records.append(out)
        })
    }

    pub(crate) fn load(saved: SavedTask, node: NodeView<'_>) -> Self {
        let resumed = if saved.has_begun { flag::RESUMED } else { 0 };
        let listening = if saved.is_listening { flag::WAS_LISTENING } else { 0 };
        with_records(node, |records| {
            *records = saved.records.map(Records::from).unwrap_or_default()
        });
        Self(resumed | listening)
    }
}

#[derive(Deserialize)]
pub(crate) struct SavedTask {
    has_begun: bool,
    is_listening: bool,
    records: Option<SavedRecords>,
}

/// Has a leaf sit out the rest of the frame. Tokio wakes it at once, which would make a run spin.
#[cold]
fn rest(scope: &Scope<'_>) -> Polled {
    scope.leaf_details(|details| details.spent_in = scope.frame);
    Polled::Busy
}

#[cold]
fn prepare(scope: &Scope<'_>) -> Result<(), Spent> {
    let is_spent = scope.leaf_records(|records| {
        let Some(details) = records.existing_details() else { return false };
        let is_spent = details.spent_in == scope.frame;
        if !is_spent {
            details.alarms.ring_due(scope.now, scope.frame);
        }
        is_spent
    });
    if is_spent {
        scope.leaf.leave();
        return Err(Spent);
    }
    scope.leaf.lower(flag::WAS_LISTENING);
    scope.leaf.unsettle();
    Ok(())
}

#[cold]
fn see_to_details(scope: &Scope<'_>, polled: Polled) {
    scope.leaf_records(|records| match (records.existing_details(), polled) {
        (Some(details), Polled::Ended(_)) => details.spare_token(),
        (Some(details), _) => scope.wake_at(details.alarms.earliest()),
        (None, _) => {}
    });
    if matches!(polled, Polled::Ended(outcome) if outcome != Err(Halt::Error)) {
        scope.retract_cause(scope.acting.get());
    }
}
