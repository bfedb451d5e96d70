//! Boards that many agents have as a parent.

use std::ops::Deref;
use std::sync::Arc;

use super::after_unlock::AfterUnlock;
use super::handle::{Board, Shared};
use super::stages::OtherStages;
use crate::base::Name;

/// A named [`Board`] for a squad, a zone or a world, which agents on any stage or thread can share.
///
/// Make it an agent's parent board with [`Stage::share_board`](crate::Stage::share_board),
/// [`Run::share_board`](crate::Run::share_board) or [`Cx::share_board`](crate::Cx::share_board).
/// Set each of its keys once at the start: an agent's write to a key that no board holds yet goes
/// to that agent's own.
///
/// A snapshot saves it once, while an agent uses it or the stage [keeps](crate::Stage::keep_board)
/// it, and a restore finds it again by its name.
#[derive(Clone, Debug)]
pub struct SharedBoard(pub(super) Board);

/// # The parent
impl Board {
    /// The board that this one falls back on.
    pub fn parent(&self) -> Option<SharedBoard> {
        self.state().parent.clone().map(SharedBoard)
    }

    /// Only for an agent's own board or a new one. Neither is anyone's parent, so no cycle can form.
    pub(crate) fn set_parent(&self, parent: Option<&SharedBoard>) {
        let after = &mut AfterUnlock::default();
        self.state().set_parent(parent.map(|parent| Board::clone(parent)), after);
    }
}

impl SharedBoard {
    /// An empty board with no parent.
    pub fn new(name: impl Into<Name>) -> Self {
        Self(Board::new(Some(name.into())))
    }

    /// An empty board whose parent is this one.
    pub fn child(&self, name: impl Into<Name>) -> Self {
        let child = Self::new(name);
        child.set_parent(Some(self));
        child
    }

    /// The board's name.
    pub fn name(&self) -> &str {
        self.shared().name.as_str()
    }

    /// No other board in the process has it, even after this one is gone.
    pub(crate) fn number(&self) -> u64 {
        self.shared().birth.number()
    }

    /// Unlike any other use of the board, this does not wait for its memory.
    #[inline]
    pub(crate) fn prefetch(&self) {
        self.0.prefetch();
    }

    /// This board, and then its ancestors.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |board| board.parent())
    }

    /// Notes that it has been given to the stage that holds `stage`.
    pub(crate) fn note_stage(&self, stage: &Arc<()>) -> OtherStages {
        self.shared().stages.note(stage)
    }

    fn shared(&self) -> &Shared {
        (**self).0.shared.as_deref().expect("only named boards are shared")
    }
}

impl Deref for SharedBoard {
    type Target = Board;

    #[inline]
    fn deref(&self) -> &Board {
        let mut board = &self.0;
        while let Some(next) = board.0.shared.as_ref().and_then(|shared| shared.merged_into.get()) {
            board = next;
        }
        board
    }
}
