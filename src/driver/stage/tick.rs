//! Stepping a stage.

use std::collections::BTreeSet;
use std::mem;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::Stage;
use super::cast::Slot;
use super::sweep::Interruption;
use crate::driver::exit::{End, Ending};
use crate::driver::turn::Occasion;
use crate::engine::budget::without_budget;
use crate::engine::extras::Family;
use crate::engine::host::Call;
use crate::engine::loan::Loan;
use crate::engine::stop::Stop;
use crate::{AgentId, Halt, Outcome, SnapshotError, StopCause};

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Moves the clock on by `dt` and runs one frame.
    ///
    /// First come the calls of [handles](Self::handle), then the agents that have been given a stop
    /// or another order, and then all that are due, each group in the order of their ids. An agent
    /// that is woken during the tick is polled in it if its turn is still to come.
    ///
    /// # Panics
    ///
    /// Only if a leaf panics and the stage [passes that on](Self::set_propagate_panics). The stage can
    /// still be used, and the agents that missed their turn get it on the next tick.
    pub fn tick(&mut self, world: &mut W, dt: Duration) {
        without_budget(|| {
            self.take_instructions(world);
            let began = Instant::now();
            self.tick.dt = dt.into();
            self.tick.now = self.tick.now.advanced(self.tick.dt);
            self.tick.frame = self.frames;
            self.frames = self.frames.wrapping_add(1);
            self.schedule.begin_tick(self.tick.now);

            self.report_arrivals();
            self.serve_calls(world, true);
            let mut from = 0;
            loop {
                self.schedule.take_wakes(from);
                let mut end = None;
                let Some((index, interruption)) = self.sweep(world, &mut end) else { break };
                from = index + 1;
                match interruption {
                    Interruption::Woken => continue,
                    Interruption::Instructed => end = self.poll_one(index, world, true),
                    Interruption::Aftermath => {}
                }
                self.conclude(index, end);
                self.serve_calls(world, true);
            }
            self.figures.note_tick(self.schedule.polls, began.elapsed());
        });
    }

    /// Carries out the stops and orders given since the last tick, without moving the clock or
    /// polling anyone else. What is stopped and needs no time to wind down has left by the end.
    pub fn flush(&mut self, world: &mut W) {
        without_budget(|| {
            self.take_instructions(world);
            self.report_arrivals();
            self.serve_calls(world, false);
        });
    }

    /// Ends one agent at once, between ticks, and advances nobody else.
    pub(in crate::driver) fn end_unsaveable(
        &mut self,
        id: AgentId,
        world: &mut W,
        cause: SnapshotError,
    ) {
        let Ok(agent) = self.get_mut(id) else { return };
        agent.mind.duties().unsaveable = Some(Box::new(cause));
        let end = self.poll_one(id.index(), world, false);
        self.conclude(id.index(), end);
    }

    fn take_instructions(&mut self, world: &mut W) {
        self.serve_handles(world);
        if let Some(stop) = self.tokens.poll(Waker::noop()) {
            self.closing =
                [self.closing, Some(stop)].into_iter().flatten().max_by_key(|stop| stop.rank());
            self.stop_all(stop);
        }
        // After the handles, whose calls may take snapshots of what came before.
        self.tick.mark = self.tick.mark.wrapping_add(1);
    }

    #[inline(never)]
    fn serve_calls(&mut self, world: &mut W, is_frame: bool) {
        while let Some(index) = self.schedule.called.pop_first() {
            if is_frame {
                self.schedule.spend_turn(index);
            }
            let end = self.poll_one(index, world, is_frame);
            self.conclude(index, end);
        }
    }

    /// Does what is left to do after an agent's poll.
    #[inline]
    fn conclude(&mut self, index: usize, end: Option<End>) {
        let slot = &self.slots[index];
        let may_own = slot.agent().is_some_and(|agent| agent.mind.extras.get().is_some());
        let id = slot.id(index);
        if may_own || self.post.has_mail.get() {
            self.follow_up(id);
        }
        if let Some(end) = end {
            self.remove(id, end);
        }
    }

    /// Does what the agent's leaves asked for, and hands its stop on to the agents that it owns.
    #[inline(never)]
    fn follow_up(&mut self, id: AgentId) {
        if self.post.has_mail.replace(false) {
            let mut births = mem::take(&mut self.post.desk.get_mut().births);
            births.drain(..).for_each(|(id, agent)| self.place(id, agent));
            let mut calls = mem::take(&mut self.post.desk.get_mut().calls);
            calls.drain(..).for_each(|call| self.carry_out(call));
            let desk = self.post.desk.get_mut();
            (desk.births, desk.calls) = (births, calls);
        }
        if let Ok(agent) = self.get(id)
            && agent.mind.is_leaving()
        {
            let owned = agent.mind.in_family(|family| family.owned.clone());
            self.stop_owned(owned.unwrap_or_default(), agent.mind.stop());
        }
    }

    pub(super) fn carry_out(&mut self, call: Call) {
        // A call about an agent that has left is no mistake.
        let _ = match call {
            Call::RequestStop(id) => self.stop(id, Stop::REQUEST),
            Call::ForceStop(id) => self.stop(id, Stop::Force),
            Call::ShareBoard(id, shared) => self.share_board(id, shared.as_ref()),
            Call::AdmitBoard(_, shared) => return self.boards.admit(&shared),
            Call::SetInterval(id, interval) => self.set_interval(id, interval),
        };
    }

    fn stop_owned(&mut self, owned: BTreeSet<AgentId>, owners_stop: Option<Stop>) {
        let stop = match owners_stop {
            Some(stop @ (Stop::Force | Stop::Suspend)) => stop,
            _ => Stop::Request(StopCause::Owner),
        };
        for id in owned {
            let _ = self.stop(id, stop);
        }
    }

    #[inline(never)]
    fn remove(&mut self, id: AgentId, mut end: End) {
        let slot = &mut self.slots[id.index()];
        let Some(agent) = slot.empty() else { return };
        let desk = self.post.desk.get_mut();
        if slot.is_vacant() {
            desk.vacant.insert(id.index());
        }
        self.len -= 1;
        self.figures.panics += u64::from(end.ending == Ending::Panicked);
        self.schedule.clear(id.index());

        if !desk.exit_watchers.is_empty() {
            for watcher in desk.exit_watchers.remove(&id).unwrap_or_default() {
                let _ = watcher.send(end.outcome);
            }
        }
        if let Some(family) = agent.mind.extras.get().and_then(|extras| extras.family.take()) {
            let stop = agent.mind.stop().filter(|_| end.ending != Ending::Finished);
            self.tell_family(id, *family, end.outcome, stop);
        }

        let panic = end.panic.take();
        self.exits.push((id, end.into_exit(agent.data, ())));
        if let Some(panic) = panic {
            panic.resume();
        }
    }

    /// The agent has left, under `stop` if any.
    fn tell_family(&mut self, id: AgentId, family: Family, outcome: Outcome, stop: Option<Stop>) {
        if let Some(Ok(owner)) = family.owner.map(|owner| self.get(owner)) {
            owner.mind.extras().family(|family| family.note_departure(id, outcome));
        }
        self.stop_owned(family.owned, stop);
    }

    /// Frees the slot of an agent that could not be restored, as if it had ended with an error.
    pub(in crate::driver) fn leave_out(&mut self, id: AgentId, family: Family) {
        let slot = &mut self.slots[id.index()];
        *slot = Slot::after(id.generation);
        if slot.is_vacant() {
            self.post.desk.get_mut().vacant.insert(id.index());
        }
        self.tell_family(id, family, Err(Halt::Error), None);
    }
}

impl<A: 'static, W: 'static> Drop for Stage<A, W> {
    fn drop(&mut self) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let id = slot.id(index);
            if let Some(agent) = slot.agent_mut() {
                let occasion =
                    Occasion { id, tick: &self.tick, waker: Waker::noop(), is_frame: false };
                agent.mind.order(Stop::Force, self.tick.now);
                agent.mind.take_turn(Loan::empty(), occasion);
            }
        }
    }
}
