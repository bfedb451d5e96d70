//! The boards of a stage's agents, and the shared boards that it knows.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Stage;
use crate::base::shift::defer;
use crate::board::{Merge, OtherStages, RestoredBoard};
use crate::{AgentId, Board, NoSuchAgent, SharedBoard};

/// Shared boards by name, apart from those that are found through agents.
#[derive(Default)]
pub(in crate::driver) struct KnownBoards {
    pub(in crate::driver) kept: BTreeMap<String, SharedBoard>,
    /// Those that a restore made anew, and that the game has yet to bring its own for.
    restored: HashMap<String, (RestoredBoard, Arrival)>,
    /// By this, boards know that the stage is still there.
    presence: Arc<()>,
}

/// How a board came to a stage.
#[derive(Clone, Copy)]
pub(in crate::driver) enum Arrival {
    WithStage,
    WithImport,
}

impl KnownBoards {
    pub(in crate::driver) fn note_restored(&mut self, board: &SharedBoard, arrival: Arrival) {
        // Names come and go with imports. Pruning only when the map would grow keeps it cheap.
        if self.restored.len() == self.restored.capacity() {
            self.restored.retain(|_, (board, _)| board.is_alive());
            self.restored.reserve(self.restored.len());
        }
        self.restored.insert(board.name().to_owned(), (RestoredBoard::new(board), arrival));
    }

    /// The game has brought `board`. It and its ancestors take the place of restored namesakes.
    pub(in crate::driver) fn admit(&mut self, board: &SharedBoard) {
        for board in board.lineage() {
            let others = board.note_stage(&self.presence);
            let Some((restored, arrival)) = self.restored.get(board.name()) else { continue };
            if restored.is(&board) {
                continue;
            }
            let merge = match (arrival, others) {
                (Arrival::WithImport, _) | (_, OtherStages::Live) => Merge::Own,
                // Its other keys are left from frames that the restored stage never had.
                (Arrival::WithStage, OtherStages::Gone) => Merge::Restored,
                (Arrival::WithStage, OtherStages::None) => Merge::RestoredOverOwn,
            };
            if let Some((restored, _)) = self.restored.remove(board.name()) {
                defer(move || restored.merge_into(&board, merge));
            }
        }
    }
}

/// # Boards
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// An agent's own board.
    pub fn board(&self, id: AgentId) -> Option<Board> {
        Some(self.get(id).ok()?.mind.extras().board().clone())
    }

    /// Makes `shared` the parent of an agent's board, or with `None` leaves it without one.
    ///
    /// If the stage was restored with a board of that name, the two become one, as in
    /// [`keep_board`](Self::keep_board).
    pub fn share_board<'a>(
        &mut self,
        id: AgentId,
        shared: impl Into<Option<&'a SharedBoard>>,
    ) -> Result<(), NoSuchAgent> {
        let shared = shared.into();
        self.get(id)?.mind.extras().board().set_parent(shared);
        shared.into_iter().for_each(|shared| self.boards.admit(shared));
        Ok(())
    }

    /// Has `board` and its ancestors saved with the whole stage even while no agent uses them. A
    /// restored stage goes on keeping them.
    ///
    /// If the stage was restored with a board of that name, the two become one, with the saved
    /// values. Keys that were not saved, such as those of a newer build, keep their values the first
    /// time that `board` meets a stage. Later they are left over from lost frames, and are removed.
    /// A board that another live stage has, such as the parent of several zones' boards, keeps its own.
    ///
    /// ```
    /// # use arborway::prelude::*;
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// const BOSS_DEAD: Key<bool> = Key::new("boss dead");
    ///
    /// let (mut host, dungeon) = (Stage::<()>::new(), SharedBoard::new("dungeon"));
    /// host.keep_board(&dungeon);
    /// dungeon.set(&BOSS_DEAD, true);
    ///
    /// // In another process:
    /// let dungeon = SharedBoard::new("dungeon");
    /// dungeon.set(&BOSS_DEAD, false);
    /// Stage::<()>::restore(&host.snapshot()?, [])?.keep_board(&dungeon);
    /// assert_eq!(dungeon.get(&BOSS_DEAD), Some(true));
    /// # Ok(()) }
    /// ```
    pub fn keep_board(&mut self, board: &SharedBoard) {
        self.boards.admit(board);
        self.boards.kept.insert(board.name().to_owned(), board.clone());
    }

    /// Undoes [`keep_board`](Self::keep_board), so that the board of this name is saved only while
    /// an agent uses it. Gives the board, if it was kept.
    pub fn stop_keeping_board(&mut self, name: &str) -> Option<SharedBoard> {
        self.boards.kept.remove(name)
    }

    /// The shared board of this name that is kept, or that some agent's board descends from, as
    /// after a restore. It may search the agents, so keep the handle.
    pub fn shared_board(&self, name: &str) -> Option<SharedBoard> {
        let search = || self.shared_boards().find(|board| board.name() == name);
        self.boards.kept.get(name).cloned().or_else(search)
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// The kept boards, the parents of agents' boards, and their ancestors, with repeats.
    pub(in crate::driver) fn shared_boards(&self) -> impl Iterator<Item = SharedBoard> {
        let parents = self.iter().filter_map(|(_, agent)| agent.mind.shared_board());
        self.boards.kept.values().cloned().chain(parents).flat_map(|board| board.lineage())
    }
}
