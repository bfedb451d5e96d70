//! Boards that many agents have as a parent.

use std::ops::Deref;

use super::Board;
use crate::base::Name;

/// A named [`Board`] for a squad, a zone or a world, which agents on any stage or thread can share.
///
/// Make it an agent's parent board with [`Stage::share_board`](crate::Stage::share_board),
/// [`Run::share_board`](crate::Run::share_board) or [`Cx::share_board`](crate::Cx::share_board).
/// Set each of its keys once at the start: an agent's write to a key that no board holds yet goes
/// to that agent's own.
///
/// A snapshot saves it once, and a restore finds it again by its name.
#[derive(Clone, Debug)]
pub struct SharedBoard(pub(super) Board);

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
        self.0.0.name.as_deref().unwrap_or_default()
    }
}

impl Deref for SharedBoard {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.0
    }
}
