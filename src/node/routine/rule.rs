//! The node.

use std::cell::RefCell;
use std::sync::Arc;

use super::handle::Routine;
use super::running::{Function, Running};
use crate::base::codec::CodecError;
use crate::engine::walk::entry::TreeView;
use crate::model::outcome::EndsWithOutcome;
use crate::node::kit::*;

/// A leaf of plain async code that survives a move.
///
/// Each call on the [`Routine`] is a *step*, and goes into a journal. After a restore or a reload
/// the function runs again from the top, the journal answers, and it goes on exactly where it was.
/// Loops, helpers, `select!` and `join!` need no care.
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// let waves = routine("waves", async |r: Routine<u32>| {
///     for size in 1..=3 {
///         r.with("spawn", |wolves, _| *wolves += size)?;
///         r.wait(Duration::from_secs(1)).await?;
///     }
///     Ok(())
/// });
/// let mut trial = Trial::new(waves, 0);
/// trial.ticks(150).migrate();
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 6));
/// ```
///
/// Code that no longer fits its journal is refused by the restore, which names the step. Asked to
/// stop, a routine [winds down](Routine#stops).
///
/// # Errors
///
/// The leaf is dropped, and ends with [`Halt::Error`], if the function awaits a future that is not a
/// step, takes one step inside another's closure, or fills its journal.
#[doc(alias = "workflow", alias = "durable", alias = "coroutine", alias = "script")]
pub fn routine<A, W, F, Fut>(name: impl Into<Name>, run: F) -> impl Behavior<A, W>
where
    A: 'static,
    W: 'static,
    F: FnOnce(Routine<A, W>) -> Fut + Clone + Send + Sync + 'static,
    Fut: EndsWithOutcome + Send + 'static,
{
    let begin = move || -> Function {
        // The closure is called in the first poll, in case it takes steps before it gives its future.
        let run = run.clone();
        Box::pin(async move { Fut::outcome(run(Routine::new()).await) })
    };
    Node::leaf(name, Journalled::<A, W>(Arc::new(begin), PhantomData))
}

struct Journalled<A, W>(Arc<dyn Fn() -> Function + Send + Sync>, Types<A, W>);

impl<A, W> Clone for Journalled<A, W> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), PhantomData)
    }
}

impl<A, W> Fits<A, W> for Journalled<A, W> {}

/// In a cell, since a snapshot takes in the answers of tickets.
type Owned = RefCell<Running>;

/// The state of a routine, which is all in its owned value.
#[derive(Clone, Copy, Default)]
struct OfRoutine;

impl NodeState for OfRoutine {
    const SAVED_OWNED: Option<OwnedType> = Some(OwnedType::of::<Owned>());

    fn save(self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        match node.owned::<Owned>() {
            Some(running) => running.borrow_mut().save(out),
            None => Running::default().save(out),
        }
    }

    /// The rest takes the function, so it is left to [`Rule::resumed`].
    fn load(_: &[u8], _: &mut NodeMut<'_>) -> Result<Self, CodecError> {
        Ok(Self)
    }
}

impl<A, W> Journalled<A, W> {
    fn advance(&self, node: &mut NodeMut<'_>, turn: Turn<'_>, stop: Option<Request>) -> Polled {
        let id = node.view().id();
        let running = node.owned(|| Owned::new(Running::new(self.0()))).get_mut();
        let polled = running.get_mut().poll(id, turn, stop);
        if let Polled::Ended(_) = polled {
            // So that its trees' ends are reported before its own.
            node.drop_owned();
        }
        polled
    }
}

impl<A: 'static, W: 'static> Rule for Journalled<A, W> {
    type State = OfRoutine;

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "routine"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.allow_own_cues();
    }

    fn poll(&self, _: &mut OfRoutine, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.poll_leaf(self)
    }

    fn step(&self, mut node: NodeMut<'_>, turn: Turn<'_>) -> Option<Polled> {
        Some(self.advance(&mut node, turn, None))
    }

    fn stop(&self, _: &mut OfRoutine, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        if !node.block.has_owned() {
            return Poll::Ready(Err(Halt::Stopped));
        }
        match self.advance(&mut node.block, node.turn, Some(request)) {
            Polled::Ended(outcome) => return Poll::Ready(outcome),
            Polled::Busy => node.wake_next_frame(),
            Polled::Waiting => {}
        }
        Poll::Pending
    }

    fn deadline(&self, _: OfRoutine, node: NodeView<'_>) -> Option<Time> {
        node.owned::<Owned>()?.borrow().deadline()
    }

    fn visit_subtrees(&self, node: NodeView<'_>, visit: &mut dyn FnMut(TreeView<'_>)) {
        node.owned::<Owned>().inspect(|running| running.borrow().visit_trees(visit));
    }

    fn resumed(&self, node: &mut NodeMut<'_>, saved: &[u8]) -> Result<(), CodecError> {
        if let Some(running) = Running::load(saved, &*self.0)? {
            node.owned(|| Owned::new(running));
        }
        Ok(())
    }
}
