//! One agent's mailbox.
//!
//! # Invariants
//!
//! 1. No user code runs under the lock: no `Drop` or serde of a message, and no foreign waker.
//! 2. Anyone may send, but only the owner reads, saves and closes, and does one of those at a time.
//! 3. Queues are never removed or reordered.

use std::any::type_name;
use std::fmt;
use std::ops::Deref;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

use smallvec::SmallVec;

use super::listener::{MailListener, Post, SharedListener};
use super::queue::{Place, Queue};
use super::topic::{AnyTopic, Topic, TopicName};
use crate::base::codec::ids::rename_in;
use crate::base::codec::{CodecError, Stored};
use crate::base::prefetch::prefetch;
use crate::base::unwind::{Panic, catch_each};
use crate::base::{Name, lock};

/// Why a message was not delivered. The message comes back in it.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError<T> {
    /// The agent already has [`Mailbox::CAPACITY`] unread messages on this topic.
    #[error("the mailbox is full")]
    Full(T),
    /// The agent is gone.
    #[error("the agent is gone")]
    Gone(T),
}

impl<T> SendError<T> {
    /// The message that was not delivered.
    pub fn into_message(self) -> T {
        let (Self::Full(message) | Self::Gone(message)) = self;
        message
    }
}

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SendError({self})")
    }
}

/// A handle to one agent's unread messages. Clones work from any thread.
///
/// Each topic is a queue of its own, so one that the tree never reads cannot block another.
#[derive(Clone)]
pub struct Mailbox(Arc<Mutex<Queues>>);

#[derive(Default)]
struct Queues {
    topics: SmallVec<[Queue; 1]>,
    /// Whether a message has woken a reader since this was last taken.
    news: bool,
    is_closed: bool,
    listener: Option<SharedListener>,
}

impl Queues {
    /// To be told once the lock is released.
    #[inline]
    fn listener(&self) -> Option<SharedListener> {
        self.listener.as_ref().filter(|it| it.is_listening()).cloned()
    }

    fn get(&mut self, topic: &str) -> Option<&mut Queue> {
        self.topics.iter_mut().find(|queue| queue.topic == topic)
    }

    fn get_or_add(&mut self, topic: &impl TopicName) -> &mut Queue {
        let found = self.topics.iter().position(|queue| queue.topic == topic.as_str());
        let index = found.unwrap_or_else(|| {
            self.topics.push(Queue::new(topic.to_name()));
            self.topics.len() - 1
        });
        &mut self.topics[index]
    }
}

/// The agent's own hold on its mailbox, which closes when the agent is gone.
pub(crate) struct OwnMailbox(Mailbox);

impl OwnMailbox {
    /// Sets whether further messages are refused, and leaves those that it has.
    pub(crate) fn set_closed(&self, is_closed: bool) {
        lock(&self.0.0).is_closed = is_closed;
    }

    /// A topic with an unread message that no snapshot would have.
    pub(crate) fn transient_topic(&self) -> Option<Name> {
        lock(&self.0.0).topics.iter_mut().find_map(|queue| {
            let has_transient = queue.messages_mut().any(|message| !message.is_saved());
            has_transient.then(|| queue.topic.clone())
        })
    }

    /// Refuses further messages and drops every unread one. Gives the first panic among those drops.
    pub(crate) fn close(&self) -> Result<(), Panic> {
        let mut unread = SmallVec::<[Stored; 2]>::new();
        let mut queues = lock(&self.0.0);
        queues.is_closed = true;
        for queue in &mut queues.topics {
            unread.extend(std::iter::from_fn(|| queue.pop()));
        }
        drop(queues);
        catch_each(unread, drop)
    }
}

impl Default for OwnMailbox {
    fn default() -> Self {
        Self(Mailbox(Arc::default()))
    }
}

impl Deref for OwnMailbox {
    type Target = Mailbox;

    fn deref(&self) -> &Mailbox {
        &self.0
    }
}

impl Drop for OwnMailbox {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

/// What there is to save of a mailbox.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Status {
    pub(crate) has_news: bool,
    pub(crate) has_unread: bool,
}

/// The unread messages of one topic, as a snapshot holds them.
pub(crate) type SavedQueue = (String, Vec<Vec<u8>>);

impl Mailbox {
    /// How many unread messages an agent can have on one topic.
    pub const CAPACITY: usize = 64;

    /// Queues a message, and wakes the agent if it is waiting on this topic.
    pub fn send<T: Send + 'static>(
        &self,
        topic: &Topic<T>,
        message: T,
    ) -> Result<(), SendError<T>> {
        let queues = lock(&self.0);
        let Some(listener) = queues.listener() else { return deliver(queues, topic, message) };
        drop(queues);
        // Encoding is user code (1), and the message may be read as soon as it is queued.
        let stored = Stored::new(message, topic.codec);
        let encoded = stored.to_bytes();
        let message = stored.into_value(topic.codec).expect("it was just made of this type");
        let sent = deliver(lock(&self.0), topic, message);
        if !matches!(sent, Err(SendError::Gone(_))) {
            let (message, was_refused) = (encoded.as_ref(), sent.is_err());
            listener.hear(topic.name, Post::Sent { message, was_refused });
        }
        sent
    }

    pub(crate) fn set_listener(&self, listener: Box<dyn MailListener>) {
        lock(&self.0).listener = Some(listener.into());
    }

    pub(crate) fn try_receive<T: 'static>(&self, topic: Topic<T>) -> Option<Result<T, CodecError>> {
        let mut queues = lock(&self.0);
        let message = queues.get(topic.name)?.pop()?;
        unlock_and_tell(queues, topic.name, Post::Read);
        Some(open(message, topic))
    }

    pub(crate) fn receive<'a, T>(&self, topic: &'a Topic<T>) -> Reader<'a, Topic<T>> {
        Reader { mailbox: self.clone(), topic, place: None }
    }

    /// Waits for a message of whatever type.
    pub(crate) fn receive_any<'a>(&self, topic: &'a AnyTopic) -> Reader<'a, AnyTopic> {
        Reader { mailbox: self.clone(), topic, place: None }
    }

    /// Drops the unread messages of one topic.
    pub(crate) fn clear(&self, topic: &str) {
        // They are dropped after the lock (1).
        let mut unread = SmallVec::<[Stored; 2]>::new();
        let mut queues = lock(&self.0);
        if let Some(queue) = queues.get(topic).filter(|queue| !queue.is_empty()) {
            unread.extend(std::iter::from_fn(|| queue.pop()));
            unlock_and_tell(queues, topic, Post::Discarded);
        }
    }

    pub(crate) fn status(&self) -> Status {
        let queues = lock(&self.0);
        Status { has_news: queues.news, has_unread: !queues.topics.iter().all(Queue::is_empty) }
    }

    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(Arc::as_ptr(&self.0), size_of::<Mutex<Queues>>());
    }

    pub(crate) fn take_news(&self) -> bool {
        std::mem::take(&mut lock(&self.0).news)
    }

    pub(crate) fn save(&self) -> Result<Vec<SavedQueue>, CodecError> {
        // Messages are not `Sync`, so they leave the lock to be encoded (1). Blanks keep their
        // places, and with those their order and their share of the capacity (2, 3).
        let mut lent = Vec::new();
        for (index, queue) in lock(&self.0).topics.iter_mut().enumerate() {
            if queue.messages_mut().any(|message| message.is_saved()) {
                let lend = |message| std::mem::replace(message, Stored::new((), None));
                let messages: Vec<_> = queue.messages_mut().map(lend).collect();
                lent.push((index, queue.topic.to_string(), messages));
            }
        }
        if lent.is_empty() {
            return Ok(Vec::new());
        }

        // This cannot unwind, since encoding turns a panic into an error.
        let encoded = lent.iter().map(|(_, topic, messages)| {
            let messages: Result<Vec<_>, _> =
                messages.iter().filter_map(Stored::to_bytes).collect();
            let messages =
                messages.map_err(|cause| CodecError(format!("topic `{topic}`: {cause}")))?;
            Ok((topic.clone(), messages))
        });
        let saved: Result<Vec<SavedQueue>, CodecError> = encoded.collect();

        let mut queues = lock(&self.0);
        for (index, _, messages) in &mut lent {
            let blanks = queues.topics[*index].messages_mut();
            blanks.zip(messages).for_each(|(blank, message)| std::mem::swap(blank, message));
        }
        drop(queues);

        let mut saved = saved?;
        saved.sort();
        Ok(saved)
    }

    pub(crate) fn load(saved: Vec<SavedQueue>, news: bool) -> OwnMailbox {
        let queue = |(topic, messages): SavedQueue| {
            let mut queue = Queue::new(topic.into());
            messages.into_iter().for_each(|bytes| queue.push(Stored::encoded(rename_in(bytes))));
            queue
        };
        let topics = saved.into_iter().map(queue).collect();
        OwnMailbox(Self(Arc::new(Mutex::new(Queues { topics, news, ..Queues::default() }))))
    }
}

#[inline(always)]
fn deliver<T: Send + 'static>(
    mut queues: MutexGuard<'_, Queues>,
    topic: &Topic<T>,
    message: T,
) -> Result<(), SendError<T>> {
    if queues.is_closed {
        return Err(SendError::Gone(message));
    }
    let queue = queues.get_or_add(topic);
    if queue.len() >= Mailbox::CAPACITY {
        return Err(SendError::Full(message));
    }
    queue.push(Stored::new(message, topic.codec));
    let readers: SmallVec<[Waker; 4]> = queue.take_wakers().collect();
    queues.news |= !readers.is_empty();
    drop(queues);
    catch_each(readers, Waker::wake).map_err(|panic| panic.resume())
}

#[inline]
fn unlock_and_tell(queues: MutexGuard<'_, Queues>, topic: &str, post: Post<'_>) {
    let listener = queues.listener();
    drop(queues);
    listener.into_iter().for_each(|listener| listener.hear(topic, post));
}

fn open<T: 'static>(message: Stored, topic: Topic<T>) -> Result<T, CodecError> {
    message.into_value(topic.codec).map_err(|cause| {
        let (name, expected) = (topic.name, type_name::<T>());
        CodecError(format!("a `{name}` message is not a `{expected}`: {cause}"))
    })
}

impl fmt::Debug for Mailbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The formatter may write to user code (1).
        let unread: Vec<_> =
            lock(&self.0).topics.iter().map(|queue| (queue.topic.clone(), queue.len())).collect();
        f.debug_map().entries(unread).finish()
    }
}

/// A wait for one message. It is listed under the topic from when it finds none until it is dropped.
///
/// It is written by hand because it takes room in every agent's block, and `async` would hold its
/// fields several times over.
pub(crate) struct Reader<'a, N: TopicName> {
    mailbox: Mailbox,
    topic: &'a N,
    place: Option<Place>,
}

impl<T: 'static> Future for Reader<'_, Topic<T>> {
    type Output = Result<T, CodecError>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { mailbox, topic, place } = self.get_mut();
        mailbox.poll_message(*topic, place, task.waker()).map(|message| open(message, **topic))
    }
}

impl Future for Reader<'_, AnyTopic> {
    type Output = Stored;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Stored> {
        let Self { mailbox, topic, place } = self.get_mut();
        mailbox.poll_message(*topic, place, task.waker())
    }
}

impl Mailbox {
    fn poll_message(
        &self,
        topic: &impl TopicName,
        place: &mut Option<Place>,
        waker: &Waker,
    ) -> Poll<Stored> {
        // Declared before the guard, since it may end up holding the waker that it replaces (1).
        let mut spare = None;
        loop {
            let mut queues = lock(&self.0);
            let queue = queues.get_or_add(topic);
            if let Some(message) = queue.pop() {
                unlock_and_tell(queues, topic.as_str(), Post::Read);
                return Poll::Ready(message);
            }
            match (place.and_then(|place| queue.reader_mut(place)), &mut spare) {
                (Some(known), None) if known.will_wake(waker) => {}
                (Some(known), Some(new)) => std::mem::swap(known, new),
                (None, Some(_)) => *place = spare.take().map(|new| queue.add_reader(new)),
                (_, None) => {
                    drop(queues);
                    spare = Some(waker.clone());
                    continue;
                }
            }
            return Poll::Pending;
        }
    }
}

impl<N: TopicName> Drop for Reader<'_, N> {
    fn drop(&mut self) {
        if let Some(place) = self.place {
            let waker = lock(&self.mailbox.0).get_or_add(self.topic).remove_reader(place);
            drop(waker);
        }
    }
}
