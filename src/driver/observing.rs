//! The events that are about an agent as a whole, which are told around its turn.

use std::mem;

use smallvec::SmallVec;

use super::duties::Duties;
use super::mind::Mind;
use super::turn::{Advanced, Occasion};
use crate::base::time::Time;
use crate::base::unwind::catch;
use crate::engine::loan::Loan;
use crate::engine::scope::{Tick, hook};
use crate::engine::stop::Stop;
use crate::model::label::NodeId;
use crate::model::outline::Role;
use crate::{AgentId, Event, EventKind, NodeRef};

/// How one agent is being looked at. None of it is saved.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Scrutiny {
    /// Whether an observer has chosen it.
    pub(super) is_chosen: bool,
    pub(super) is_traced: bool,
    /// Whether it is to be paused after its next frame.
    pub(super) is_stepping: bool,
    /// Whether it was paused when observers last heard of it.
    was_paused: bool,
}

type Leaves = SmallVec<[NodeId; 4]>;

impl Mind {
    /// Gives the present tree its turn, and tells observers what that came to.
    pub(super) fn take_turn(&mut self, loan: Loan<'_>, occasion: Occasion<'_>) -> Advanced {
        let Occasion { id, tick, .. } = occasion;
        let hooks = self.observer_hooks(tick);
        self.report_pause(id, tick, false);
        let mut before = Leaves::new();
        if hooks != 0 {
            let is_running = self.begin_trail();
            if is_running && self.stop() == Some(Stop::Suspend) {
                self.announce(id, tick, NodeId::ROOT, EventKind::Suspended, true);
            }
            before = self.reported_leaves();
        }
        let is_silent = self.existing_duties().is_some_and(|duties| !duties.silent.is_empty());

        tick.observers.wants_pause.set(false);
        let advanced = self.turn::<true>(loan, occasion, hooks);
        if hooks != 0 {
            tick.observers.release_focus();
            self.report_leaves(id, tick, &before, is_silent);
        }
        if let Advanced::Sleeps(_) = advanced
            && !tick.observers.never_pause
        {
            self.pause_if_wanted(occasion);
        }
        advanced
    }

    pub(super) fn scrutiny(&self) -> Scrutiny {
        self.existing_duties().map(|duties| duties.scrutiny).unwrap_or_default()
    }

    /// Once nobody is looking, forgets what was reported and returns to the fast path.
    pub(super) fn relax(&mut self, tick: &Tick) {
        if self.observer_hooks(tick) == 0
            && let Some(extras) = self.extras.get()
        {
            extras.ledger.borrow_mut().trail = None;
        }
        if self.existing_duties().is_some_and(Duties::is_empty) {
            self.set_duties(None);
        }
    }

    /// Reports a pause that has begun or ended since the last call.
    pub(super) fn report_pause(&mut self, id: AgentId, tick: &Tick, silent: bool) {
        let Some(duties) = self.existing_duties_mut() else { return };
        let is_paused = duties.clock.is_paused();
        if mem::replace(&mut duties.scrutiny.was_paused, is_paused) != is_paused {
            let kind = if is_paused { EventKind::Suspended } else { EventKind::Resumed };
            self.announce(id, tick, NodeId::ROOT, kind, silent);
        }
    }

    pub(super) fn report_arrival(&self, id: AgentId, tick: &Tick) {
        self.announce(id, tick, NodeId::ROOT, EventKind::Resumed, true);
    }

    fn observer_hooks(&self, tick: &Tick) -> u8 {
        let Scrutiny { is_chosen, is_traced, .. } = self.scrutiny();
        let when = |holds: bool, hook: u8| if holds { hook } else { 0 };
        when(tick.observes_all || is_chosen || is_traced, hook::OBSERVED)
            | when(is_traced, hook::TRACED)
            | when(tick.observers.watchdog.is_some(), hook::TIMED)
    }

    /// Takes the nodes that were running before anyone looked as reported. Says whether any are.
    fn begin_trail(&self) -> bool {
        let mut ledger = self.extras().ledger.borrow_mut();
        let trail = ledger.trail.get_or_insert_with(|| {
            let mut running = Vec::new();
            self.survey(|node, _| running.push((node, ())));
            running.into_iter().collect()
        });
        !trail.is_empty()
    }

    fn reported_leaves(&self) -> Leaves {
        let ledger = self.extras().ledger.borrow();
        let nodes = ledger.trail.iter().flat_map(|trail| trail.iter()).map(|(node, ())| node);
        nodes.filter(|&node| self.tree().outline.node(node).role == Role::Leaf).collect()
    }

    /// Each new leaf takes the place of one that has gone, in order.
    fn report_leaves(&self, id: AgentId, tick: &Tick, before: &[NodeId], silent: bool) {
        let after = self.reported_leaves();
        let mut gone = before.iter().filter(|leaf| after.binary_search(leaf).is_err());
        for &leaf in after.iter().filter(|leaf| before.binary_search(leaf).is_err()) {
            let from = gone.next().map(|&from| NodeRef::new(&self.tree().outline, from));
            self.announce(id, tick, leaf, EventKind::LeafChanged { from }, silent);
        }
    }

    fn pause_if_wanted(&mut self, Occasion { id, tick, is_frame, .. }: Occasion<'_>) {
        let stepping = self.existing_duties_mut().filter(|_| is_frame);
        let has_stepped = stepping.is_some_and(|it| mem::take(&mut it.scrutiny.is_stepping));
        if (has_stepped || tick.observers.wants_pause.get()) && !self.is_leaving() {
            self.duties().clock.pause(tick.now);
            self.report_pause(id, tick, false);
        }
    }

    fn announce(&self, agent: AgentId, tick: &Tick, node: NodeId, kind: EventKind, silent: bool) {
        if self.observer_hooks(tick) == 0 {
            return;
        }
        let (time, node) = (self.now(tick).into(), NodeRef::new(&self.tree().outline, node));
        let event = Event { agent, frame: tick.frame, time, node, kind, silent };
        let is_traced = self.scrutiny().is_traced;
        // No poll is under way for a panic to end, and the driver's books must stay whole. The
        // panic hook has reported it.
        let _ = catch(|| tick.observers.tell(&event, is_traced));
    }

    /// The agent's own clock.
    pub(super) fn now(&self, tick: &Tick) -> Time {
        self.existing_duties().map_or(tick.now, |duties| duties.clock.read(tick.now))
    }
}
