//! What an engine's plugin needs of a stage that the game sees as one, whatever restores it has been through.

use std::mem;
use std::task::Waker;

use super::Stage;
use crate::engine::observe::observers::PauseNotes;
use crate::model::stop::Stop;
use crate::{AgentId, Tree};

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Goes on with the agents and the clock of `restored`. It keeps what a snapshot does not hold:
    /// its handles, observers, recorder, tokens, reloads, labels, and the boards that it was told to keep.
    pub(crate) fn continue_from(&mut self, restored: Self) {
        let mut old = mem::replace(self, restored);
        mem::swap(&mut self.inbox, &mut old.inbox);
        mem::swap(&mut self.tokens, &mut old.tokens);
        mem::swap(&mut self.reloaded, &mut old.reloaded);
        mem::swap(&mut self.tick.observers, &mut old.tick.observers);
        mem::swap(&mut self.tick.observers.arrivals, &mut old.tick.observers.arrivals);
        self.labeller = old.labeller.take();
        self.tick.passes_panics_on = old.tick.passes_panics_on;
        self.tick.observers.all_chosen().into_iter().for_each(|id| self.mark_chosen(id));
        self.review_everyone();
        old.closing.into_iter().for_each(|stop| self.close(stop));

        // A board that another live stage has would keep its own values.
        let (kept, recorder) = (mem::take(&mut old.boards.kept), old.recorder().cloned());
        drop(old);
        kept.values().for_each(|board| self.keep_board(board));
        self.set_recorder(recorder);
    }

    /// Takes agents again after a token has suspended all of them.
    pub(crate) fn reopen(&mut self) {
        self.tokens.poll(Waker::noop()).into_iter().for_each(|stop| self.close(stop));
        self.closing.take_if(|stop| *stop == Stop::Suspend);
        self.is_suspended = false;
    }

    /// The agents whose pause may have begun or ended since the last call, and those that have been
    /// told to pause. Both are in order.
    pub(crate) fn take_pause_notes(&mut self) -> [Vec<AgentId>; 2] {
        let PauseNotes { changed, told } = self.tick.observers.pauses.get_or_insert_default();
        [changed, told].map(|noted| {
            let mut agents = Vec::new();
            noted.take_into(&mut agents);
            agents
        })
    }

    /// Has the agent's next turn not wait for its interval.
    pub(crate) fn skip_interval(&mut self, id: AgentId) {
        let agent = self.get(id).ok().map(|it| &it.agent);
        if let Some(agent) = agent.filter(|agent| agent.clock().interval().is_some()) {
            agent.state.extras().wants_full_poll.set(true);
        }
    }

    /// The tree that the agent will be running once any switch, script or reload is over.
    pub(crate) fn lasting_tree(&self, id: AgentId) -> Option<Tree<A, W>> {
        Some(Tree::from_definition(self.get(id).ok()?.agent.lasting_tree().clone()))
    }
}
