//! The agent's blackboard and mailbox.

use super::or_halt::raise;
use super::urgent::Urgent;
use super::{Cx, in_tree};
use crate::{Board, Halt, Key, KeyValue, Topic};

impl Board {
    /// The board of the agent that is being polled, for a closure that is not handed a [`Cx`].
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// const LAST_SEEN: Key<u32> = Key::new("last seen");
    ///
    /// let report = effect("report", |post: &mut u32, _| Board::current().set(&LAST_SEEN, *post));
    /// assert_eq!(Trial::new(report, 7).tick().board().get(&LAST_SEEN), Some(7));
    /// ```
    ///
    /// # Panics
    ///
    /// Outside a tree.
    pub fn current() -> Self {
        in_tree(|scope| scope.agent().own_board().clone())
    }
}

/// # The blackboard and messages
impl<A: 'static, W: 'static> Cx<A, W> {
    /// The agent's own board.
    pub fn board(self) -> Board {
        Board::current()
    }

    /// Reads a key from the agent's board. See [`Board::get`].
    pub fn get<T: KeyValue>(self, key: &Key<T>) -> Option<T> {
        in_tree(|scope| match scope.state().nearest_board() {
            Some(board) => board.get(key),
            None => key.default_value(),
        })
    }

    /// Writes a key through the agent's board. See [`Board::set`].
    pub fn set<T: KeyValue>(self, key: &Key<T>, value: T) {
        in_tree(|scope| scope.agent().set(key, value));
    }

    /// Waits for the oldest unread message on `topic`. One of another type is a [`Halt::Error`].
    ///
    /// # Cancel safety
    ///
    /// No message is lost if the wait is stopped or dropped.
    pub async fn receive<T: Send + 'static>(self, topic: &Topic<T>) -> Result<T, Halt> {
        let reader = in_tree(|scope| scope.mailbox().receive(topic));
        self.until_stopped(Urgent(reader)).await?.map_err(raise)
    }

    /// Takes the oldest unread message on `topic`, if there is one.
    pub fn try_receive<T: Send + 'static>(self, topic: &Topic<T>) -> Result<Option<T>, Halt> {
        let message = in_tree(|scope| scope.state().existing_mailbox()?.try_receive(*topic));
        message.transpose().map_err(raise)
    }
}
