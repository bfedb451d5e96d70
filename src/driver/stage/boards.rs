//! The boards of a stage's agents.

use std::collections::HashSet;

use super::Stage;
use crate::base::wakers::Subscriber;
use crate::{AgentId, Board, NoSuchAgent, SharedBoard};

/// # Boards
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// An agent's own board.
    pub fn board(&self, id: AgentId) -> Option<Board> {
        let (agent, waker) = (&self.get(id).ok()?.agent, self.schedule.wakers.waker(id.index()));
        let agent = agent.as_ref(id, Subscriber::Slot(&waker));
        Some(agent.own_board_or(|board| self.tick.record_own_board(id, board)).clone())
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
        let (agent, waker) = (&self.get(id)?.agent, self.schedule.wakers.waker(id.index()));
        agent.as_ref(id, Subscriber::Slot(&waker)).unwatch_all(true);
        self.get_mut(id)?.agent.state.set_shared_board(shared);
        shared.into_iter().for_each(|shared| self.admit_board(id, shared));
        self.record_boards(id);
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
        let parents = self.iter().filter_map(|(_, it)| it.agent.state.shared_board());
        let search = || find_named(self.boards.kept.values().cloned().chain(parents), name);
        self.boards.kept.get(name).cloned().or_else(search)
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// The agent has been given `board`.
    pub(super) fn admit_board(&mut self, id: AgentId, board: &SharedBoard) {
        self.boards.admit(board);
        if let Some(occupant) = self.slots.get(id.index()).and_then(|slot| slot.get(id)) {
            self.boards.note_user(id, &occupant.agent);
        }
    }

    /// Agents have come with these new boards, and may have been bound to others since. Gives the
    /// names of those that they still use.
    pub(in crate::driver) fn note_rebinding<'a>(
        &mut self,
        agents: &[AgentId],
        new_boards: &'a [(String, SharedBoard)],
    ) -> Vec<&'a str> {
        // Or the next search for one of those names would go through every agent.
        if let Some(users) = &mut self.boards.users {
            new_boards.iter().for_each(|(name, _)| _ = users.remove(name));
        }
        let mut used = HashSet::new();
        for &id in agents {
            let Some(shared) = self.get(id).ok().and_then(|it| it.agent.state.shared_board())
            else {
                continue;
            };
            used.extend(shared.lineage().map(|board| board.address()));
            self.admit_board(id, &shared);
            self.record_boards(id);
        }
        let is_used = |(name, board): &&(String, SharedBoard)| {
            board.name() == name && used.contains(&board.address())
        };
        new_boards.iter().filter(is_used).map(|(name, _)| name.as_str()).collect()
    }

    /// Like [`shared_board`](Self::shared_board), but quick to call again and again.
    pub(in crate::driver) fn find_board(&mut self, name: &str) -> Option<SharedBoard> {
        let kept = &self.boards.kept;
        if let Some(board) =
            kept.get(name).cloned().or_else(|| find_named(kept.values().cloned(), name))
        {
            return Some(board);
        }
        let through_user = |stage: &Self| {
            let Some(users) = stage.boards.users.as_ref()?.get(name) else { return Some(None) };
            let board_of = |&user| stage.get(user).ok()?.agent.state.shared_board();
            find_named(users.iter().rev().filter_map(board_of), name).map(Some)
        };
        // Names that nobody uses any more must not pile up.
        let is_tidy =
            self.boards.users.as_ref().is_some_and(|users| users.len() < users.capacity());
        through_user(self).filter(|_| is_tidy).unwrap_or_else(|| {
            self.boards.users = Some(Default::default());
            // Backwards, so that the one which is asked first is the first user of each.
            for (index, slot) in self.slots.iter().enumerate().rev() {
                slot.occupant().inspect(|it| self.boards.note_user(slot.id(index), &it.agent));
            }
            self.boards.users.iter_mut().for_each(|users| users.reserve(self.len + 1));
            through_user(self).flatten()
        })
    }
}

/// The first of these boards and their ancestors that has this name.
fn find_named(boards: impl IntoIterator<Item = SharedBoard>, name: &str) -> Option<SharedBoard> {
    boards.into_iter().flat_map(|board| board.lineage()).find(|board| board.name() == name)
}
