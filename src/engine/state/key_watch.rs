//! One node's own watch on some keys.

use std::sync::Arc;
use std::task::Waker;

use crate::Board;
use crate::base::Name;
use crate::base::wakers::{Subscriber, TaskId};

/// Stops watching when it is dropped.
pub(crate) struct KeyWatch {
    board: Board,
    keys: Arc<[Name]>,
    id: TaskId,
    waker: Waker,
}

impl KeyWatch {
    pub(crate) fn new(board: &Board, keys: &Arc<[Name]>) -> Self {
        let (id, waker) = (TaskId::new(), Waker::noop().clone());
        Self { board: board.clone(), keys: Arc::clone(keys), id, waker }
    }

    /// Has `waker` woken by the next change.
    pub(crate) fn arm(&mut self, waker: &Waker) {
        self.waker.clone_from(waker);
        self.board.watch(&self.keys, Subscriber::Task(self.id, waker));
    }

    pub(crate) fn wake(&self) {
        self.waker.wake_by_ref();
    }
}

impl Drop for KeyWatch {
    fn drop(&mut self) {
        self.board.unwatch(&self.keys, Subscriber::Task(self.id, &self.waker));
    }
}
