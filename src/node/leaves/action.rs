//! Leaves that are futures.

use crate::base::codec::{Codec, CodecError, Stored};
use crate::engine::coast::{Berth, Coaster, Stride};
use crate::engine::scope::Turn;
use crate::engine::task::Task;
use crate::node::kit::*;
use crate::{Cx, IntoOutcome, Recordable, Ticket, Topic};

/// A leaf that runs an async function or closure, which may await anything.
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
    Fut: Future<Output = Outcome> + Send + 'static,
{
    Node::leaf(name, Async::new("action", run))
}

/// Hands the game a [`Ticket`], and sleeps until it is answered.
///
/// It succeeds when the ticket is answered, in the same frame if `issue` does that itself, and
/// fails when the ticket is failed or dropped. Asked to stop, it ends at once and the ticket is
/// withdrawn. After a restore it issues a new one. For an answer with a value, use [`Cx::request`].
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// let open_door = request("open door", |_: &mut (), jobs: &mut Vec<Ticket>, ticket| jobs.push(ticket));
/// let mut trial = Trial::in_world(open_door, (), Vec::new());
/// trial.steps(5).assert_running(["open door"]);
/// trial.world_mut().pop().unwrap().answer(()).unwrap();
/// assert_eq!(trial.step().outcome(), Some(Ok(())));
/// ```
#[doc(alias = "spawn", alias = "trigger", alias = "BehaveTrigger")]
pub fn request<A, W, F>(name: impl Into<Name>, issue: F) -> impl Behavior<A, W>
where
    A: 'static,
    W: 'static,
    F: FnOnce(&mut A, &mut W, Ticket) + Clone + Send + Sync + 'static,
{
    Node::leaf(name, Async::new("request", move |cx: Cx<A, W>| cx.request(issue)))
}

/// Sleeps until the agent has a message on `topic`, and ends with what `handle` makes of it.
///
/// Messages that came earlier count. Asked to stop, it ends at once and leaves them unread.
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// const HIT: Topic<u32> = Topic::new("hit");
///
/// let mut trial = Trial::new(on_event(&HIT, |health: &mut u32, _, damage| *health -= damage), 10);
/// trial.steps(5).send(&HIT, 3);
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 7));
/// ```
pub fn on_event<A, W, T, F, R>(
    topic: &Topic<T>,
    handle: F,
) -> impl Behavior<A, W> + use<A, W, T, F, R>
where
    A: 'static,
    W: 'static,
    T: Send + 'static,
    F: FnOnce(&mut A, &mut W, T) -> R + Clone + Send + Sync + 'static,
    R: IntoOutcome + 'static,
{
    let topic = *topic;
    let run = move |cx: Cx<A, W>| async move {
        let message = cx.receive(&topic).await?;
        cx.with(|agent, world| handle(agent, world, message)).into_outcome()
    };
    Node::leaf(topic.name(), Async::new("on_event", run))
}

/// The node made by [`action`].
pub type Action<A, W, F> = Node<Async<A, W, F>>;

impl<A, W, F> Action<A, W, F> {
    /// Declares the type of what the leaf [records](Cx::record), so that a restore refuses
    /// progress that no longer decodes, rather than leaving the leaf to find out.
    pub fn records<T: Recordable>(mut self) -> Self {
        self.rule.check_progress = |stored| stored.convert(Some(Codec::<T>::SERDE)).map(drop);
        self
    }
}

pub struct Async<A, W, F> {
    run: F,
    kind: &'static str,
    check_progress: fn(&Stored) -> Result<(), CodecError>,
    types: Types<A, W>,
}

impl<A, W, F> Async<A, W, F> {
    pub(crate) fn new(kind: &'static str, run: F) -> Self {
        Self { run, kind, check_progress: |_| Ok(()), types: PhantomData }
    }
}

impl<A, W, F: Clone> Clone for Async<A, W, F> {
    fn clone(&self) -> Self {
        let run = self.run.clone();
        Self { run, ..*self }
    }
}

impl<A, W, F> Fits<A, W> for Async<A, W, F> {}

impl<A: 'static, W: 'static, F, Fut> Coaster for Async<A, W, F>
where
    F: FnOnce(Cx<A, W>) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    type State = Task<Fut>;

    #[inline(always)]
    fn stride(&self, task: Pin<&mut Task<Fut>>, turn: Turn<'_>) -> Stride {
        task.poll(turn, || self.run.clone()(Cx::current()))
    }
}

impl<A: 'static, W: 'static, F, Fut> Rule for Async<A, W, F>
where
    F: FnOnce(Cx<A, W>) -> Fut + Shared,
    Fut: Future<Output = Outcome> + Send + 'static,
{
    type Shape = shape::Leaf;
    type State = Berth<Task<Fut>>;

    fn kind(&self) -> &'static str {
        self.kind
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.enlist(self);
    }

    #[inline(always)]
    fn poll(
        &self,
        berth: Pin<&mut Berth<Task<Fut>>>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        self.poll_berth(berth, node.id(), node.turn)
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    fn stop(
        &self,
        mut berth: Pin<&mut Berth<Task<Fut>>>,
        node: &mut Active<'_, impl Slots>,
        _: Request,
    ) -> Poll<Outcome> {
        if berth.as_mut().state().hear_stop() {
            self.poll(berth, node)
        } else {
            Poll::Ready(Err(Halt::Stopped))
        }
    }

    fn deadline(&self, berth: &Berth<Task<Fut>>) -> Option<Time> {
        berth.state.existing_notes()?.named_deadline()
    }

    fn resumed(&self, berth: &mut Berth<Task<Fut>>) -> Result<(), CodecError> {
        let progress = berth.state.existing_notes().and_then(|notes| notes.progress.as_ref());
        progress.map_or(Ok(()), self.check_progress)
    }
}
