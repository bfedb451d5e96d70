//! The shared boards that a stage knows by name.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::base::current_shard::defer;
use crate::board::{Merge, OtherStages, RestoredBoard};
use crate::driver::agent::Agent;
use crate::{AgentId, SharedBoard};

/// Shared boards by name, apart from those that are found through agents.
#[derive(Default)]
pub(in crate::driver) struct KnownBoards {
    pub(in crate::driver) kept: BTreeMap<String, SharedBoard>,
    /// Those that a restore made anew, and that the game has yet to bring its own for.
    restored: HashMap<String, (RestoredBoard, BoardSource)>,
    /// By this, boards know that the stage is still there.
    presence: Arc<()>,
    /// For each name, two agents that were seen to use such a board: the first and the latest, either of
    /// which may have left. It is kept from the first import on.
    pub(super) users: Option<HashMap<String, [AgentId; 2]>>,
}

/// How a board came to a stage.
#[derive(Clone, Copy)]
pub(in crate::driver) enum BoardSource {
    Restore,
    Import,
}

impl KnownBoards {
    pub(in crate::driver) fn note_restored(&mut self, board: &SharedBoard, source: BoardSource) {
        // Names come and go with imports. Pruning only when the map would grow keeps it cheap.
        if self.restored.len() == self.restored.capacity() {
            self.restored.retain(|_, (board, _)| board.is_alive());
            self.restored.reserve(self.restored.len());
        }
        self.restored.insert(board.name().to_owned(), (RestoredBoard::new(board), source));
    }

    #[inline]
    pub(super) fn note_user(&mut self, id: AgentId, agent: &Agent) {
        let Some(users) = &mut self.users else { return };
        for board in agent.state.shared_board().iter().flat_map(SharedBoard::lineage) {
            match users.get_mut(board.name()) {
                Some([_, latest]) => *latest = id,
                None => _ = users.insert(board.name().to_owned(), [id; 2]),
            }
        }
    }

    /// The game has brought `board`. It and its ancestors take the place of restored namesakes.
    pub(in crate::driver) fn admit(&mut self, board: &SharedBoard) {
        for board in board.lineage() {
            let others = board.note_stage(&self.presence);
            let Some((restored, source)) = self.restored.get(board.name()) else { continue };
            if restored.is(&board) {
                continue;
            }
            let merge = match (source, others) {
                (BoardSource::Import, _) | (_, OtherStages::Live) => Merge::Own,
                // Its other keys are left from frames that the restored stage never had.
                (BoardSource::Restore, OtherStages::Gone) => Merge::Restored,
                (BoardSource::Restore, OtherStages::None) => Merge::RestoredOverOwn,
            };
            if let Some((restored, _)) = self.restored.remove(board.name()) {
                defer(move || restored.merge_into(&board, merge));
            }
        }
    }
}
