//! Following one key from outside a tree.

use std::fmt;
use std::future::poll_fn;
use std::slice;
use std::task::{Poll, Waker};

use super::handle::Board;
use super::key::Key;
use super::value::KeyValue;
use crate::base::Name;
use crate::base::wakers::{Subscriber, TaskId};

/// Follows the changes of one key. Made by [`Board::observe`].
///
/// The observer asks for changes, so no user code runs inside a write, and several writes between
/// two looks are seen as one.
///
/// ```
/// use arborway::prelude::*;
///
/// const ALARM: Key<bool> = Key::new("alarm");
///
/// let squad = SharedBoard::new("squad");
/// let mut alarm = squad.observe(&ALARM);
/// squad.set(&ALARM, true);
/// assert!(alarm.refresh());
/// assert_eq!(alarm.value(), Some(&true));
/// squad.set(&ALARM, true);
/// assert!(!alarm.refresh());
/// ```
pub struct KeyObserver<T> {
    board: Board,
    key: Key<T>,
    value: Option<T>,
}

/// # Observing
impl Board {
    /// Follows the changes of a key, as it is seen from this board.
    pub fn observe<T: KeyValue>(&self, key: &Key<T>) -> KeyObserver<T> {
        KeyObserver { board: self.clone(), key: key.clone(), value: self.get(key) }
    }
}

impl<T: KeyValue> KeyObserver<T> {
    /// The value at the last look.
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Looks again, and says whether the value has changed.
    #[expect(clippy::eq_op, reason = "a NaN is unequal to itself")]
    pub fn refresh(&mut self) -> bool {
        let (old, new) = (self.value.take(), self.board.get(&self.key));
        // One NaN after another is no change, or a loop on `changed` would never sleep.
        let changed = old != new && (old == old || new == new);
        self.value = new;
        changed
    }

    /// Waits until the value differs from the one last seen, and returns it.
    ///
    /// # Cancel safety
    ///
    /// No change is missed if the future is dropped.
    pub async fn changed(&mut self) -> Option<T> {
        let watch =
            Watch { board: self.board.clone(), key: self.key.name.clone(), id: TaskId::new() };
        poll_fn(|task| {
            watch
                .board
                .watch(slice::from_ref(&watch.key), Subscriber::Task(watch.id, task.waker()));
            if self.refresh() { Poll::Ready(self.value.clone()) } else { Poll::Pending }
        })
        .await
    }
}

/// Takes a task off a key when its wait ends or is dropped.
struct Watch {
    board: Board,
    key: Name,
    id: TaskId,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.board.unwatch(slice::from_ref(&self.key), Subscriber::Task(self.id, Waker::noop()));
    }
}

impl<T> fmt::Debug for KeyObserver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyObserver").field(&self.key).finish()
    }
}
