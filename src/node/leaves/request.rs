//! Leaves that wait for the game: on a ticket, or for a message.

use crate::cx::in_tree;
use crate::cx::urgent::Urgent;
use crate::engine::state::answer;
use crate::mailbox::AnyTopic;
use crate::node::futures::action::{Action, Async};
use crate::node::kit::*;
use crate::{Cx, IntoOutcome, Mailbox, Ticket, Topic};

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
/// trial.ticks(5).assert_running(["open door"]);
/// trial.world_mut().pop().unwrap().answer(()).unwrap();
/// assert_eq!(trial.tick().outcome(), Some(Ok(())));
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
/// Messages that came earlier count. Asked to stop, it ends at once and leaves them unread. It
/// takes one message, so in a loop it may take only one a frame: [`on_each_event`] takes them all.
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// const HIT: Topic<u32> = Topic::new("hit");
///
/// let mut trial = Trial::new(on_event(&HIT, |health: &mut u32, _, damage| *health -= damage), 10);
/// trial.ticks(5).send(&HIT, 3);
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
    reader(topic.name(), run)
}

/// Like [`on_event`], but then also handles every other message that is waiting, oldest first.
///
/// It fails if `handle` fails for any of them. After an error the rest stay unread.
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// const HIT: Topic<u32> = Topic::new("hit");
///
/// let take_hits = on_each_event(&HIT, |health: &mut u32, _, damage| *health -= damage);
/// let mut trial = Trial::new(forever(take_hits), 10);
/// trial.send(&HIT, 1).send(&HIT, 2).send(&HIT, 3);
/// assert_eq!(*trial.tick().agent(), 4);
/// ```
#[doc(alias = "drain")]
pub fn on_each_event<A, W, T, F, R>(
    topic: &Topic<T>,
    handle: F,
) -> impl Behavior<A, W> + use<A, W, T, F, R>
where
    A: 'static,
    W: 'static,
    T: Send + 'static,
    F: Fn(&mut A, &mut W, T) -> R + Clone + Send + Sync + 'static,
    R: IntoOutcome + 'static,
{
    let topic = *topic;
    let run = move |cx: Cx<A, W>| async move {
        let first = cx.receive(&topic).await?;
        let rest = std::iter::from_fn(|| cx.try_receive(&topic).transpose());
        let mut outcome = Err(Halt::Skipped);
        // No more can have been waiting, and a handler may send to its own agent for ever.
        for message in [Ok(first)].into_iter().chain(rest).take(Mailbox::CAPACITY) {
            let message = message?;
            match cx.with(|agent, world| handle(agent, world, message)).into_outcome() {
                Err(Halt::Error) => return Err(Halt::Error),
                Err(Halt::Skipped) => {}
                Ok(()) if outcome == Err(Halt::Failed) => {}
                handled => outcome = handled.map_err(|_| Halt::Failed),
            }
        }
        outcome
    };
    reader(topic.name(), run)
}

/// A leaf that takes one message of any type, and drops it.
pub(crate) fn any_message(topic: Name) -> impl Decorate {
    let name = topic.clone();
    reader(name, move |cx: Cx<()>| async move {
        let topic = AnyTopic(topic);
        let reader = in_tree(|scope| scope.mailbox().receive_any(&topic));
        cx.until_stopped(Urgent(reader)).await.map(drop)
    })
}

fn reader<A, W, F>(topic: impl Into<Name>, run: F) -> Action<A, W, F> {
    let topic = topic.into();
    Node::leaf(topic.clone(), Async::new("on_event", run).reading(topic))
}
