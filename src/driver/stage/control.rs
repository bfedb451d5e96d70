//! Stopping, pausing and redirecting whole agents.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Stage;
use crate::base::random::draw;
use crate::base::time::Nanos;
use crate::driver::agent::Agent;
use crate::driver::agent::controls::NextTree;
use crate::engine::build::tree::{Definition, Serial};
use crate::model::clock::Interval;
use crate::model::stop::Stop;
use crate::tree_state::mapping::Mapping;
use crate::{AgentId, NoSuchAgent, Tree};

/// # Stopping
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// RequestStop: asks the agent's running leaves to stop. It leaves once they have, or when the
    /// grace period is over.
    #[doc(alias = "RequestStop")]
    pub fn request_stop(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.stop(id, Stop::REQUEST)
    }

    /// Like [`request_stop`](Self::request_stop), with at most `grace` to wind down. It can bring
    /// the deadline of an earlier request forward, but never back.
    pub fn request_stop_within(&mut self, id: AgentId, grace: Duration) -> Result<(), NoSuchAgent> {
        self.stop(id, Stop::REQUEST)?;
        self.call(id)?.hurry(grace.into());
        Ok(())
    }

    /// ForceStop: drops the agent's tree, and runs no cleanup but `Drop`. It overrides a request.
    #[doc(alias = "ForceStop", alias = "despawn")]
    pub fn force_stop(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.stop(id, Stop::Force)
    }

    /// Drops the agent's tree silently, because it lives on elsewhere. No cleanup runs, `Drop`
    /// guards can [tell](crate::Cx::is_suspending), and its exit is
    /// [`Halt::Suspended`](crate::Halt::Suspended).
    pub fn suspend(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.stop(id, Stop::Suspend)
    }

    /// Asks every agent that is on the stage now to stop.
    pub fn request_stop_all(&mut self) {
        self.stop_all(Stop::REQUEST);
    }

    /// Forces every agent that is on the stage now to stop.
    pub fn force_stop_all(&mut self) {
        self.stop_all(Stop::Force);
    }

    /// Suspends every agent that is on the stage now.
    pub fn suspend_all(&mut self) {
        self.stop_all(Stop::Suspend);
    }

    /// Asks the agent to stop on the first tick after `token` is cancelled.
    pub fn request_stop_on(
        &mut self,
        id: AgentId,
        token: CancellationToken,
    ) -> Result<(), NoSuchAgent> {
        self.wake(id).map(|agent| agent.tokens().add(Stop::REQUEST, token))
    }

    /// Forces the agent to stop on the first tick after `token` is cancelled.
    pub fn force_stop_on(
        &mut self,
        id: AgentId,
        token: CancellationToken,
    ) -> Result<(), NoSuchAgent> {
        self.wake(id).map(|agent| agent.tokens().add(Stop::Force, token))
    }

    /// Once `token` is cancelled, asks every agent to stop, and any that is spawned later.
    pub fn request_stop_all_on(&mut self, token: CancellationToken) {
        self.tokens.add(Stop::REQUEST, token);
    }

    /// Once `token` is cancelled, forces every agent to stop, and any that is spawned later.
    pub fn force_stop_all_on(&mut self, token: CancellationToken) {
        self.tokens.add(Stop::Force, token);
    }

    /// Once `token` is cancelled, suspends every agent, and any that is spawned later.
    pub fn suspend_all_on(&mut self, token: CancellationToken) {
        self.tokens.add(Stop::Suspend, token);
    }
}

/// # Pacing and redirecting
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Stops polling the agent, and stops its clock, so that its timers stand still. A later stop or
    /// [switch](Self::switch_tree) ends the pause. A switch that is under way waits for the pause to
    /// end, but an agent that is leaving is not paused.
    ///
    /// A paused leaf keeps whatever it holds or is queued for, such as a lock.
    pub fn pause(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.hold(id, false)
    }

    /// Ends a pause.
    #[doc(alias = "wake")]
    pub fn resume(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        let now = self.tick.now;
        if self.get(id)?.agent.clock().is_paused() {
            self.wake(id)?.resume_clock(now);
            self.tick.observers.note_pause_change(id);
        }
        Ok(())
    }

    /// Whether the agent is on the stage and paused.
    pub fn is_paused(&self, id: AgentId) -> bool {
        self.get(id).is_ok_and(|it| it.agent.clock().is_paused())
    }

    /// Has the agent think only once in each `interval`, or with zero on every frame again. It is
    /// for agents that are far from any player.
    ///
    /// Agents' turns are spread over the interval. Stops, messages and [`recheck`](Self::recheck)
    /// do not wait for a turn; timers, keys and channels do. [`Cx::dt`](crate::Cx::dt) is the time
    /// since the last poll, or one interval after a longer sleep.
    #[doc(alias = "lod")]
    pub fn set_interval(&mut self, id: AgentId, interval: Duration) -> Result<(), NoSuchAgent> {
        let length = Nanos::from(interval);
        let known = self.get(id)?.agent.clock().interval();
        let old_length = known.map_or(Nanos::ZERO, |known| known.length);
        if old_length != length {
            let now = self.tick.now;
            let agent = self.wake(id)?;
            // With no interval nobody takes a mailbox's news, so it may be of a message long read.
            if old_length == Nanos::ZERO
                && let Some(mailbox) = agent.state.existing_mailbox()
                && mailbox.take_news()
                && mailbox.status().has_unread
            {
                agent.state.extras().wants_full_poll.set(true);
            }
            let clock = agent.clock_mut();
            // An agent that crosses the boundary must neither gain time nor lose it.
            let busy_since = known.map_or(Some(clock.read(now)), |known| known.busy_since);
            let phase = Nanos(draw(0, id.into()).checked_rem(length.0).unwrap_or(0));
            let is_needed = length > Nanos::ZERO || busy_since.is_some();
            clock.set_interval(is_needed.then_some(Interval { length, phase, busy_since }));
        }
        Ok(())
    }

    /// Has the agent's reactive nodes look again on the next tick, whatever their interval.
    pub fn recheck(&mut self, id: AgentId) -> Result<(), NoSuchAgent> {
        self.wake(id).map(|agent| agent.state.demand_recheck())
    }

    /// Asks the agent's tree to stop, and starts `tree` once it has.
    ///
    /// The agent keeps its id, data, board and messages. What its nodes remembered, such as
    /// cooldowns, is kept only if `tree` is the one that it was running, which makes this a restart.
    /// An agent that is already leaving still leaves.
    #[doc(alias = "restart")]
    pub fn switch_tree(&mut self, id: AgentId, tree: &Tree<A, W>) -> Result<(), NoSuchAgent> {
        let next = NextTree { tree: Arc::clone(&tree.definition), start_at: None, script: None };
        let now = self.tick.now;
        self.call(id)?.switch(next, now);
        Ok(())
    }

    #[doc(hidden)]
    pub fn switch(&mut self, id: AgentId, tree: &Tree<A, W>) -> Result<(), NoSuchAgent> {
        self.switch_tree(id, tree)
    }

    /// Hot reload: moves every agent whose tree has the name of `tree` on to `tree`. Returns how
    /// many there are.
    ///
    /// An agent whose running nodes all still exist carries on as it would after a restore. Any
    /// other is asked to stop, and then starts the new tree from the top.
    #[doc(alias = "hot_reload")]
    pub fn replace_tree(&mut self, tree: &Tree<A, W>) -> usize {
        let new = &tree.definition;
        self.reloaded.insert(new.outline().name.clone(), (Arc::downgrade(new), Serial::next()));
        let mut mappings = HashMap::new();
        let mut mapping_from = |old: &Arc<Definition>| {
            let is_replaced = old.outline().name == new.outline().name && !Arc::ptr_eq(old, new);
            // The old tree is held too, so that its address cannot be reused meanwhile.
            let make = || (Arc::clone(old), Arc::new(Mapping::between(old, new)));
            is_replaced
                .then(|| Arc::clone(&mappings.entry(Arc::as_ptr(old)).or_insert_with(make).1))
        };
        let mut moved = Vec::new();
        for (id, it) in self.iter_mut() {
            it.agent.replace_waiting_trees(&mut mapping_from);
            if it.agent.tree().outline().name == new.outline().name {
                let mapping = mapping_from(it.agent.tree());
                if mapping.is_some() {
                    moved.push(id);
                }
                if mapping.is_some() || it.agent.instructions().is_some() {
                    it.agent.instruct().reload = mapping;
                }
            }
        }
        moved.iter().for_each(|id| self.schedule.wake(id.index()));
        moved.len()
    }

    /// `tree`, or the one that a hot reload has put in its place since it was built.
    pub(crate) fn after_reloads(&self, tree: &Tree<A, W>) -> Tree<A, W> {
        let reload = self.reloaded.get(tree.name());
        let reload = reload.filter(|(_, when)| *when > tree.definition.tree.serial);
        let reloaded = reload.and_then(|(new, _)| new.upgrade());
        reloaded.map_or_else(|| tree.clone(), Tree::from_definition)
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    pub(super) fn stop(&mut self, id: AgentId, stop: Stop) -> Result<(), NoSuchAgent> {
        let now = self.tick.now;
        if self.get_mut(id)?.agent.order(stop, now) {
            self.schedule.called.insert(id.index());
        }
        Ok(())
    }

    pub(super) fn stop_all(&mut self, stop: Stop) {
        self.is_suspended |= stop == Stop::Suspend;
        for index in 0..self.slots.len() {
            let _ = self.stop(self.slots[index].id(index), stop);
        }
    }

    /// An agent, to leave an instruction with that comes before anyone's turn.
    pub(super) fn call(&mut self, id: AgentId) -> Result<&mut Agent, NoSuchAgent> {
        self.get(id)?;
        self.schedule.called.insert(id.index());
        self.tick.observers.note_pause_change(id);
        Ok(&mut self.get_mut(id)?.agent)
    }

    /// An agent, to leave something with that it should see on the next tick.
    fn wake(&mut self, id: AgentId) -> Result<&mut Agent, NoSuchAgent> {
        self.get(id)?;
        self.schedule.wake(id.index());
        Ok(&mut self.get_mut(id)?.agent)
    }
}
