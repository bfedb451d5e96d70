//! The unread messages and waiting readers of one topic. Nothing here runs user code.

use std::collections::VecDeque;
use std::task::Waker;

use slab::Slab;

use crate::base::Name;
use crate::base::codec::Stored;

/// One message and one reader are inline, since most queues never have more.
pub(super) struct Queue {
    pub(super) topic: Name,
    oldest: Option<Stored>,
    reader: Option<Waker>,
    more: Option<Box<More>>,
}

#[derive(Default)]
struct More {
    messages: VecDeque<Stored>,
    readers: Slab<Waker>,
}

/// Where a reader's waker is listed.
#[derive(Clone, Copy)]
pub(super) enum Place {
    First,
    Other(u32),
}

impl Queue {
    pub(super) fn new(topic: Name) -> Self {
        Self { topic, oldest: None, reader: None, more: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.oldest.is_none()
    }

    pub(super) fn len(&self) -> usize {
        usize::from(!self.is_empty()) + self.more.as_ref().map_or(0, |more| more.messages.len())
    }

    pub(super) fn push(&mut self, message: Stored) {
        match self.oldest {
            None => self.oldest = Some(message),
            Some(_) => self.more.get_or_insert_default().messages.push_back(message),
        }
    }

    pub(super) fn pop(&mut self) -> Option<Stored> {
        let next = self.more.as_mut().and_then(|more| more.messages.pop_front());
        std::mem::replace(&mut self.oldest, next)
    }

    /// Oldest first.
    pub(super) fn messages_mut(&mut self) -> impl Iterator<Item = &mut Stored> {
        self.oldest.iter_mut().chain(self.more.iter_mut().flat_map(|more| &mut more.messages))
    }

    pub(super) fn add_reader(&mut self, waker: Waker) -> Place {
        if self.reader.is_some() {
            return Place::Other(self.more.get_or_insert_default().readers.insert(waker) as u32);
        }
        self.reader = Some(waker);
        Place::First
    }

    pub(super) fn reader_mut(&mut self, place: Place) -> Option<&mut Waker> {
        match place {
            Place::First => self.reader.as_mut(),
            Place::Other(index) => self.more.as_mut()?.readers.get_mut(index as usize),
        }
    }

    pub(super) fn remove_reader(&mut self, place: Place) -> Option<Waker> {
        match place {
            Place::First => self.reader.take(),
            Place::Other(index) => self.more.as_mut()?.readers.try_remove(index as usize),
        }
    }

    /// Takes out every reader's waker, to be woken after the lock. The readers keep their places.
    pub(super) fn take_wakers(&mut self) -> impl Iterator<Item = Waker> {
        let others = self.more.iter_mut().flat_map(|more| more.readers.iter_mut().map(|it| it.1));
        let wakers = self.reader.iter_mut().chain(others);
        wakers.map(|waker| std::mem::replace(waker, Waker::noop().clone()))
    }
}
