//! Leaves that are futures.

use crate::base::codec::{CodecError, Record};
use crate::engine::contract::state::OfTask;
use crate::engine::walk::task::{Task, with_records};
use crate::model::outcome::EndsWithOutcome;
use crate::node::kit::*;
use crate::{Cx, Recordable};

/// A leaf that runs an async function or closure, which may await anything, and ends with an
/// [`Outcome`].
///
/// The closure is cloned each time the leaf starts, and the future's locals are its state. Asked to
/// stop, the leaf winds down if it is [listening](Cx#waits-and-stops), and is dropped if not. After
/// a restore it [starts again](Cx#surviving-a-restore).
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// let song = String::from("awoo");
/// let howl = action("howl", async move |cx: Cx<String>| {
///     cx.wait(Duration::from_secs(1)).await?;
///     cx.with(|heard, _| heard.push_str(&song));
///     Ok(())
/// });
/// let mut trial = Trial::new(howl.repeat(2), String::new());
/// assert_eq!(trial.finish(), Ok(()));
/// assert_eq!(trial.agent(), "awooawoo");
/// ```
#[doc(alias = "Leaf", alias = "Task")]
pub fn action<A, W, F, Fut>(name: impl Into<Name>, run: F) -> Action<A, W, F>
where
    F: FnOnce(Cx<A, W>) -> Fut + Clone + Send + Sync + 'static,
    Fut: EndsWithOutcome + Send + 'static,
{
    Node::leaf(name, Async::new("action", run))
}

/// The node made by [`action`].
pub type Action<A, W, F> = Node<Async<A, W, F>>;

impl<A, W, F> Action<A, W, F> {
    /// Declares the type of what the leaf [records](Cx::record), so that a restore refuses
    /// progress that no longer decodes, rather than leaving the leaf to find out.
    pub fn records<T: Recordable>(mut self) -> Self {
        self.rule.check_progress = |record| record.decode::<T>().map(drop);
        self
    }
}

pub struct Async<A, W, F> {
    run: F,
    kind: &'static str,
    /// The topic that it is known to wait for.
    topic: Option<Box<Name>>,
    check_progress: fn(&Record) -> Result<(), CodecError>,
    types: Types<A, W>,
}

impl<A, W, F> Async<A, W, F> {
    pub(crate) fn new(kind: &'static str, run: F) -> Self {
        Self { run, kind, topic: None, check_progress: |_| Ok(()), types: PhantomData }
    }

    pub(crate) fn reading(self, topic: Name) -> Self {
        Self { topic: Some(Box::new(topic)), ..self }
    }
}

impl<A, W, F: Clone> Clone for Async<A, W, F> {
    fn clone(&self) -> Self {
        Self { run: self.run.clone(), topic: self.topic.clone(), ..*self }
    }
}

impl<A, W, F> Fits<A, W> for Async<A, W, F> {}

impl<A: 'static, W: 'static, F, Fut> Rule for Async<A, W, F>
where
    F: FnOnce(Cx<A, W>) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    type State = OfTask;

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        self.kind
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.keep_task(const { OwnedType::of::<Fut>() });
        self.topic.iter().for_each(|topic| binder.reads_topic(topic));
    }

    #[inline(always)]
    fn poll(&self, _: &mut OfTask, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let polled = node.poll_leaf(self);
        if polled.is_pending() && node.block.state::<Task>().is_foreign() {
            // It is polled whenever its agent is, as it would be in any task.
            node.plan.require_walks();
        }
        polled
    }

    #[inline(always)]
    fn step(&self, node: NodeMut<'_>, turn: Turn<'_>) -> Option<Polled> {
        Some(node.with_state(
            #[inline(always)]
            |task: &mut Task, node| task.poll(node, turn, || self.run.clone()(Cx::current())),
        ))
    }

    fn stop(&self, state: &mut OfTask, node: &mut Active<'_>, _: Request) -> Poll<Outcome> {
        if node.block.reborrow().with_state(|task: &mut Task, node| task.hear_stop(node.view())) {
            self.poll(state, node)
        } else {
            Poll::Ready(Err(Halt::Stopped))
        }
    }

    fn deadline(&self, _: OfTask, node: NodeView<'_>) -> Option<Time> {
        Task::deadline(node)
    }

    fn resumed(&self, node: &mut NodeMut<'_>, _: &[u8]) -> Result<(), CodecError> {
        with_records(node.view(), |it| it.progress().map_or(Ok(()), |it| (self.check_progress)(it)))
    }
}
