//! Polling agents: in batches where they have no instructions, and one by one where they do.
//!
//! # Invariants
//!
//! 1. A leaf can hold what the lender gave it only during its own poll, since the scope is lent
//!    under a lifetime that it cannot name.
//! 2. So once a poll has returned, the only references to the agent are in this file's variables
//!    and its scope, and all are replaced when the next agent is lent.
#![allow(unsafe_code)]

use super::Stage;
use super::cast::Agent;
use super::lender::Lender;
use super::post::Neighbours;
use crate::base::bitset::Batch;
use crate::base::time::Time;
use crate::driver::exit::End;
use crate::driver::turn::{Advanced, Occasion, advance_plainly};
use crate::protocol::host::Host;
use crate::protocol::loan::Loan;
use crate::protocol::scope::{Scope, Turn};

/// Why a batch was given up.
pub(super) enum Interruption {
    /// The agent has instructions, and has not been polled.
    NotPlain,
    /// The agent has ended, or has left calls for the stage.
    Aftermath,
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// The hot loop: polls a batch in one scope, until an agent needs more than that, and puts the
    /// rest back. Returns the last slot that it came to.
    #[inline(never)]
    pub(super) fn poll_batch(
        &mut self,
        mut batch: Batch,
        world: &mut W,
        end: &mut Option<End>,
    ) -> (usize, Option<Interruption>) {
        let Self { slots, post, schedule, tick, .. } = self;
        let (mut index, mut busy) = (0, batch.emptied());
        let neighbours = Neighbours { slots: Lender::new(slots), post };
        let host: &dyn Host<A, W> = &neighbours;
        let is_observed = tick.observes_all;

        let mut lend_next = |index: &mut usize| loop {
            *index = batch.pop_first().ok_or(None)?;
            // SAFETY: the agent before is not used again (1, 2).
            match unsafe { neighbours.slots.lend(*index) } {
                Some((id, agent)) if !is_observed && agent.mind.is_plain() => {
                    return Ok((id, agent));
                }
                Some(_) => return Err(Some(Interruption::NotPlain)),
                None => {}
            }
        };
        let interruption = 'batch: {
            let (id, Agent { mind, data }) = match lend_next(&mut index) {
                Ok(first) => first,
                Err(interruption) => break 'batch interruption,
            };
            let mut scope =
                Scope::new(Loan::new(data, world, &host), tick, &mind.tree, id, &mind.extras);
            let mut run = &mut mind.run;
            let wakers = schedule.wakers.group(index);
            loop {
                let waker = wakers.waker(index);
                match advance_plainly(run, Turn { scope: &scope, waker: &waker }, end) {
                    Some(Time::NEXT_FRAME) => busy.insert(index),
                    Some(until) => schedule.timers.set(index, until),
                    None => break Some(Interruption::Aftermath),
                }
                if post.has_mail.get() {
                    break Some(Interruption::Aftermath);
                }
                if wakers.any_woken() {
                    break None;
                }
                let (id, Agent { mind, data }) = match lend_next(&mut index) {
                    Ok(next) => next,
                    Err(interruption) => break interruption,
                };
                // SAFETY: every agent of the stage is an `A`, as was the first.
                unsafe { scope.loan.replace_agent(data) };
                scope.pass_to(id, &mind.tree, &mind.extras);
                run = &mut mind.run;
            }
        };
        schedule.put_back(batch, busy);
        (index, interruption)
    }

    /// Advances one agent, whatever it has been told.
    pub(super) fn poll_one(&mut self, index: usize, world: &mut W, is_frame: bool) -> Option<End> {
        let host = Neighbours { slots: Lender::new(&mut self.slots), post: &self.post };
        // SAFETY: the lender is new.
        let (id, agent) = unsafe { host.slots.lend(index) }?;
        let waker = self.schedule.wakers.waker(index);
        agent.mind.listen(&waker, self.tick.now);
        let occasion = Occasion { id, tick: &self.tick, waker: &waker, is_frame };
        match agent.mind.advance(&mut agent.data, world, &host, occasion) {
            Advanced::Sleeps(until) => {
                self.schedule.wake_at(index, until);
                None
            }
            Advanced::Ended(end) => Some(end),
        }
    }
}
