//! `LoopInt` and its like: one run of the child for each item of a list.

use super::Look;
use crate::base::codec;
use crate::base::time::FrameStamp;
use crate::engine::state::tables::Finding;
use crate::node::kit::*;
use crate::xml::literal::Status;
use crate::xml::port::{Input, Output, PortValue, refused};

#[derive(Clone)]
pub(crate) struct Queue<T> {
    pub(crate) items: Input<Vec<T>>,
    pub(crate) value: Output<T>,
    pub(crate) if_empty: Input<Status>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// How many items have been read from a list that is not consumed.
    taken: u32,
    /// The frame of the last lap that never suspended.
    #[serde(skip)]
    spent: FrameStamp,
}

impl<T: PortValue> Queue<T> {
    /// A key that is not set is an error, unless the node is to wait for items.
    fn read(&self) -> Result<Vec<T>, Halt> {
        match self.items.try_get()? {
            Some(items) => Ok(items),
            None if self.if_empty.get()? == Status::Running => Ok(Vec::new()),
            None => self.items.get(),
        }
    }

    /// A list on the board is consumed. A literal is not, nor is one that a key holds as text.
    fn next(&self, look: Look<'_>, taken: &mut u32) -> Result<Option<T>, Halt> {
        let mut take = |items: &[T]| items.get(*taken as usize).cloned().inspect(|_| *taken += 1);
        let Some(slot) = self.items.slot() else {
            return Ok(self.items.as_literal().and_then(|items| take(items)));
        };
        let items = self.read()?;
        let Some((first, rest)) = items.split_first().filter(|_| slot.get(look.board()).is_err())
        else {
            return Ok(take(&items));
        };
        let kept = codec::encode(&rest).and_then(|rest| look.board().set_encoded(&slot.name, rest));
        kept.map_err(|cause| slot.raise(refused(cause)))?;
        Ok(Some(first.clone()))
    }
}

impl<T: PortValue> Rule for Queue<T> {
    type State = State;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "queue"
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        loop {
            let has_suspended = node.running().is_some();
            if !has_suspended {
                if state.spent == node.frame {
                    break;
                }
                match self.next(Look::of(node), &mut state.taken)? {
                    Some(item) => self.value.set(item),
                    None => match self.if_empty.get()?.into() {
                        Poll::Pending => break,
                        ended => return ended,
                    },
                }
            }
            match ready!(node.poll(0)) {
                Ok(()) | Err(Halt::Skipped) if has_suspended => {}
                Ok(()) | Err(Halt::Skipped) => state.spent = node.frame,
                other => return Poll::Ready(other),
            }
        }
        node.wake_next_frame();
        Poll::Pending
    }

    /// An empty list is an answer, and so is a first lap that fails. Any other would wait for a frame.
    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let look = Look::probing(&node);
        let Some(first) = self.read()?.into_iter().next() else {
            return look.read(&self.if_empty)?.into();
        };
        if !node.counts() {
            return Poll::Pending;
        }
        self.value.set(first);
        match ready!(node.child(0)) {
            Ok(()) | Err(Halt::Skipped) => Poll::Pending,
            Err(Halt::Failed) => {
                self.next(Look::probing(&node), &mut 0)?;
                node.note(Finding::Probed(Err(Halt::Failed)));
                Poll::Ready(Err(Halt::Failed))
            }
            error => Poll::Ready(error),
        }
    }

    fn expected_end(&self, _: Self::State, _: NodeView<'_>) -> Option<Time> {
        None
    }
}
