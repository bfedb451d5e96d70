//! Recording what happens to boards and mailboxes, which anyone can reach from any thread.

use std::sync::Arc;

use super::scope::{reveal, with_current};
use super::tick::Tick;
use crate::board::{Encoded, KeyListener};
use crate::engine::state::agent::AgentState;
use crate::mailbox::{MailListener, Post};
use crate::recording::boards::BoardLease;
use crate::recording::recorder::Link;
use crate::recording::step::{KeyWrite, MAX_BOARDS, Step, Value, Writer, cut};
use crate::recording::store::Owner;
use crate::recording::tape::Tape;
use crate::{AgentId, Board, Mailbox, SharedBoard};

struct Listener {
    link: Link,
    owner: Owner,
    _lease: Option<BoardLease>,
}

/// Runs `work` with the stage's tape and the agent whose turn it is, if this thread is in a turn on
/// that stage. The tape keeps things in their order, and takes no lock.
fn in_turn(link: &Link, work: impl FnOnce(Option<(&Tape, AgentId)>)) {
    reveal(|| {
        with_current(|scope| {
            let turn =
                scope.and_then(|scope| Some((scope.tick.tape.as_deref()?, scope.agent().id)));
            work(turn.filter(|(tape, _)| tape.link == *link));
        });
    });
}

impl KeyListener for Listener {
    fn is_listening(&self) -> bool {
        self.link.is_live()
    }

    fn recording(&self) -> (usize, u64) {
        self.link.number()
    }

    fn hear(&self, key: &str, value: Option<&Encoded>, is_change: bool, number: u64) {
        let (key, value) = (cut(key), value.map(|value| Value::of(value.as_ref())));
        let write =
            KeyWrite { by: if is_change { Writer::Game } else { Writer::Nobody }, number, value };
        in_turn(&self.link, |turn| match turn {
            Some((tape, actor)) => tape.add_write(actor, self.owner, key, write),
            None => self.link.add_write(self.owner, key, &write),
        });
    }
}

struct MailboxListener(Link, AgentId);

impl MailListener for MailboxListener {
    fn is_listening(&self) -> bool {
        self.0.is_live()
    }

    fn hear(&self, topic: &str, post: Post<'_>) {
        let (Self(link, owner), topic) = (self, cut(topic));
        in_turn(link, |turn| {
            let from = turn.map(|(_, sender)| sender.into());
            let step = match post {
                Post::Sent { message, was_refused } => {
                    Step::Message { topic, value: Value::of(message), from, was_refused }
                }
                Post::Read => Step::Read(topic),
                Post::Discarded => Step::Discarded(topic),
            };
            match turn {
                Some((tape, actor)) => tape.add_aside(actor, *owner, &step),
                None => link.add_plain(*owner, &step),
            }
        });
    }
}

impl Tick {
    #[inline]
    pub(crate) fn tape_of(&self, agent: AgentId) -> Option<&Tape> {
        self.tape.as_deref().filter(|tape| tape.covers(agent))
    }

    /// An agent's mailbox, which is made on first need.
    pub(crate) fn mailbox_of<'a>(&self, agent: AgentId, state: &'a AgentState) -> &'a Mailbox {
        state.mailbox(|mailbox| self.record_mailbox(agent, mailbox))
    }

    pub(crate) fn record_mailbox(&self, agent: AgentId, mailbox: &Mailbox) {
        if let Some(tape) = self.tape_of(agent) {
            mailbox.set_listener(Box::new(MailboxListener(tape.link.clone(), agent)));
        }
    }

    pub(crate) fn record_own_board(&self, agent: AgentId, board: &Board) {
        if let Some(tape) = self.tape_of(agent) {
            let owner = Owner::Agent(agent);
            board.add_listener(Arc::new(Listener { link: tape.link.clone(), owner, _lease: None }));
        }
    }

    /// The agent's own board has this parent from now on.
    pub(crate) fn record_shared_board(&self, agent: AgentId, parent: Option<&SharedBoard>) {
        let Some(tape) = self.tape_of(agent) else { return };
        let id_of = |board: SharedBoard| {
            let (id, lease) = tape.boards.id_of(&board, &tape.link)?;
            if lease.is_some() {
                let (link, owner) = (tape.link.clone(), Owner::Board(id));
                board.add_listener(Arc::new(Listener { link, owner, _lease: lease }));
            }
            Some(id)
        };
        let line = parent.into_iter().flat_map(SharedBoard::lineage).take(MAX_BOARDS);
        tape.add_plain(agent, &Step::Boards(line.filter_map(id_of).collect()));
    }
}
