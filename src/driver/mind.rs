//! What a driver can tell an agent: to stop, and what to run next.

use std::mem;
use std::sync::Arc;
use std::task::{Context, Waker};

use super::duties::{Duties, Errand, Next};
use super::exit::{End, Ending};
use super::saving::mapping::Mapping;
use crate::SharedBoard;
use crate::base::time::{Nanos, Time};
use crate::engine::Protocol;
use crate::engine::definition::Definition;
use crate::engine::erased::ErasedRun;
use crate::engine::extras::Ledger;
use crate::engine::mind::{Head, Parts};
use crate::engine::saved::{Entry, Loader, Misfit};
use crate::engine::stop::Stop;
use crate::model::label::NodeId;

pub(super) type Mind = crate::engine::mind::Mind<Duties>;

impl Mind {
    pub(super) fn is_paused(&self) -> bool {
        self.existing_duties().is_some_and(|duties| duties.clock.is_paused())
    }

    /// Whether the agent is on its way out.
    pub(super) fn is_leaving(&self) -> bool {
        self.stop().is_some_and(|stop| stop != Stop::SWITCH)
    }

    /// The tree that the agent will be running once any switch, errand or reload is over.
    pub(super) fn lasting_tree(&self) -> &Arc<Definition> {
        let lasting = self.existing_duties().and_then(|duties| {
            let is_errand = |next: &&Next| {
                next.errand.is_some() || (next.start_at.is_some() && duties.errand.is_some())
            };
            let next = duties.next.as_ref().filter(|next| !is_errand(next)).map(|next| &next.tree);
            let home = duties.errand.as_ref().map(|errand| &errand.home);
            next.or(home).or(duties.reload.as_ref().map(|mapping| &mapping.tree))
        });
        lasting.unwrap_or(self.tree())
    }

    /// The parent of the agent's board.
    pub(super) fn shared_board(&self) -> Option<SharedBoard> {
        self.extras.get()?.board.get()?.parent()
    }

    /// Notes a stop for the next turn. Returns whether that changes anything.
    pub(super) fn order(&mut self, stop: Stop, now: Time) -> bool {
        let is_news = self.stop().is_none_or(|old| stop.rank() > old.rank());
        if is_news {
            self.set_stop(Some(stop));
            if let Some(duties) = self.existing_duties_mut() {
                duties.clock.resume(now);
            }
        }
        is_news
    }

    /// Shortens the grace period of the request that has been ordered.
    pub(super) fn hurry(&mut self, within: Nanos) {
        let known = &mut self.duties().within;
        *known = Some(known.map_or(within, |known| known.min(within)));
    }

    /// Stops the present tree, to go on with `next`. Returns `false` if the agent is leaving.
    pub(super) fn switch(&mut self, next: Next, now: Time) -> bool {
        if !self.is_leaving() {
            self.order(Stop::SWITCH, now);
            self.duties().clock.resume(now);
            self.duties().next = Some(next);
        }
        !self.is_leaving()
    }

    /// Notes the stops that tokens, or an errand that nobody awaits any more, have asked for.
    /// A driver calls it once before it advances the agent, so that no leaf sees half a stop.
    #[inline]
    pub(super) fn listen(&mut self, waker: &Waker, now: Time) {
        if let Some(duties) = self.existing_duties_mut() {
            if let Some(stop) = duties.tokens.poll(waker) {
                self.order(stop, now);
            }
            self.listen_to_errand(waker, now);
        }
    }

    pub(super) fn listen_to_errand(&mut self, waker: &Waker, now: Time) {
        let errand = self.existing_duties_mut().and_then(|duties| duties.errand.as_mut());
        let reply = errand.and_then(|errand| errand.reply.as_mut());
        if reply.is_some_and(|reply| reply.poll_closed(&mut Context::from_waker(waker)).is_ready())
        {
            self.order(Stop::SWITCH, now);
        }
    }

    /// The present tree is over. Moves on to the next if there is one, or else gives `end` back.
    #[cold]
    pub(super) fn carry_on(&mut self, end: End) -> Option<End> {
        let is_final =
            self.is_leaving() || matches!(end.ending, Ending::Panicked | Ending::Unsaveable);
        let Parts { head: Head { tree: present, extras }, duties: Some(duties), .. } = self.parts()
        else {
            return Some(end);
        };
        let (mut next, errand) = (duties.next.take(), duties.errand.take());
        if next.is_none() && errand.is_none() {
            return Some(end);
        }
        duties.within = None;
        let mut old = Ledger::default();
        if let Some(extras) = extras.get() {
            old = extras.ledger.take();
        }
        let (mut home, mut memory) = (Arc::clone(present), old.memory);

        if let Some(errand) = errand {
            // Starting at a node of the errand's own tree is still that errand.
            if !is_final && next.as_ref().is_some_and(|next| next.start_at.is_some()) {
                duties.errand = Some(errand);
            } else {
                let report = End { error: end.error.clone(), ..End::new(end.ending, end.outcome) };
                if let Some(reply) = errand.reply {
                    // The script may have stopped waiting.
                    let _ = reply.send(report.into_exit((), ()));
                }
                (home, memory) = (errand.home, errand.memory);
            }
        }
        if is_final {
            return Some(end);
        }

        let tree = next.as_ref().map_or(&home, |next| &next.tree).clone();
        if let Some(reply) = next.as_mut().and_then(|next| next.errand.take()) {
            let memory = mem::take(&mut memory);
            duties.errand = Some(Errand { home, memory, reply });
        } else if !Arc::ptr_eq(&tree, &home) {
            // A tree of the same name is an edit of the old one, as it would be to a restore.
            let is_edit = !memory.is_empty() && tree.outline.name == home.outline.name;
            let carry = || Mapping::between(&home, &tree).carry(memory.into_vec()).collect();
            memory = is_edit.then(carry).unwrap_or_default();
        }
        let start_at = next.and_then(|next| next.start_at);
        *self.parts().run = start_at.and_then(|node| start_at_node(&tree, node).ok()?);
        self.parts().head.tree = tree;
        self.set_stop(None);
        if !memory.is_empty() || self.run().is_some() {
            // An empty trail has the nodes on the way to `start_at` reported as they are entered.
            let trail = old.trail.map(|_| Default::default());
            self.extras().ledger.replace(Ledger { memory, trail, ..Ledger::default() });
        }
        None
    }
}

/// The state in which `node` is about to begin, and its ancestors are running it.
pub(super) fn start_at_node(tree: &Definition, node: NodeId) -> Result<ErasedRun, Misfit> {
    resume(tree, &[Entry { node, state: None }])
}

/// The state in which these nodes, sorted by id, are running.
pub(super) fn resume(tree: &Definition, entries: &[Entry<'_>]) -> Result<ErasedRun, Misfit> {
    if entries.is_empty() {
        return Ok(None);
    }
    let mut loader = Loader::new(entries);
    let run = tree.root.resume(&mut loader);
    loader.finish().map(|()| run)
}
