//! Following one key from outside a tree.

use std::fmt;
use std::future::poll_fn;
use std::task::Poll;

use super::{Board, Key, KeyValue, Subscription};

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

impl<T: KeyValue> KeyObserver<T> {
    pub(super) fn new(board: &Board, key: &Key<T>) -> Self {
        Self { board: board.clone(), key: key.clone(), value: board.get(key) }
    }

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
        let mut subscription: Option<Subscription> = None;
        poll_fn(|task| {
            match &mut subscription {
                Some(subscription) => subscription.renew(task.waker()),
                None => {
                    let keys = [self.key.name.clone()].into();
                    subscription = Some(Subscription::new(&self.board, keys, task.waker()));
                }
            }
            if self.refresh() { Poll::Ready(self.value.clone()) } else { Poll::Pending }
        })
        .await
    }
}

impl<T> fmt::Debug for KeyObserver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyObserver").field(&self.key).finish()
    }
}
