//! What a driver can tell an agent: to stop, and what to run next.

use std::mem;
use std::sync::Arc;
use std::task::{Context, Waker};

use super::controls::{HomeTree, NextTree};
use super::state::Agent;
use crate::base::time::{Nanos, Time};
use crate::driver::exit::End;
use crate::engine::build::tree::{Block, Definition};
use crate::engine::context::private_keys::Parting;
use crate::model::ending::Ending;
use crate::model::stop::Stop;
use crate::tree_state::mapping::{Mapping, start_at_node};
use crate::tree_state::tables::{put_marks, take_memory};

impl Agent {
    /// The tree that the agent will be running once any switch, temporary tree or reload is over.
    pub(in crate::driver) fn lasting_tree(&self) -> &Arc<Definition> {
        let lasting = self.instructions().and_then(|told| {
            let is_temporary = |next: &&NextTree| {
                next.script.is_some() || (next.start_at.is_some() && told.home.is_some())
            };
            let next = told.next.as_ref().filter(|next| !is_temporary(next)).map(|next| &next.tree);
            let home = told.home.as_ref().map(|home| &home.tree);
            next.or(home).or(told.reload.as_ref().map(|mapping| &mapping.tree))
        });
        lasting.unwrap_or(self.tree())
    }

    /// Notes a stop for the next turn. Returns whether that changes anything.
    pub(in crate::driver) fn order(&mut self, stop: Stop, now: Time) -> bool {
        let is_news = self.stop().is_none_or(|old| stop.rank() > old.rank());
        if is_news {
            self.set_stop(Some(stop));
            self.resume_clock(now);
        }
        is_news
    }

    /// Shortens the grace period of the request that has been ordered.
    pub(in crate::driver) fn hurry(&mut self, within: Nanos) {
        let known = &mut self.instruct().within;
        *known = Some(known.map_or(within, |known| known.min(within)));
    }

    /// Stops the present tree, to go on with `next`. Returns `false` if the agent is leaving.
    pub(in crate::driver) fn switch(&mut self, next: NextTree, now: Time) -> bool {
        if !self.is_leaving() {
            self.order(Stop::SWITCH, now);
            self.resume_clock(now);
            self.instruct().next = Some(next);
        }
        !self.is_leaving()
    }

    /// Notes the stops that tokens, or a script that has given up, have asked for. It comes before
    /// the agent's poll, so that no leaf sees half a stop.
    #[inline]
    pub(super) fn listen(&mut self, waker: &Waker, now: Time) {
        if let Some(controls) = &mut self.controls {
            if let Some(stop) = controls.tokens.poll(waker) {
                self.order(stop, now);
            }
            self.listen_to_script(waker, now);
        }
    }

    pub(super) fn listen_to_script(&mut self, waker: &Waker, now: Time) {
        let reply = self.instructions_mut().and_then(|told| told.home.as_mut()?.reply.as_mut());
        if reply.is_some_and(|reply| reply.poll_closed(&mut Context::from_waker(waker)).is_ready())
        {
            self.order(Stop::SWITCH, now);
        }
    }

    /// Unsets the private keys of `old` that must not show in `new`.
    pub(super) fn unset_private_keys(&self, old: &Definition, new: &Definition, parting: Parting) {
        if let Some(board) = self.state.existing_own_board() {
            old.tree.info.private_keys.unset_before(&new.tree.info.private_keys, parting, board);
        }
    }

    /// The present tree is over. Moves on to the next, if there is one, and then clears `ended`.
    pub(super) fn carry_on(&mut self, ended: &mut Option<End>) -> Option<()> {
        let end = ended.as_ref()?;
        let is_final =
            self.is_leaving() || matches!(end.ending, Ending::Panicked | Ending::Unsaveable);
        let told = self.instructions_mut().filter(|it| it.next.is_some() || it.home.is_some())?;
        let (mut next, way_back) = (told.next.take(), told.home.take());
        told.within = None;
        let tables = self.state.in_tables(|tables| Some(mem::take(tables))).unwrap_or_default();
        let was_observed = tables.started.is_some();
        let (mut home, mut memory) = (Arc::clone(self.tree()), take_memory(&self.block, tables));
        let left = Arc::clone(&home);

        if let Some(way_back) = way_back {
            // A start at one of the temporary tree's own nodes is still part of it.
            if !is_final && next.as_ref().is_some_and(|next| next.start_at.is_some()) {
                self.instruct().home = Some(way_back);
            } else {
                let report = End { error: end.error.clone(), ..End::new(end.ending, end.outcome) };
                if let Some(reply) = way_back.reply {
                    // The script may have stopped waiting.
                    let _ = reply.send(report.into_exit((), ()));
                }
                (home, memory) = (way_back.tree, way_back.memory);
            }
        }
        if is_final {
            return None;
        }
        *ended = None;

        let tree = next.as_ref().map_or(&home, |next| &next.tree).clone();
        let is_temporary = next.as_ref().is_some_and(|next| next.script.is_some());
        if !Arc::ptr_eq(&left, &home) {
            self.unset_private_keys(&left, &home, Parting::Replaced);
        }
        if !Arc::ptr_eq(&tree, &home) {
            let parting = match tree.outline().name == home.outline().name {
                _ if is_temporary => Parting::Interrupted,
                true => Parting::Edited,
                false => Parting::Replaced,
            };
            self.unset_private_keys(&home, &tree, parting);
        }
        if let Some(reply) = next.as_mut().and_then(|next| next.script.take()) {
            self.instruct().home =
                Some(HomeTree { tree: home, memory: mem::take(&mut memory), reply });
        } else if !Arc::ptr_eq(&tree, &home) {
            // A tree of the same name is an edit of the old one, as it would be to a restore.
            let is_edit = !memory.is_empty() && tree.outline().name == home.outline().name;
            let carry = || Mapping::between(&home, &tree).carry(memory.into_vec()).collect();
            memory = is_edit.then(carry).unwrap_or_default();
        }
        let begun = next.and_then(|next| start_at_node(&tree, next.start_at?).ok());
        if begun.is_some() {
            // A start is an order, which does not wait for the agent's interval.
            self.state.extras().wants_full_poll.set(true);
            if was_observed {
                // So the nodes on the way to the start are reported as they are entered.
                self.state.tables(|tables| tables.started = Some(Default::default()));
            }
        }
        self.block = begun.unwrap_or_else(|| Block::new(&tree));
        let memory = put_marks(&self.block, memory);
        if !memory.is_empty() {
            self.state.tables(|tables| tables.memory = memory);
        }
        Some(())
    }
}
