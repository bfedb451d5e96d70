//! The events that are about an agent as a whole, which are told around its turn.

use std::mem;

use smallvec::SmallVec;

use super::controls::DebugFlags;
use super::polling::Due;
use super::state::{Agent, TurnStart};
use crate::base::unwind::catch;
use crate::base::wakers::Subscriber;
use crate::driver::exit::End;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::Loan;
use crate::engine::context::tick::Tick;
use crate::engine::context::turn::hook;
use crate::model::node_id::NodeId;
use crate::model::outline::Role;
use crate::model::stop::Stop;
use crate::recording::step::Step;
use crate::{AgentId, Event, EventKind, NodeRef};

#[derive(Default)]
struct Leaves {
    own: SmallVec<[NodeId; 4]>,
    in_subtrees: Vec<NodeRef>,
}

/// Each new leaf, with the one whose place it takes. They take those that have gone in order.
fn changes<'a, T>(
    before: &'a [T],
    after: &'a [T],
    has: fn(&[T], &T) -> bool,
) -> impl Iterator<Item = (&'a T, Option<&'a T>)> {
    let mut gone = before.iter().filter(move |leaf| !has(after, leaf));
    after.iter().filter(move |leaf| !has(before, leaf)).map(move |leaf| (leaf, gone.next()))
}

impl Agent {
    /// Gives the present tree its turn, and tells observers what that came to.
    pub(super) fn observed_turn(
        &mut self,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
    ) -> Option<NextPoll> {
        let (id, tick) = (start.id, loan.tick());
        let hooks = self.observer_hooks(tick);
        self.report_pause(id, tick, false);
        let mut before = Leaves::default();
        if hooks != 0 {
            let is_running = self.note_started();
            if is_running && self.stop() == Some(Stop::Suspend) {
                self.announce(id, tick, EventKind::Suspended, true);
            }
            before = self.reported_leaves();
        }
        let is_silent = self.instructions().is_some_and(|told| !told.silent.is_empty());

        tick.observers.wants_pause.set(false);
        let next = self.instructed_turn(loan, start, end, hooks);
        if hooks != 0 {
            tick.observers.release_thread();
            self.report_leaves(id, tick, &before, is_silent);
        }
        if next.is_some() && !tick.observers.never_pause {
            self.pause_if_wanted(start, tick);
        }
        next
    }

    /// A ForceStop, for a driver that is being dropped.
    pub(in crate::driver) fn drop_tree(
        &mut self,
        loan: &mut Loan<'_, '_>,
        id: AgentId,
        subscriber: Subscriber<'_>,
    ) -> Option<End> {
        self.order(Stop::Force, loan.tick().now);
        let start = TurnStart { id, subscriber, due: Due::Woken, is_frame: false };
        let mut end = None;
        self.observed_turn(loan, start, &mut end);
        end
    }

    fn debug_flags(&self) -> DebugFlags {
        self.instructions().map(|told| told.debug).unwrap_or_default()
    }

    /// Once nobody is looking, forgets what was reported.
    pub(in crate::driver) fn forget_observers(&mut self, tick: &Tick) {
        if self.observer_hooks(tick) == 0 {
            self.state.in_tables(|tables| tables.started.take());
        }
        self.controls.take_if(|controls| {
            controls.instructions.take_if(|instructions| instructions.is_blank());
            let is_bare = controls.instructions.is_none() && controls.tokens.is_empty();
            is_bare && controls.clock == Default::default()
        });
    }

    /// Reports a pause that has begun or ended since the last call.
    pub(in crate::driver) fn report_pause(&mut self, id: AgentId, tick: &Tick, silent: bool) {
        let is_paused = self.clock().is_paused();
        if self.debug_flags().was_paused != is_paused {
            self.instruct().debug.was_paused = is_paused;
            let kind = if is_paused { EventKind::Suspended } else { EventKind::Resumed };
            self.announce(id, tick, kind, silent);
            tick.tape_of(id).inspect(|tape| tape.add_plain(id, &Step::Paused(is_paused)));
            self.note_cues(id, tick);
            tick.observers.note_pause_change(id);
        }
    }

    pub(in crate::driver) fn report_arrival(&self, id: AgentId, tick: &Tick) {
        self.announce(id, tick, EventKind::Resumed, true);
    }

    fn observer_hooks(&self, tick: &Tick) -> u8 {
        let DebugFlags { is_chosen, is_traced, .. } = self.debug_flags();
        let when = |holds: bool, hook: u8| if holds { hook } else { 0 };
        when(tick.observes_all || is_chosen || is_traced, hook::OBSERVED)
            | when(is_traced, hook::TRACED)
            | when(tick.observers.watchdog.is_some(), hook::TIMED)
    }

    /// Takes the nodes that were running before anyone looked as reported. Says whether any are.
    fn note_started(&self) -> bool {
        self.state.tables(|tables| {
            let started = tables.started.get_or_insert_with(|| {
                let mut running = Vec::new();
                self.visit_running(|node| running.push((node.id(), ())));
                running.into_iter().collect()
            });
            !started.is_empty()
        })
    }

    fn reported_leaves(&self) -> Leaves {
        let own = self.state.tables(|tables| {
            let nodes = tables.started.iter().flat_map(|it| it.iter()).map(|(node, ())| node);
            nodes.filter(|&node| self.tree().outline().node(node).role == Role::Leaf).collect()
        });
        let mut in_subtrees = Vec::new();
        if self.state.has_other_trees() {
            self.visit_all_running(|tree, node| {
                let shown = (tree.depth > 0).then(|| tree.shown(node)).flatten();
                in_subtrees.extend(shown.filter(NodeRef::is_leaf));
            });
            in_subtrees.dedup();
        }
        Leaves { own, in_subtrees }
    }

    fn report_leaves(&self, id: AgentId, tick: &Tick, before: &Leaves, silent: bool) {
        let after = self.reported_leaves();
        let report =
            |leaf, from| self.announce_at(id, tick, leaf, EventKind::LeafChanged { from }, silent);
        let own = |&node: &NodeId| NodeRef::new(self.tree().outline(), node);
        for (leaf, from) in
            changes(&before.own, &after.own, |all, it| all.binary_search(it).is_ok())
        {
            report(own(leaf), from.map(own));
        }
        for (leaf, from) in changes(&before.in_subtrees, &after.in_subtrees, <[_]>::contains) {
            report(leaf.clone(), from.cloned());
        }
    }

    fn pause_if_wanted(&mut self, TurnStart { id, is_frame, .. }: TurnStart<'_>, tick: &Tick) {
        let stepping = self.instructions_mut().filter(|_| is_frame);
        let has_stepped = stepping.is_some_and(|it| mem::take(&mut it.debug.is_stepping));
        if (has_stepped || tick.observers.wants_pause.get()) && !self.is_leaving() {
            self.clock_mut().pause(tick.now);
            self.report_pause(id, tick, false);
        }
    }

    /// Tells of an event at the root.
    fn announce(&self, agent: AgentId, tick: &Tick, kind: EventKind, silent: bool) {
        if self.observer_hooks(tick) != 0 {
            let root = NodeRef::new(self.tree().outline(), NodeId::ROOT);
            self.announce_at(agent, tick, root, kind, silent);
        }
    }

    fn announce_at(
        &self,
        agent: AgentId,
        tick: &Tick,
        node: NodeRef,
        kind: EventKind,
        silent: bool,
    ) {
        let time = self.clock().read(tick.now).into();
        let event = Event { agent, frame: tick.frame, time, node, kind, silent };
        let is_traced = self.debug_flags().is_traced;
        // No poll is under way for a panic to end, and the driver's books must stay whole. The
        // panic hook has reported it.
        let _ = catch(|| tick.observers.tell(&event, is_traced));
    }
}
