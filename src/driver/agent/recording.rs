//! What the recorder is told of an agent as a whole.

use super::state::Agent;
use crate::driver::exit::End;
use crate::engine::context::tick::Tick;
use crate::recording::step::{Beginning, Step, abridged};
use crate::{AgentId, Ending, Halt};

impl Agent {
    /// Its tree and the nodes that it is in, which no starts and ends have led to.
    pub(super) fn record_tree(&self, id: AgentId, tick: &Tick, beginning: Beginning) {
        if let Some(tape) = tick.tape_of(id) {
            tape.add(id, self.tree().outline(), &Step::Began(beginning));
            self.visit_all_running(|tree, node| {
                if tree.shown(node).is_some() {
                    tape.add(id, tree.outline, &Step::Running(node.id()));
                }
            });
        }
    }

    /// All that it has now, and from now on what happens to its boards and its mailbox.
    pub(in crate::driver) fn begin_recording(
        &self,
        id: AgentId,
        tick: &Tick,
        beginning: Beginning,
    ) {
        let Some(tape) = tick.tape_of(id) else { return };
        let has_past = tape.add_agent(id, tick.lifelong_ids.get(tick.origin, id));
        self.record_tree(id, tick, beginning);
        if self.clock().is_paused() {
            tape.add_plain(id, &Step::Paused(true));
        }
        let shared = self.state.shared_board();
        if shared.is_some() || has_past {
            tick.record_shared_board(id, shared.as_ref());
        }
        self.state.existing_own_board().inspect(|board| tick.record_own_board(id, board));
        self.state.existing_mailbox().inspect(|mailbox| tick.record_mailbox(id, mailbox));
    }
}

pub(in crate::driver) fn record_end(id: AgentId, tick: &Tick, end: &End) {
    let Some(tape) = tick.tape_of(id) else { return };
    // Other errors were recorded where they began.
    if let (Ending::Panicked | Ending::Unsaveable, Some(error)) = (end.ending, &end.error) {
        let node = error.node();
        tape.add(id, &node.outline, &Step::Error(node.id, &abridged(error.message())));
    }
    tape.add_plain(id, &Step::Left(end.ending, end.outcome));
    tape.note_gone(id, end.outcome == Err(Halt::Error));
}
