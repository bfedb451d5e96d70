//! The shared boards of one stage that are being recorded.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::recorder::Link;
use super::step::BoardId;
use super::store::Owner;
use crate::SharedBoard;
use crate::base::lock;

/// By the number that no other board in the process has.
#[derive(Default)]
pub(crate) struct KnownBoards(Mutex<HashMap<u64, BoardId>>);

/// Lasts as long as its board is recorded.
pub(crate) struct BoardLease {
    pub(crate) id: BoardId,
    number: u64,
    known: Arc<KnownBoards>,
    link: Link,
}

impl KnownBoards {
    /// The board's id and, if it is new, a lease for the board to keep.
    pub(crate) fn id_of(
        self: &Arc<Self>,
        board: &SharedBoard,
        link: &Link,
    ) -> Option<(BoardId, Option<BoardLease>)> {
        let (number, mut known) = (board.number(), lock(&self.0));
        if let Some(&id) = known.get(&number) {
            return Some((id, None));
        }
        let id = link.with_store(|store| store.add_board(board.name()))?;
        known.insert(number, id);
        Some((id, Some(BoardLease { id, number, known: Arc::clone(self), link: link.clone() })))
    }
}

impl Drop for BoardLease {
    fn drop(&mut self) {
        lock(&self.known.0).remove(&self.number);
        self.link.with_store(|store| store.note_gone(Owner::Board(self.id)));
    }
}
