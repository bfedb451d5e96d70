//! Who polls a tree, and what time it is.
//!
//! Both drivers give each agent a [`Mind`](mind::Mind) and differ only in when they advance it.

mod duties;
pub(crate) mod exit;
mod metronome;
mod mind;
mod observing;
pub(crate) mod run;
pub(crate) mod saving;
pub(crate) mod stage;
mod turn;

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// Runs `work` outside tokio's budget for the current task. With the budget spent, ready channels
/// and timers would say `Pending`, which would slow a crowd down and change who wins a race.
fn without_budget<T>(work: impl FnOnce() -> T) -> T {
    let mut work = Some(work);
    let once = poll_fn(|_| work.take().map_or(Poll::Pending, |work| Poll::Ready(work())));
    let unconstrained = pin!(tokio::task::coop::unconstrained(once));
    match unconstrained.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => unreachable!("the first poll does the work"),
    }
}
