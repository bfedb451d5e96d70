//! Messages that wake an agent.

use std::any::type_name;
use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use serde::Serialize;
use serde::de::DeserializeOwned;
use slab::Slab;

use crate::base::codec::{Codec, CodecError, Stored};
use crate::base::{Name, lock};

/// The name and type of a kind of message.
///
/// ```
/// use arborway::prelude::*;
///
/// const NOISE: Topic<(f32, f32)> = Topic::new("noise");
/// assert_eq!(NOISE.name(), "noise");
/// ```
pub struct Topic<T> {
    name: &'static str,
    codec: Option<Codec<T>>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Topic<T> {
    /// A topic whose unread messages are saved in snapshots.
    pub const fn new(name: &'static str) -> Self {
        let codec = Some(Codec::SERDE);
        Self { name, codec }
    }
}

impl<T: Send + 'static> Topic<T> {
    /// A topic whose messages are left out of snapshots, so they need not be a serde type.
    pub const fn transient(name: &'static str) -> Self {
        Self { name, codec: None }
    }

    /// The topic's name.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl<T> Clone for Topic<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Topic<T> {}

impl<T> fmt::Debug for Topic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Topic").field(&self.name).finish()
    }
}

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
    topics: Vec<Queue>,
    /// Whether a message has woken a reader since this was last taken.
    news: bool,
    is_closed: bool,
}

/// The agent's own hold on its mailbox, which closes when the agent is gone.
pub(crate) struct OwnMailbox(Mailbox);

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
        lock(&self.0.0).is_closed = true;
    }
}

struct Queue {
    topic: Name,
    messages: VecDeque<Stored>,
    readers: Slab<Waker>,
}

impl Queues {
    fn of(&mut self, topic: Name) -> &mut Queue {
        let found = self.topics.iter().position(|queue| queue.topic == topic);
        let index = found.unwrap_or_else(|| {
            self.topics.push(Queue { topic, messages: VecDeque::new(), readers: Slab::new() });
            self.topics.len() - 1
        });
        &mut self.topics[index]
    }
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
        let mut queues = lock(&self.0);
        if queues.is_closed {
            return Err(SendError::Gone(message));
        }
        let queue = queues.of(topic.name.into());
        if queue.messages.len() >= Self::CAPACITY {
            return Err(SendError::Full(message));
        }
        queue.messages.push_back(Stored::new(message, topic.codec));
        for (_, reader) in &queue.readers {
            reader.wake_by_ref();
        }
        let awaited = !queue.readers.is_empty();
        queues.news |= awaited;
        Ok(())
    }

    pub(crate) fn try_receive<T: 'static>(&self, topic: Topic<T>) -> Option<Result<T, CodecError>> {
        let message = lock(&self.0).of(topic.name.into()).messages.pop_front()?;
        Some(message.into_value(topic.codec).map_err(|cause| {
            let (name, expected) = (topic.name, type_name::<T>());
            CodecError(format!("a `{name}` message is not a `{expected}`: {cause}"))
        }))
    }

    pub(crate) async fn receive<T: 'static>(&self, topic: Topic<T>) -> Result<T, CodecError> {
        let mut reader = None;
        poll_fn(|task| {
            // Listed before looking, so that a message from another thread cannot fall in between.
            reader = Some(Reader::new(self, topic.name, task.waker()));
            self.try_receive(topic).map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    pub(crate) fn has_news(&self) -> bool {
        lock(&self.0).news
    }

    pub(crate) fn take_news(&self) -> bool {
        std::mem::take(&mut lock(&self.0).news)
    }

    pub(crate) fn save(&self) -> Result<Vec<SavedQueue>, CodecError> {
        let mut saved = Vec::new();
        for Queue { topic, messages, .. } in &lock(&self.0).topics {
            let messages: Result<Vec<_>, _> =
                messages.iter().filter_map(Stored::to_bytes).collect();
            let messages =
                messages.map_err(|cause| CodecError(format!("topic `{topic}`: {cause}")))?;
            if !messages.is_empty() {
                saved.push((topic.to_string(), messages));
            }
        }
        saved.sort();
        Ok(saved)
    }

    pub(crate) fn load(saved: Vec<SavedQueue>, news: bool) -> OwnMailbox {
        let queue = |(topic, messages): SavedQueue| Queue {
            topic: topic.into(),
            messages: messages.into_iter().map(Stored::Encoded).collect(),
            readers: Slab::new(),
        };
        let topics: Vec<_> = saved.into_iter().map(queue).collect();
        OwnMailbox(Self(Arc::new(Mutex::new(Queues { topics, news, is_closed: false }))))
    }
}

impl fmt::Debug for Mailbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let queues = lock(&self.0);
        let unread = queues.topics.iter().map(|q| (&q.topic, q.messages.len()));
        f.debug_map().entries(unread).finish()
    }
}

/// A waker listed under a topic until this is dropped.
struct Reader {
    mailbox: Mailbox,
    topic: &'static str,
    place: usize,
}

impl Reader {
    fn new(mailbox: &Mailbox, topic: &'static str, waker: &Waker) -> Self {
        let place = lock(&mailbox.0).of(topic.into()).readers.insert(waker.clone());
        Self { mailbox: mailbox.clone(), topic, place }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut queues = lock(&self.mailbox.0);
        queues.of(self.topic.into()).readers.remove(self.place);
    }
}
