//! Users' own composites and decorators, as async functions over handles to their children.

use super::handles::{Child, Handles};
use super::serve::{State, drive};
use crate::Cx;
use crate::engine::walk::poll::see_to_own_cues;
use crate::engine::walk::task::Task;
use crate::model::outcome::EndsWithOutcome;
use crate::node::kit::*;

/// A composite of your own: an async function that runs its children through [`Handles`].
///
/// The function is an async leaf in every other way, and so ends with an [`Outcome`]. Stops reach
/// its children unaided: those that are running end `Stopped`, and no more start. Dropping a child's
/// future asks that child to stop, and neither another child's start nor the node's end comes before
/// it has.
///
/// After a restore the function starts again. It re-attaches to a child that was running by
/// awaiting it in its first poll, and any that it does not await are stopped.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// /// Gives each run to the next child.
/// async fn round_robin(cx: Cx<()>, children: Handles) -> Outcome {
///     let turn = cx.try_once("turn", |_, _| {
///         cx.memory(|runs: &mut usize| std::mem::replace(runs, *runs + 1))
///     })?;
///     children.run(turn % children.len()).await
/// }
///
/// let barks = composite("round robin", ["woof", "growl"].map(stand_in), round_robin);
/// Trial::new(barks.repeat(3), ()).ticks(3).assert_ran(["woof", "growl", "woof"]);
/// ```
#[doc(alias = "Control")]
pub fn composite<A, W, C, F, Fut>(
    name: impl Into<Name>,
    children: C,
    run: F,
) -> Node<Custom<A, W, F, Handles>, C>
where
    C: Children,
    F: FnOnce(Cx<A, W>, Handles) -> Fut + Clone + Send + Sync + 'static,
    Fut: EndsWithOutcome + Send + 'static,
{
    Node::new(Custom::new(run), children).with_name(name)
}

/// What the user's function is given, and so what shape its node has.
pub(crate) trait Handle: 'static {
    const SHAPE: Shape;
    const KIND: &'static str;

    fn new(children: Handles) -> Self;
}

impl Handle for Handles {
    const SHAPE: Shape = Shape::ConcurrentComposite;
    const KIND: &'static str = "composite";

    fn new(children: Handles) -> Self {
        children
    }
}

impl Handle for Child {
    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = crate::model::identity::OWN_DECORATOR;

    fn new(of: Handles) -> Self {
        Self { of, index: 0 }
    }
}

pub struct Custom<A, W, F, H> {
    run: F,
    types: Types<A, W>,
    handle: PhantomData<fn(H)>,
}

impl<A, W, F, H> Custom<A, W, F, H> {
    pub(crate) fn new(run: F) -> Self {
        let (types, handle) = (PhantomData, PhantomData);
        Self { run, types, handle }
    }
}

impl<A, W, F: Clone, H> Clone for Custom<A, W, F, H> {
    fn clone(&self) -> Self {
        let run = self.run.clone();
        Self { run, ..*self }
    }
}

impl<A, W, F, H> Fits<A, W> for Custom<A, W, F, H> {}

impl<A: 'static, W: 'static, F, Fut, H: Handle> Custom<A, W, F, H>
where
    F: FnOnce(Cx<A, W>, H) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    fn drive(
        &self,
        state: &mut State,
        node: &mut Active<'_>,
        stop: Option<Request>,
    ) -> Poll<Outcome> {
        drive(state, node, stop, &|task, node| {
            let handle = H::new(Handles { node: node.id(), len: node.len() });
            let begin = || self.run.clone()(Cx::current(), handle);
            let polled = task.poll(node.block.reborrow(), node.turn, begin);
            // The node outlasts its function, while its children wind down.
            if node.has_own_cues() && !matches!(polled, Polled::Ended(_)) {
                see_to_own_cues(node.block.view(), node.turn.scope, polled);
            }
            polled
        })
    }
}

impl<A: 'static, W: 'static, F, Fut, H: Handle> Rule for Custom<A, W, F, H>
where
    F: FnOnce(Cx<A, W>, H) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    type State = State;

    const SHAPE: Shape = H::SHAPE;

    fn kind(&self) -> &'static str {
        H::KIND
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.keep_task(const { OwnedType::of::<Fut>() });
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let polled = self.drive(state, &mut node.untyped(), None);
        if polled.is_ready() {
            node.end_own_cues(node.span());
        }
        polled
    }

    fn stop(&self, state: &mut State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        self.drive(state, node, Some(request)).map(|_| Err(Halt::Stopped))
    }

    fn deadline(&self, _: State, node: NodeView<'_>) -> Option<Time> {
        Task::deadline(node)
    }

    fn expected_end(&self, _: State, _: NodeView<'_>) -> Option<Time> {
        None
    }
}
