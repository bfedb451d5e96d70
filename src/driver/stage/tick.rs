//! Stepping a stage.

use std::collections::BTreeSet;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::Stage;
use super::slots::{Occupant, Slot};
use crate::base::unwind::catch;
use crate::base::wakers::Subscriber;
use crate::driver::agent::record_end;
use crate::driver::exit::End;
use crate::engine::context::budget::without_budget;
use crate::engine::context::host::Call;
use crate::engine::context::scope::IdleScope;
use crate::model::ending::Ending;
use crate::model::family::Family;
use crate::model::stop::Stop;
use crate::{AgentId, Halt, Outcome, StopCause};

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
            self.tick.tape.as_ref().inspect(|tape| tape.begin_frame(self.frames, self.now()));
            self.shrink();
            self.schedule.begin_tick(self.tick.now);

            self.report_arrivals();
            self.serve_calls(world, true);
            let mut from = 0;
            loop {
                self.schedule.take_wakes(from);
                let Some((index, end)) = self.poll_due(world) else { break };
                from = index + 1;
                self.conclude(index, end);
                self.serve_calls(world, true);
            }
            self.finish_recording();
            self.tick.cue_changes.take_into(&mut self.cue_changes);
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
            self.finish_recording();
        });
    }

    fn take_instructions(&mut self, world: &mut W) {
        self.serve_handles(world);
        self.tokens.poll(Waker::noop()).into_iter().for_each(|stop| self.close(stop));
        // After the handles, whose calls may take snapshots of what came before.
        self.tick.mark = self.tick.mark.wrapping_add(1);
    }

    /// Stops every agent, and any that comes later.
    pub(super) fn close(&mut self, stop: Stop) {
        self.closing = Some(stop.stronger(self.closing));
        self.stop_all(stop);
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
    pub(super) fn conclude(&mut self, index: usize, end: Option<End>) {
        let id = self.slots[index].id(index);
        if self.requests.any.replace(false) {
            self.serve_requests();
        }
        if let Ok(Occupant { agent, .. }) = self.get(id)
            && agent.is_leaving()
            && let Some(owned) = agent.state.in_family(|family| family.owned.clone())
        {
            self.stop_owned(owned, agent.stop());
        }
        if let Some(end) = end {
            self.remove(id, end);
        }
    }

    /// Does what the agent's leaves asked for.
    #[inline(never)]
    fn serve_requests(&mut self) {
        let (mut spawns, mut calls) = (self.requests.spawns.take(), self.requests.calls.take());
        spawns.drain(..).for_each(|(id, agent, data)| self.place(id, agent, data));
        calls.drain(..).for_each(|call| self.carry_out(call));
        (self.requests.spawns, self.requests.calls) = (spawns.into(), calls.into());
    }

    pub(in crate::driver) fn carry_out(&mut self, call: Call) {
        // A call about an agent that has left is no mistake.
        let _ = match call {
            Call::RequestStop(id) => self.stop(id, Stop::REQUEST),
            Call::ForceStop(id) => self.stop(id, Stop::Force),
            Call::ShareBoard(id, shared) => self.share_board(id, shared.as_ref()),
            Call::AdmitBoard(id, shared) => return self.admit_board(id, &shared),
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
        self.record_label(id);
        let Some(Occupant { mut agent, data, .. }) = self.slots[id.index()].empty() else { return };
        agent.leave(&mut end, &self.tick);
        record_end(id, &self.tick, &end);
        self.free_slot(id.index());
        self.len -= 1;
        self.tick.lifelong_ids.note_exit(id);
        self.figures.panics += u64::from(end.ending == Ending::Panicked);
        self.schedule.clear(id.index());

        self.requests.exit_watchers.get_mut().tell(id, Some(end.outcome));
        if let Some(family) = agent.state.in_lasting(|lasting| lasting.family.take()) {
            let stop = agent.stop().filter(|_| end.ending != Ending::Finished);
            self.tell_family(id, family, end.outcome, stop);
        }
        // Its board and memory hold users' values. The panic hook reports a `Drop` that panics.
        let _ = catch(|| drop(agent));

        let panic = end.panic.take();
        self.exits.push((id, end.into_exit(data, ())));
        if let Some(panic) = panic {
            panic.resume();
        }
    }

    /// The agent has left, under `stop` if any.
    fn tell_family(&mut self, id: AgentId, family: Family, outcome: Outcome, stop: Option<Stop>) {
        if let Some(Ok(owner)) = family.owner.map(|owner| self.get(owner)) {
            owner.agent.state.family(|family| family.note_departure(id, outcome));
        }
        self.stop_owned(family.owned, stop);
    }

    /// Frees the slot of an agent that could not be restored, as if it had ended with an error.
    pub(in crate::driver) fn leave_out(&mut self, id: AgentId, family: Family) {
        self.slots[id.index()] = Slot::after(id.generation);
        self.free_slot(id.index());
        self.tell_family(id, family, Err(Halt::Error), None);
    }
}

impl<A: 'static, W: 'static> Drop for Stage<A, W> {
    fn drop(&mut self) {
        let mut scope = IdleScope::without_world(&self.tick);
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let (id, waker) = (slot.id(index), self.schedule.wakers.waker(index));
            if let Some(Occupant { agent, data, .. }) = slot.occupant_mut() {
                let end = agent.drop_tree(&mut scope.lend(data), id, Subscriber::Slot(&waker));
                end.inspect(|end| record_end(id, &self.tick, end));
            }
        }
    }
}
