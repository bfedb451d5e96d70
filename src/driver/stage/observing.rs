//! Observing, tracing and stepping a stage's agents.

use std::mem;
use std::time::Duration;

use super::Stage;
use crate::base::time::Time;
use crate::driver::agent::Agent;
use crate::driver::agent::controls::DebugFlags;
use crate::engine::context::tick::Tick;
use crate::engine::observe::observers::{Observer, ObserverId};
use crate::engine::observe::watchdog::Watchdog;
use crate::engine::state::tables::Stops;
use crate::model::node_id::NodeId;
use crate::model::outline::Outline;
use crate::{AgentId, NoSuchAgent, NodeRef};

/// A running node and its timers. Made by [`Stage::activity`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The node.
    pub node: NodeRef,
    /// What is left of its wait, time limit or the like, if it has one.
    pub time_left: Option<Duration>,
    /// If it is beneath a request to stop, how long it has until it is dropped.
    pub grace_left: Option<Duration>,
}

/// # Observing
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Adds an observer beside any others. It is not told of the starts that came before.
    #[doc(alias = "RunningActionChanged")]
    pub fn add_observer(&mut self, observer: Observer) -> ObserverId {
        observer.chosen().into_iter().flatten().for_each(|&id| self.mark_chosen(id));
        let id = self.tick.observers.add(observer);
        self.review_everyone();
        id
    }

    pub(super) fn mark_chosen(&mut self, id: AgentId) {
        if let Ok(it) = self.get_mut(id) {
            it.agent.instruct().debug.is_chosen = true;
        }
    }

    /// Drops an observer, and says whether it was there.
    pub fn remove_observer(&mut self, id: ObserverId) -> bool {
        let Some(observer) = self.tick.observers.remove(id) else { return false };
        for &id in observer.chosen().into_iter().flatten() {
            let is_chosen = self.tick.observers.have_chosen(id);
            let _ = self.set_debug_flags(id, |flags| flags.is_chosen = is_chosen);
        }
        self.review_everyone();
        true
    }

    /// Switches [`tracing`] on or off for one agent.
    ///
    /// Its events are logged at the debug level, and its nodes run in a span that has the fields
    /// `agent` and `node`, so the game's own lines carry both. The target is `arborway`.
    pub fn set_traced(&mut self, id: AgentId, is_traced: bool) -> Result<(), NoSuchAgent> {
        self.set_debug_flags(id, |flags| flags.is_traced = is_traced)
    }

    /// Has `watchdog` time every leaf, or with `None` stops that.
    pub fn set_watchdog(&mut self, watchdog: impl Into<Option<Watchdog>>) {
        self.tick.observers.watchdog = watchdog.into();
        self.review_everyone();
    }

    /// Lets an agent run for one more frame, and then [pauses](Self::pause) it.
    #[doc(alias = "step")]
    pub fn run_one_frame(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.set_debug_flags(id, |flags| flags.is_stepping = true)?;
        self.schedule.wake(id.index());
        self.resume(id)
    }

    #[doc(hidden)]
    pub fn step(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.run_one_frame(id)
    }

    /// The agent whose id displays as `{place}v…`, for people who type ids.
    #[cfg(feature = "inspector")]
    pub(crate) fn id_at(&self, place: usize) -> Option<AgentId> {
        self.slots.get(place).filter(|slot| slot.occupant().is_some()).map(|slot| slot.id(place))
    }

    /// Like [`running`](Self::running), with each node's timers.
    pub fn activity(&self, id: AgentId) -> Vec<Activity> {
        let Ok(agent) = self.get(id).map(|it| &it.agent) else { return Vec::new() };
        let now = agent.clock().read(self.tick.now);
        let left = |deadline: Time| (deadline != Time::NEVER).then(|| deadline.since(now).into());
        // For each tree on the way to a node, when the last node that was seen in it is dropped.
        let (mut all, mut drops) = (Vec::<Activity>::new(), Vec::<Option<Time>>::new());
        agent.visit_all_running(|tree, running| {
            let Some(node) = tree.shown(running) else { return };
            drops.truncate(tree.depth);
            let own = tree.tables.and_then(|it| earliest_drop(tree.outline, &it.stops, node.id));
            let dropped_at = own.into_iter().chain(drops.last().copied().flatten()).min();
            drops.push(dropped_at);
            let mut time_left = running.node().rule.deadline(running).and_then(left);
            // A helper reports its child's name, so the two are one.
            if let Some(helper) = all.pop_if(|last| last.node == node) {
                time_left = time_left.into_iter().chain(helper.time_left).min();
            }
            let grace_left = dropped_at.map(|time| left(time).unwrap_or(Duration::MAX));
            all.push(Activity { time_left, grace_left, node });
        });
        all
    }

    /// Tells observers of the agents that have been restored since the last tick or flush.
    pub(super) fn report_arrivals(&mut self) {
        for id in mem::take(&mut self.tick.observers.arrivals) {
            if let Ok(it) = self.get(id) {
                it.agent.report_arrival(id, &self.tick);
            }
        }
    }

    /// Pauses an agent, unless it is leaving.
    pub(super) fn hold(&mut self, id: AgentId, is_silent: bool) -> Result<(), NoSuchAgent> {
        let (agent, tick) = self.agent_and_tick(id)?;
        if !agent.is_leaving() {
            // It may have been resumed since its last turn, which moved its cues.
            if !agent.clock().is_paused() {
                agent.note_cues(id, tick);
            }
            agent.clock_mut().pause(tick.now);
            agent.report_pause(id, tick, is_silent);
            tick.observers.pauses.iter().for_each(|pauses| pauses.told.note(id));
            tick.tape.as_ref().inspect(|tape| tape.file());
        }
        Ok(())
    }

    fn set_debug_flags(
        &mut self,
        id: AgentId,
        change: impl FnOnce(&mut DebugFlags),
    ) -> Result<(), NoSuchAgent> {
        let (agent, tick) = self.agent_and_tick(id)?;
        change(&mut agent.instruct().debug);
        agent.forget_observers(tick);
        Ok(())
    }

    pub(super) fn review_everyone(&mut self) {
        let wants_everyone = self.tick.observers.want_everyone();
        if mem::replace(&mut self.tick.observes_all, wants_everyone) != wants_everyone {
            for it in self.slots.iter_mut().filter_map(|slot| slot.occupant_mut()) {
                it.agent.block.cells().header().set_plain(false);
                it.agent.forget_observers(&self.tick);
            }
        }
    }

    fn agent_and_tick(&mut self, id: AgentId) -> Result<(&mut Agent, &Tick), NoSuchAgent> {
        let agent = self.slots.get_mut(id.index()).and_then(|slot| slot.get_mut(id));
        Ok((&mut agent.ok_or(NoSuchAgent(id))?.agent, &self.tick))
    }
}

/// The first deadline of the stops that `node` is beneath.
fn earliest_drop(outline: &Outline, stops: &Stops, node: NodeId) -> Option<Time> {
    let own = stops.nodes.iter().filter(|(at, _)| outline.node(*at).span.contains(node));
    let is_above = |at| outline.node(at).span.descendants().contains(node);
    let inherited = stops.children.iter().filter(|(at, _)| is_above(*at));
    let all = own.chain(inherited).map(|(_, stopping)| stopping).chain(&stops.tree);
    all.map(|stopping| stopping.deadline).min()
}
