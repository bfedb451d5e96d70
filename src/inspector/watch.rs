//! Agents that have an observer: for a caller that asks for events, or to wait for the next leaf.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex};

use super::any_stage::AnyStage;
use super::lease::Lease;
use crate::base::lock;
use crate::observe::{Observer, ObserverId};
use crate::{AgentId, Event, EventKind, Stage};

const MAX_WATCHES: usize = 32;
const MAX_EVENTS: usize = 1024;

/// What an observer keeps for one agent.
#[derive(Default)]
pub(super) struct AgentLog {
    events: VecDeque<Event>,
    /// How many there have been.
    pub(super) count: u64,
    breaks_at_next_leaf: bool,
    /// Counts its observers. Only the last is heard, since a replaced stage may linger.
    observers: u64,
}

impl AgentLog {
    /// Says whether to pause the agent.
    fn note(&mut self, event: &Event) -> bool {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event.clone());
        self.count += 1;
        event.kind == EventKind::Started
            && event.node.is_leaf()
            && mem::take(&mut self.breaks_at_next_leaf)
    }

    /// The events after the first `seen`, as far as they are kept.
    pub(super) fn after(&self, seen: u64) -> Vec<Event> {
        let missed = self.count.checked_sub(seen).and_then(|missed| missed.try_into().ok());
        let first = self.events.len().saturating_sub(missed.unwrap_or(usize::MAX));
        self.events.range(first..).cloned().collect()
    }
}

struct AgentWatch {
    log: Arc<Mutex<AgentLog>>,
    observer: ObserverId,
    lease: Lease,
}

#[derive(Default)]
pub(super) struct Watches {
    by_agent: BTreeMap<AgentId, AgentWatch>,
}

impl Watches {
    /// The agent's log, begun if need be. It can be read for a while after the agent has left.
    pub(super) fn renew<A: Send + 'static, W: 'static>(
        &mut self,
        any_stage: &mut dyn AnyStage<A, W>,
        id: AgentId,
    ) -> Option<Arc<Mutex<AgentLog>>> {
        if !self.by_agent.contains_key(&id) {
            any_stage.stage_of(id).agent(id)?;
            self.make_room(any_stage);
            let log = Arc::default();
            let observer = observe(any_stage.stage_of(id), id, &log);
            self.by_agent.insert(id, AgentWatch { log, observer, lease: Lease::new() });
        }
        let watch = self.by_agent.get_mut(&id)?;
        watch.lease.renew();
        Some(Arc::clone(&watch.log))
    }

    pub(super) fn break_at_next_leaf(&self, id: AgentId, is_on: bool) {
        self.by_agent.get(&id).inspect(|watch| lock(&watch.log).breaks_at_next_leaf = is_on);
    }

    /// Renews a watch that has yet to see the next leaf.
    pub(super) fn keep_if_waiting(&mut self, id: AgentId) {
        let watch = self.by_agent.get_mut(&id).filter(|it| lock(&it.log).breaks_at_next_leaf);
        watch.into_iter().for_each(|watch| watch.lease.renew());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_agent.is_empty()
    }

    pub(super) fn move_to<A: Send + 'static, W: 'static>(
        &mut self,
        any_stage: &mut dyn AnyStage<A, W>,
    ) {
        for (&id, watch) in &mut self.by_agent {
            let stage = any_stage.stage_of(id);
            stage.remove_observer(watch.observer);
            watch.observer = observe(stage, id, &watch.log);
        }
    }

    fn make_room<A: Send + 'static, W: 'static>(&mut self, any_stage: &mut dyn AnyStage<A, W>) {
        if self.by_agent.len() == MAX_WATCHES
            && let Some((&id, oldest)) = self.by_agent.iter().min_by_key(|(_, watch)| watch.lease)
        {
            any_stage.stage_of(id).remove_observer(oldest.observer);
            self.by_agent.remove(&id);
        }
    }

    /// Gives the observers to remove.
    pub(super) fn expire(&mut self) -> Vec<(AgentId, ObserverId)> {
        let expired = self.by_agent.extract_if(.., |_, watch| watch.lease.is_over());
        expired.map(|(id, watch)| (id, watch.observer)).collect()
    }
}

fn observe<A: Send + 'static, W: 'static>(
    stage: &mut Stage<A, W>,
    id: AgentId,
    log: &Arc<Mutex<AgentLog>>,
) -> ObserverId {
    let log = Arc::clone(log);
    lock(&log).observers += 1;
    let own = lock(&log).observers;
    let note = move |event: &Event| {
        let mut log = lock(&log);
        log.observers == own && log.note(event)
    };
    stage.add_observer(Observer::pausing(note).of([id]))
}
