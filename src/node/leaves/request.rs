//! Leaves that wait for the game: on a ticket, or for a message.

use crate::engine::state::answer;
use crate::node::futures::action::Async;
use crate::node::kit::*;
use crate::{Cx, IntoOutcome, Ticket, Topic};

/// Hands the game a [`Ticket`], and sleeps until it is answered.
///
/// It succeeds when the ticket is answered, in the same frame if `issue` does that itself, and
/// fails when the ticket is failed or dropped. Asked to stop, it ends at once and the ticket is
/// withdrawn. For an answer with a value, use [`Cx::request`].
///
/// A snapshot or a reload keeps an answer that has come. If none has, it issues a new ticket.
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
    Node::leaf(
        name,
        Async::new("request", move |cx: Cx<A, W>| cx.first_request(answer::STEP, issue)),
    )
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
