//! A waker and a timer for each child of a wide parallel.
//!
//! Polling every child whenever one wakes is fastest for a few, but quadratic for thousands.

use std::task::Poll;

use crate::base::bitset::BitSet;
use crate::base::time::Time;
use crate::base::timers::Timers;
use crate::base::wakers::Wakers;
use crate::engine::scope::Turn;

/// A list with more children than this is wide.
pub(super) const THRESHOLD: usize = 64;

pub(super) struct Wide {
    len: usize,
    wakers: Wakers,
    timers: Timers,
    due: BitSet,
    /// Children that were woken after the sweep had passed them.
    late: Vec<usize>,
}

impl Wide {
    /// All children are due until they have been polled, as after a restore.
    pub(super) fn new(len: usize) -> Self {
        let (mut wakers, mut timers, mut due) = <(Wakers, Timers, BitSet)>::default();
        wakers.grow(len);
        timers.grow(len);
        due.grow(len);
        (0..len).for_each(|index| due.insert(index));
        Self { len, wakers, timers, due, late: Vec::new() }
    }

    /// Polls a child with its own waker, and notes when it wants to be polled next.
    pub(super) fn in_own_turn<T>(
        &mut self,
        index: usize,
        turn: Turn<'_>,
        poll: impl FnOnce(Turn<'_>) -> Poll<T>,
    ) -> Poll<T> {
        self.due.remove(index);
        self.wakers.forward_to(turn.waker);
        let others = turn.replace_wake_time(Time::NEVER);
        let waker = self.wakers.waker(index);
        let polled = poll(Turn { waker: &waker, ..turn });
        let own = turn.replace_wake_time(others);
        // A child that has ended may still have asked for a frame, for another node's re-check.
        turn.wake_at(own);
        self.timers.set_exactly(index, if polled.is_ready() { Time::NEVER } else { own });
        polled
    }

    pub(super) fn next_due(
        &mut self,
        from: usize,
        all: bool,
        turn: Turn<'_>,
        is_running: impl Fn(&usize) -> bool,
    ) -> Option<usize> {
        let Self { due, late, .. } = self;
        if from == 0 {
            self.wakers.forward_to(turn.waker);
            self.timers.expire(turn.now, |index| due.insert(index));
            late.drain(..).for_each(|index| due.insert(index));
            if all {
                (0..self.len).for_each(|index| due.insert(index));
            }
        }
        // A child woken by an earlier sibling is polled in this sweep, as in a narrow parallel.
        self.wakers.drain(|index| due.insert(index));
        while let Some(index) = due.pop_first() {
            if index < from {
                late.push(index);
            } else if is_running(&index) {
                return Some(index);
            }
        }
        turn.wake_at(self.timers.earliest());
        None
    }
}
