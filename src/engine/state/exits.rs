//! The exits that an agent awaits, which it must not miss while its futures are being made anew.
//!
//! For each, the agent has a watch of its own beside those of its futures. A restore or a reload
//! turns the futures into *claims*, and a future that asks for the same exit takes one up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot::error::TryRecvError;
use tokio::sync::oneshot::{self, Receiver, Sender};

use crate::{AgentId, Outcome};

#[derive(Default)]
pub(crate) struct AwaitedExits {
    exits: BTreeMap<AgentId, Exit>,
    /// Whether the agent has asked for any exit since the claims were made. Those that are left are
    /// then taken to be unwanted, so that they do not pile up from one restore to the next.
    has_asked: bool,
}

#[derive(Default)]
struct Exit {
    watch: Option<Receiver<Outcome>>,
    outcome: Option<Outcome>,
    futures: u32,
    claims: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedExit {
    id: AgentId,
    /// Set if that agent has left.
    outcome: Option<Outcome>,
    claims: u32,
}

impl Exit {
    /// Takes in what the watch has heard. It is closed with no outcome if the agent was not there.
    fn listen(&mut self) {
        match self.watch.as_mut().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => {}
            Some(heard) => (self.watch, self.outcome) = (None, heard.ok()),
        }
    }

    /// Gives the other end of a new watch, if it needs one.
    fn renew(&mut self) -> Option<Sender<Outcome>> {
        (self.watch.is_none() && self.outcome.is_none()).then(|| {
            let (reply, watch) = oneshot::channel();
            self.watch = Some(watch);
            reply
        })
    }
}

impl AwaitedExits {
    /// A future begins to await this exit. Gives the outcome if it has a claim to one, and the
    /// agent's own watch if the driver has yet to be given that.
    pub(crate) fn begin(&mut self, id: AgentId) -> (Option<Outcome>, Option<Sender<Outcome>>) {
        self.has_asked = true;
        let exit = self.exits.entry(id).or_default();
        exit.listen();
        let claimed = exit.outcome.filter(|_| exit.claims > 0);
        (exit.futures, exit.claims) =
            (exit.futures.saturating_add(1), exit.claims.saturating_sub(1));
        (claimed, exit.renew())
    }

    /// A future has ended or been dropped. If that was silent, another may come in its place.
    pub(crate) fn end(&mut self, id: AgentId, is_silent: bool) {
        if is_silent && std::mem::take(&mut self.has_asked) {
            self.exits.values_mut().for_each(|exit| exit.claims = 0);
            self.exits.retain(|_, exit| exit.futures > 0);
        }
        // There is none if the future has strayed from another agent.
        let Some(exit) = self.exits.get_mut(&id) else { return };
        exit.futures = exit.futures.saturating_sub(1);
        exit.claims = exit.claims.saturating_add(is_silent.into());
        if (exit.futures, exit.claims) == (0, 0) {
            self.exits.remove(&id);
        }
    }

    pub(crate) fn save(&mut self) -> Vec<SavedExit> {
        let saved = self.exits.iter_mut().filter_map(|(&id, exit)| {
            exit.listen();
            let claims = exit.futures.saturating_add(if self.has_asked { 0 } else { exit.claims });
            let is_wanted = claims > 0 && (exit.watch.is_some() || exit.outcome.is_some());
            is_wanted.then_some(SavedExit { id, outcome: exit.outcome, claims })
        });
        saved.collect()
    }

    /// Those that are still to come are not heard until they are [watched](Self::watch_again).
    pub(crate) fn load(saved: Vec<SavedExit>) -> Self {
        let exits = saved.into_iter().map(|SavedExit { id, outcome, claims }| {
            (id.renamed(), Exit { outcome, claims, ..Exit::default() })
        });
        Self { exits: exits.collect(), has_asked: false }
    }

    /// Has `watch` see to the exits that are still to come. `new_id` gives those agents' ids after a
    /// restore, or `None` for one that was left behind.
    pub(crate) fn watch_again(
        &mut self,
        new_id: impl Fn(AgentId) -> Option<AgentId>,
        mut watch: impl FnMut(AgentId, Sender<Outcome>),
    ) {
        let to_come: Vec<_> = self.exits.extract_if(.., |_, exit| exit.outcome.is_none()).collect();
        for (old, mut exit) in to_come {
            if let Some((id, reply)) = new_id(old).zip(exit.renew()) {
                watch(id, reply);
                self.exits.insert(id, exit);
            }
        }
    }
}
