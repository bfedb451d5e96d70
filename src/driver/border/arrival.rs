//! What a game is told of agents that have come from another zone.

use crate::board::{Merge, RestoredBoard};
use crate::model::names::Zone;
use crate::{AgentId, RestoreError, SharedBoard};

/// A party of agents that has just been put on the stage, as the game's hook sees it.
///
/// None of them has had a turn here yet. The hook can change their data, bind them to boards, note
/// them in the world, or [refuse](Self::refuse) them.
#[derive(Debug)]
pub struct Arrival {
    pub(super) from: Zone,
    pub(super) agents: Vec<AgentId>,
    pub(super) returned: Option<String>,
    pub(super) misfits: Vec<(AgentId, RestoreError)>,
    /// The copies of their shared boards, by the names that they came with.
    pub(super) new_boards: Vec<(String, SharedBoard)>,
    pub(super) refusal: Option<String>,
}

impl Arrival {
    /// The zone that they come from.
    pub fn zone(&self) -> &Zone {
        &self.from
    }

    /// Their ids on this stage: those that were sent and all that they own, in their old order.
    pub fn agents(&self) -> &[AgentId] {
        &self.agents
    }

    /// If they were sent from here and have come back, why that zone refused them.
    pub fn returned(&self) -> Option<&str> {
        self.returned.as_deref()
    }

    /// Those that have come back and start from the top, because a deploy has changed their tree
    /// meanwhile. Put their data right, as in [`Restore::restart_misfits`](crate::Restore::restart_misfits).
    pub fn misfits(&self) -> &[(AgentId, RestoreError)] {
        &self.misfits
    }

    /// Has `board` take the place of the shared board called `name` that they came with, if they did.
    /// It keeps its own values.
    ///
    /// A board that this stage has under the same name is bound already.
    pub fn bind_board(&mut self, name: &str, board: &SharedBoard) {
        for (_, copy) in self.new_boards.iter().filter(|(known, _)| known == name) {
            RestoredBoard::new(copy).merge_into(board, Merge::Own);
        }
    }

    /// Takes them off the stage again when the hook returns, with no exit. They go back as they
    /// were, with the first 1,024 characters of `reason`.
    ///
    /// Those that have [come back](Self::returned) have nowhere else to go. They wait, and are offered
    /// again each second.
    pub fn refuse(&mut self, reason: impl AsRef<str>) {
        self.refusal = Some(reason.as_ref().chars().take(1024).collect());
    }
}
